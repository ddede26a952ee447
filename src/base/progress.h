/* Telling the caller how far some long work has got. */
#ifndef TRF_BASE_PROGRESS_H
#define TRF_BASE_PROGRESS_H

#include <tracefold/trace.h>

/* Zeroed, it tells no one. */
struct trf_stage {
	const struct trf_progress *listener;
	const char *name;
};

static inline void trf_stage_report(struct trf_stage stage, uint64_t done, uint64_t total)
{
	if (stage.listener && stage.listener->report)
		stage.listener->report(stage.listener->context, stage.name, done, total);
}

#endif

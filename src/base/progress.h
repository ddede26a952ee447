/* Telling the caller how far some long work has got. */
#ifndef TRF_BASE_PROGRESS_H
#define TRF_BASE_PROGRESS_H

#include <tracefold/trace.h>

/* Zeroed, it tells no one. */
struct trf_stage {
	const struct trf_progress *listener;
	const char *name;
};

/* False if the caller wants the work to stop. */
static inline bool trf_stage_report(struct trf_stage stage, uint64_t done, uint64_t total)
{
	return !stage.listener || !stage.listener->report ||
	       stage.listener->report(stage.listener->context, stage.name, done, total);
}

/*
 * For a reader that has just gone from @p before to @p now, and cannot stop. It reports each MiB.
 */
static inline void trf_stage_report_bytes(const struct trf_progress *listener, uint64_t before,
					  uint64_t now, uint64_t size)
{
	if ((before ^ now) >> 20)
		trf_stage_report((struct trf_stage){listener, "reading"}, now, size);
}

#endif

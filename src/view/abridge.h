/* A long call path for people: its first and last steps, with "..." for those between. */
#ifndef TRF_VIEW_ABRIDGE_H
#define TRF_VIEW_ABRIDGE_H

#include "base/output/out.h"

struct trf_abridgement {
	size_t count;	   /* Of the path's steps. */
	size_t head, tail; /* How many are shown at each end. */
};

static inline bool trf_shows_step(struct trf_abridgement path, size_t step)
{
	return step < path.head || step + path.tail >= path.count;
}

/* Writes what comes before a step, and says whether the step itself is shown. */
static inline bool trf_out_before_step(struct trf_out *out, const char *separator,
				       struct trf_abridgement path, size_t step)
{
	bool is_shown = trf_shows_step(path, step);

	if (is_shown ? step > 0 : step == path.head) {
		trf_out_string(out, separator);
		trf_out_string(out, is_shown ? "" : "...");
	}
	return is_shown;
}

#endif

/* How many frames a profile's stacks have, which grows with the square of a recursion's depth. */
#ifndef TRF_PROFILE_EXTENT_H
#define TRF_PROFILE_EXTENT_H

#include "profile/weights.h"

struct trf_extent {
	uint64_t stacks, frames;
	uint32_t deepest;
};

/* With @p is_by_thread, a stack counts for each thread that has it. False if memory ran out. */
bool trf_extent_measure(const struct trf_profile *profile, const struct trf_weights *weights,
			bool is_by_thread, struct trf_extent *extent);

/* Whether reading every frame of every stack would take too long. */
bool trf_extent_is_too_deep(const struct trf_extent *extent);

#endif

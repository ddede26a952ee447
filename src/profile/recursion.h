/*
 * Finds recursions in a list of frames, so that text for people can give each one line. A recursion
 * is a stretch in which every function comes at least four times, in any order: f f f f, or
 * a b a b b a a b. A function that comes less often ends it, and so is never folded away.
 */
#ifndef TRF_PROFILE_RECURSION_H
#define TRF_PROFILE_RECURSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TRF_RECURSION_FUNCTIONS = 64 };

struct trf_recursion {
	size_t length; /* In frames. */
	unsigned count;
	uint32_t functions[TRF_RECURSION_FUNCTIONS]; /* In the order in which they first come. */
};

/* The recursion that starts at the first of @p count frames; or else that frame alone. */
void trf_recursion_find(const uint32_t *functions, size_t count, struct trf_recursion *found);

/* The function's place among the recursion's, or their count. */
static inline unsigned trf_recursion_place(const struct trf_recursion *recursion, uint32_t function)
{
	unsigned place = 0;

	while (place < recursion->count && recursion->functions[place] != function)
		place++;
	return place;
}

#endif

/* Seeded random numbers, so that a failure can be run again. */
#ifndef TRF_TESTS_RANDOM_H
#define TRF_TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

/* From 0 to @p limit - 1. Any value will do as the first state. */
uint64_t random_below(uint64_t *state, uint64_t limit);

static inline bool one_in(uint64_t *state, uint64_t odds)
{
	return odds && random_below(state, odds) == 0;
}

#endif

/* Round numbers, for thresholds that are stated to a user. */
#ifndef TRF_BASE_ROUND_H
#define TRF_BASE_ROUND_H

#include <stdint.h>

/* The next of 1, 2, ... 9, 10, 20, ... */
static inline uint64_t trf_next_round(uint64_t number)
{
	uint64_t step = 1;

	while (number / step >= 10)
		step *= 10;
	return number > UINT64_MAX - step ? UINT64_MAX : (number / step + 1) * step;
}

#endif

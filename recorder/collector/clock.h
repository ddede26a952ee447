/* From the TSC, which recorded threads read, to the nanoseconds of CLOCK_MONOTONIC. */
#ifndef TRF_RECORDER_COLLECTOR_CLOCK_H
#define TRF_RECORDER_COLLECTOR_CLOCK_H

#include <stdint.h>

struct clock {
	uint64_t ticks, ns; /* One moment by both. */
	uint64_t scale;	    /* Nanoseconds in 2^32 ticks. */
};

void clock_start(struct clock *clock);

/* The longer since the start, the better. It waits if that was only just now. */
void clock_calibrate(struct clock *clock);

static inline uint64_t clock_ns(const struct clock *clock, uint64_t ticks)
{
	return clock->ns +
	       (uint64_t)((__int128)(int64_t)(ticks - clock->ticks) * clock->scale >> 32);
}

#endif

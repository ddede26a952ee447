/* The time in seconds, for the programs that time the C API. */
#ifndef TRF_BENCH_CLOCK_H
#define TRF_BENCH_CLOCK_H

#include <time.h>

static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#endif

/* Between TSC ticks and nanoseconds, by the formulas of perf's mmap page. */
#ifndef TRF_RECORDING_TIMEBASE_H
#define TRF_RECORDING_TIMEBASE_H

#include <stdint.h>

enum { TRF_TIME_SHIFT_MAX = 32 };

/* Times are printed with three decimals. One that is typed back in must find the same tick. */
#define TRF_TIME_SLACK_NS 0.0011

struct trf_timebase {
	uint32_t multiplier; /* 0 if the TSC's rate is unknown. */
	uint32_t shift;
	uint64_t zero_ns;
};

static inline uint64_t trf_tsc_to_ns(const struct trf_timebase *base, uint64_t tsc)
{
	return base->zero_ns + (uint64_t)((unsigned __int128)tsc * base->multiplier >> base->shift);
}

/* A time before the TSC began, such as perf's 0 for what was there already, gives 0. */
static inline uint64_t trf_ns_to_tsc(const struct trf_timebase *base, uint64_t time_ns)
{
	uint64_t since = time_ns - base->zero_ns;

	if (!base->multiplier || !time_ns || (int64_t)since < 0)
		return 0;
	return ((unsigned __int128)since << base->shift) / base->multiplier;
}

static inline double trf_ns_per_tick(const struct trf_timebase *base)
{
	return (double)base->multiplier / (double)((uint64_t)1 << base->shift);
}

#endif

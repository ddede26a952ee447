/* A histogram of durations, with two bars to an octave, and the slowest call of each bar. */
#ifndef TRF_PROFILE_BARS_H
#define TRF_PROFILE_BARS_H

#include <stdbool.h>
#include <stdint.h>

struct trf_example_call {
	uint64_t ticks, start_ticks;
	int64_t tid;
	uint64_t id, ids; /* It has no ids to count if it ends on another thread. */
};

struct trf_bar {
	uint64_t calls;
	struct trf_example_call slowest; /* Of equals, the first. */
};

/* A zeroed one is empty. It has the bars from the first with a call to the last. */
struct trf_bars {
	struct trf_bar *items;
	uint32_t first, count;
};

/* The bars are 0, 1, 2, 3, 4 to 5, 6 to 7, 8 to 11, and so on. */
static inline unsigned trf_bar_of(uint64_t ticks)
{
	unsigned octave = 63 - __builtin_clzll(ticks | 2);

	return ticks < 2 ? ticks : 2 * octave + (ticks >> (octave - 1) & 1);
}

/* The shortest duration of a bar. Past the last bar it is 0. */
static inline uint64_t trf_bar_least(unsigned bar)
{
	return bar < 2 ? bar : (uint64_t)(2 + bar % 2) << (bar / 2 - 1);
}

/* These return false if memory ran out. The result does not depend on the order of adding. */
bool trf_bars_add_bar(struct trf_bars *bars, const struct trf_bar *bar);
bool trf_bars_add_all(struct trf_bars *bars, const struct trf_bars *other);

/* Counts a call, unless it may be its bar's slowest: that needs trf_bars_add_bar(). */
static inline bool trf_bars_count_quickly(struct trf_bars *bars, uint64_t ticks,
					  uint64_t start_ticks)
{
	unsigned place = trf_bar_of(ticks) - bars->first;

	if (place >= bars->count)
		return false;

	struct trf_bar *bar = &bars->items[place];
	if ((ticks > bar->slowest.ticks) | !bar->calls |
	    ((ticks == bar->slowest.ticks) & (start_ticks <= bar->slowest.start_ticks)))
		return false;
	bar->calls++;
	return true;
}

#endif

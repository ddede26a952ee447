/* A set of disjoint ranges of addresses. A change moves them, so pointers to them do not last. */
#ifndef TRF_RECORDER_TRANSLATOR_RANGES_H
#define TRF_RECORDER_TRANSLATOR_RANGES_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

/* The highest comes first, since the kernel hands out addresses downwards. */
typedef TRF_VECTOR(struct range) range_set;

struct range *ranges_find(const range_set *set, uint64_t address);
bool ranges_overlap(const range_set *set, uint64_t start, uint64_t end);
void ranges_clip_to_gap(const range_set *set, uint64_t address, struct range *range);

/* Splits ranges at both ends. Those inside then have the indexes from the result up to *past. */
size_t ranges_isolate(range_set *set, uint64_t start, uint64_t end, size_t *past);
void ranges_remove(range_set *set, uint64_t start, uint64_t end);
struct range *ranges_put(range_set *set, struct range range); /* In place of what is there. */

static inline void range_clip(struct range *range, uint64_t start, uint64_t end)
{
	if (start > range->start) {
		range->offset += start - range->start;
		range->start = start;
	}
	range->end = TRF_MIN(range->end, end);
}

#pragma GCC visibility pop

#endif

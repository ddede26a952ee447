/*
 * A multiset of durations, kept exactly. Short ones repeat, so they are counted in a table, which
 * grows whenever that saves memory; the rest are listed.
 */
#ifndef TRF_PROFILE_DURATIONS_H
#define TRF_PROFILE_DURATIONS_H

#include "base/vector.h"

#include <stdint.h>

/* A zeroed one is empty. */
struct trf_durations {
	uint64_t *counts;
	size_t limit; /* Durations below this are in the table. */
	TRF_VECTOR(uint64_t) listed;
};

/* All that can fail return false if memory ran out. */
bool trf_durations_list(struct trf_durations *durations, uint64_t duration);

static inline bool trf_durations_add(struct trf_durations *durations, uint64_t duration)
{
	if (duration >= durations->limit)
		return trf_durations_list(durations, duration);
	durations->counts[duration]++;
	return true;
}

/* Empties @p other into @p durations. */
bool trf_durations_take(struct trf_durations *durations, struct trf_durations *other);

/* The one that sorting would put at @p rank, which must exist. Reorders the list. */
uint64_t trf_durations_at(struct trf_durations *durations, uint64_t rank);

uint64_t trf_durations_count(const struct trf_durations *durations);
unsigned __int128 trf_durations_sum(const struct trf_durations *durations);
uint64_t trf_durations_below(const struct trf_durations *durations, uint64_t bound);
void trf_durations_free(struct trf_durations *durations);

#endif

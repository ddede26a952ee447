#include "profile/durations.h"

#include "base/map.h"

#include <string.h>

enum { FIRST_TABLE = 128 };

static bool widen(struct trf_durations *durations, size_t limit)
{
	uint64_t *counts = reallocarray(durations->counts, limit, sizeof(*counts));
	size_t kept = 0;

	if (!counts)
		return false;
	memset(counts + durations->limit, 0, (limit - durations->limit) * sizeof(*counts));
	durations->counts = counts;
	durations->limit = limit;
	TRF_EACH(duration, &durations->listed) {
		if (*duration < limit)
			counts[*duration]++;
		else
			durations->listed.items[kept++] = *duration;
	}
	durations->listed.count = kept;
	return true;
}

/* The smallest table that would take half of the list, if it is not much larger than the list. */
static size_t better_limit(const struct trf_durations *durations)
{
	size_t by_width[65] = {0}, count = durations->listed.count, taken = 0;

	TRF_EACH(duration, &durations->listed)
		by_width[64 - __builtin_clzll(*duration | (FIRST_TABLE - 1))]++;
	for (unsigned width = 0; (size_t)1 << width <= 2 * count; width++)
		if ((taken += by_width[width]) >= count / 2)
			return (size_t)1 << width;
	return 0;
}

bool trf_durations_list(struct trf_durations *durations, uint64_t duration)
{
	if (!TRF_PUSH(&durations->listed, duration))
		return false;
	if (durations->listed.count < TRF_MAX(durations->listed.capacity, FIRST_TABLE))
		return true;

	size_t limit = better_limit(durations);
	return !limit || widen(durations, limit);
}

bool trf_durations_take(struct trf_durations *durations, struct trf_durations *other)
{
	if (other->limit > durations->limit || (!durations->limit && !durations->listed.count)) {
		struct trf_durations wider = *other;

		*other = *durations;
		*durations = wider;
	}
	for (size_t duration = 0; duration < other->limit; duration++)
		durations->counts[duration] += other->counts[duration];
	TRF_EACH(duration, &other->listed)
		if (!trf_durations_add(durations, *duration))
			return false;
	trf_durations_free(other);
	return true;
}

/* Moves the values below @p bound to the front, without a branch to mispredict, and counts them. */
static size_t partition(uint64_t *values, size_t count, uint64_t bound)
{
	size_t below = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];

		values[i] = values[below];
		values[below] = value;
		below += value < bound;
	}
	return below;
}

static uint64_t select_rank(uint64_t *values, size_t count, size_t rank)
{
	while (count > 1) {
		uint64_t pivot = values[(trf_hash(count) >> 16) % count];
		size_t below = partition(values, count, pivot);

		if (rank < below) {
			count = below;
			continue;
		}
		if (pivot == UINT64_MAX)
			return pivot;
		below += partition(values + below, count - below, pivot + 1);
		if (rank < below)
			return pivot;
		values += below;
		count -= below;
		rank -= below;
	}
	return *values;
}

uint64_t trf_durations_at(struct trf_durations *durations, uint64_t rank)
{
	for (size_t duration = 0; duration < durations->limit; duration++) {
		if (rank < durations->counts[duration])
			return duration;
		rank -= durations->counts[duration];
	}
	return select_rank(durations->listed.items, durations->listed.count, rank);
}

uint64_t trf_durations_count(const struct trf_durations *durations)
{
	uint64_t count = durations->listed.count;

	for (size_t duration = 0; duration < durations->limit; duration++)
		count += durations->counts[duration];
	return count;
}

unsigned __int128 trf_durations_sum(const struct trf_durations *durations)
{
	unsigned __int128 sum = 0;

	for (size_t duration = 0; duration < durations->limit; duration++)
		sum += (unsigned __int128)durations->counts[duration] * duration;
	TRF_EACH(duration, &durations->listed)
		sum += *duration;
	return sum;
}

uint64_t trf_durations_below(const struct trf_durations *durations, uint64_t bound)
{
	uint64_t count = 0;

	for (size_t duration = 0; duration < TRF_MIN(durations->limit, bound); duration++)
		count += durations->counts[duration];
	TRF_EACH(duration, &durations->listed)
		count += *duration < bound;
	return count;
}

void trf_durations_free(struct trf_durations *durations)
{
	free(durations->counts);
	free(durations->listed.items);
	*durations = (struct trf_durations){0};
}

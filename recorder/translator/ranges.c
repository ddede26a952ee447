#include "ranges.h"

/* The index of the first range that starts at or below @p address, or the count. */
static size_t ranges_below(const range_set *set, uint64_t address)
{
	return TRF_PARTITION(set->count, i, set->items[i].start > address);
}

struct range *ranges_find(const range_set *set, uint64_t address)
{
	size_t at = ranges_below(set, address);

	return at < set->count && address < set->items[at].end ? &set->items[at] : NULL;
}

bool ranges_overlap(const range_set *set, uint64_t start, uint64_t end)
{
	size_t at = ranges_below(set, end - 1);

	return start < end && at < set->count && start < set->items[at].end;
}

void ranges_clip_to_gap(const range_set *set, uint64_t address, struct range *range)
{
	size_t at = ranges_below(set, address);

	range_clip(range, at < set->count ? set->items[at].end : 0,
		   at ? set->items[at - 1].start : UINT64_MAX);
}

static struct range *insert(range_set *set, size_t at, struct range range)
{
	if (set->count == set->capacity) {
		size_t capacity = TRF_MAX(2 * set->capacity, PAGE / sizeof(range));
		struct range *items = map_zeros(capacity * sizeof(range));

		if (set->count) {
			memcpy(items, set->items, set->count * sizeof(range));
			unmap(set->items, set->count * sizeof(range));
		}
		set->items = items;
		set->capacity = capacity;
	}
	memmove(&set->items[at + 1], &set->items[at], (set->count++ - at) * sizeof(range));
	set->items[at] = range;
	return &set->items[at];
}

static void split(range_set *set, uint64_t address)
{
	struct range *range = ranges_find(set, address);

	if (!range || range->start == address)
		return;

	struct range upper = *range;
	range_clip(&upper, address, upper.end);
	range->end = address;
	insert(set, range - set->items, upper);
}

size_t ranges_isolate(range_set *set, uint64_t start, uint64_t end, size_t *past)
{
	split(set, start);
	split(set, end);
	*past = start ? ranges_below(set, start - 1) : set->count;
	return ranges_below(set, end - 1);
}

void ranges_remove(range_set *set, uint64_t start, uint64_t end)
{
	size_t past, first = ranges_isolate(set, start, end, &past);

	if (first == past)
		return;
	memmove(&set->items[first], &set->items[past], (set->count - past) * sizeof(*set->items));
	set->count -= past - first;
}

struct range *ranges_put(range_set *set, struct range range)
{
	ranges_remove(set, range.start, range.end);
	return insert(set, ranges_below(set, range.start), range);
}

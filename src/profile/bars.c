#include "profile/bars.h"

#include "base/vector.h"

#include <string.h>

static bool widen(struct trf_bars *bars, unsigned number)
{
	unsigned first = bars->count ? TRF_MIN(bars->first, number) : number;
	unsigned end = TRF_MAX(bars->first + bars->count, number + 1);
	struct trf_bar *items = calloc(end - first, sizeof(*items));

	if (!items)
		return false;
	if (bars->count)
		memcpy(items + (bars->first - first), bars->items, bars->count * sizeof(*items));
	free(bars->items);
	*bars = (struct trf_bars){items, first, end - first};
	return true;
}

static bool is_better(const struct trf_example_call *a, const struct trf_example_call *b)
{
	if (a->ticks != b->ticks)
		return a->ticks > b->ticks;
	if (a->start_ticks != b->start_ticks)
		return a->start_ticks < b->start_ticks;
	if (a->tid != b->tid)
		return a->tid < b->tid;
	return a->id != b->id ? a->id < b->id : a->ids > b->ids;
}

bool trf_bars_add_bar(struct trf_bars *bars, const struct trf_bar *bar)
{
	unsigned number = trf_bar_of(bar->slowest.ticks);

	if (number - bars->first >= bars->count && !widen(bars, number))
		return false;

	struct trf_bar *sum = &bars->items[number - bars->first];
	if (!sum->calls || is_better(&bar->slowest, &sum->slowest))
		sum->slowest = bar->slowest;
	sum->calls += bar->calls;
	return true;
}

bool trf_bars_add_all(struct trf_bars *bars, const struct trf_bars *other)
{
	for (uint32_t i = 0; i < other->count; i++)
		if (other->items[i].calls && !trf_bars_add_bar(bars, &other->items[i]))
			return false;
	return true;
}

#include "query/calls/ledger.h"

#include <string.h>

uint32_t trf_ledger_add(struct trf_ledger *ledger, uint32_t number)
{
	while (ledger->index.count <= number)
		if (!TRF_PUSH(&ledger->index, 0))
			return 0;
	if (!ledger->index.items[number] &&
	    TRF_PUSH(&ledger->all,
		     (struct trf_function_tally){.number = number, .is_chosen = true}))
		ledger->index.items[number] = ledger->all.count;
	return ledger->index.items[number];
}

static int by_slowness(const void *left, const void *right)
{
	const struct trf_timed_call *a = left, *b = right; /* Each starts a struct trf_slow_call. */

	if (a->ticks != b->ticks)
		return TRF_ORDER(b->ticks, a->ticks);
	if (a->start_ticks != b->start_ticks)
		return TRF_ORDER(a->start_ticks, b->start_ticks);
	return a->tid != b->tid ? TRF_ORDER(a->tid, b->tid) : TRF_ORDER(a->id, b->id);
}

void trf_ledger_keep_slowest(struct trf_ledger *ledger, size_t count)
{
	TRF_SORT(&ledger->slowest, by_slowness);
	ledger->slowest.count = TRF_MIN(ledger->slowest.count, count);
}

static bool copy_function(struct trf_calls *calls, struct trf_function_tally *tally)
{
	struct trf_function_info info, *copy = &tally->function;

	if (trf_calls_function(calls, tally->number, &info) != TRF_OK)
		return false;
	*copy = info;
	copy->name = strdup(info.name);
	copy->image = strdup(info.image ? info.image : "");
	copy->source = info.source ? strdup(info.source) : NULL;
	return copy->name && copy->image && (copy->source || !info.source);
}

static bool absorb(struct trf_function_tally *sum, struct trf_function_tally *tally)
{
	sum->self += tally->self;
	return trf_bars_add_all(&sum->bars, &tally->bars) &&
	       trf_durations_take(&sum->durations, &tally->durations);
}

static bool add_up(struct trf_ledger *sums, struct trf_function_tally *tally,
		   struct trf_calls *calls)
{
	uint32_t place = trf_ledger_add(sums, tally->number);
	struct trf_function_tally *sum = place ? &sums->all.items[place - 1] : NULL;

	return sum && (sum->function.name || copy_function(calls, sum)) && absorb(sum, tally);
}

bool trf_ledger_join(struct trf_ledger *sums, struct trf_ledger *ledger, struct trf_calls *calls,
		     size_t slowest)
{
	TRF_EACH(tally, &ledger->all) {
		for (struct trf_bar *bar = tally->bars.items;
		     bar && bar < tally->bars.items + tally->bars.count; bar++)
			bar->slowest.id = trf_settled_id(calls, bar->slowest.id);
		if ((tally->durations.limit || tally->durations.listed.count) &&
		    !add_up(sums, tally, calls))
			return false;
	}
	TRF_EACH(call, &ledger->slowest) {
		call->timed.id = trf_settled_id(calls, call->timed.id);
		if (!TRF_PUSH(&sums->slowest, *call))
			return false;
	}
	trf_ledger_keep_slowest(sums, slowest);
	sums->incomplete_calls += ledger->incomplete_calls;
	sums->suspensions += ledger->suspensions;
	sums->calls_over_gaps += ledger->calls_over_gaps;
	return true;
}

static void free_tally(struct trf_function_tally *tally)
{
	trf_durations_free(&tally->durations);
	free(tally->bars.items);
	free((void *)tally->function.name);
	free((void *)tally->function.image);
	free((void *)tally->function.source);
}

static int by_name(const struct trf_function_tally *a, const struct trf_function_tally *b)
{
	int names = strcmp(a->function.name, b->function.name);

	return names ? names : strcmp(a->function.image, b->function.image);
}

/* The copy that is not inlined has a source line, and comes first. */
static int by_name_and_source(const void *left, const void *right)
{
	const struct trf_function_tally *a = left, *b = right;
	int names = by_name(a, b);

	return names ? names : TRF_ORDER(b->function.line, a->function.line);
}

bool trf_ledger_merge_copies(struct trf_ledger *ledger)
{
	struct trf_function_tally *all = ledger->all.items;
	size_t kept = 0;
	bool has_memory = true;

	TRF_SORT(&ledger->all, by_name_and_source);
	TRF_EACH(tally, &ledger->all) {
		uint32_t number = tally->number;

		if (kept && !tally->function.xray_id && !by_name(tally, &all[kept - 1])) {
			has_memory = has_memory && absorb(&all[kept - 1], tally);
			free_tally(tally);
		} else {
			all[kept++] = *tally;
		}
		ledger->index.items[number] = kept;
	}
	ledger->all.count = kept;
	TRF_EACH(call, &ledger->slowest)
		call->timed.row = all[ledger->index.items[call->timed.row] - 1].number;
	return has_memory;
}

void trf_ledger_free(struct trf_ledger *ledger)
{
	TRF_EACH(tally, &ledger->all)
		free_tally(tally);
	free(ledger->all.items);
	free(ledger->index.items);
	free(ledger->slowest.items);
}

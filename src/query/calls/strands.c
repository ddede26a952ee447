#include "query/calls/strands.h"

enum { BATCH = 256 };

/* A view may fold deeper calls away, so those do not count towards the most that it keeps. */
enum { SURELY_SHOWN_DEPTH = 256 };

/* The view cannot raise its sieve before it is given any call, so that is done here. */
static bool measure(struct trf_strand_sorter *sorter, const struct trf_call_event *event)
{
	if (event->kind == TRF_CALL_ENTER)
		return TRF_PUSH(&sorter->entry_ticks, event->ticks);
	if (event->kind != TRF_CALL_EXIT)
		return true;

	uint64_t ticks = event->ticks - sorter->entry_ticks.items[--sorter->entry_ticks.count];
	if (!event->is_unseen && event->depth < SURELY_SHOWN_DEPTH && ticks)
		sorter->calls[64 - __builtin_clzll(ticks)]++;
	return true;
}

static void raise_sieve(const struct trf_strand_sorter *sorter, struct trf_sieve *sieve)
{
	size_t bits = TRF_COUNT(sorter->calls);

	for (uint64_t longer = 0; bits && longer <= sieve->most_calls;)
		longer += sorter->calls[--bits];
	/* Too many last 2^(bits - 1) ticks. Half of that leaves room for a view's rounding. */
	if (bits > 2 && sieve->below_ticks < (uint64_t)1 << (bits - 2))
		sieve->below_ticks = (uint64_t)1 << (bits - 2);
}

static bool begin_stint(struct trf_strand_sorter *sorter, uint32_t number, struct trf_moment start)
{
	struct trf_spool_place end = sorter->spool.end;

	return TRF_PUSH(&sorter->stints,
			(struct trf_stint_calls){number, 0, end, end.offset, .start = start});
}

static bool is_of_a_switch(const struct trf_call_event *event)
{
	return event->kind == TRF_CALL_SWITCH ||
	       (event->kind <= TRF_CALL_EXIT && event->code == TRF_BY_SWITCH);
}

static bool take_switch(struct trf_strand_sorter *sorter, const struct trf_call_event *event)
{
	struct trf_stint_calls *stint = TRF_LAST(&sorter->stints);

	if (event->kind == TRF_CALL_ENTER)
		return (stint->stack =
				trf_tree_child(&sorter->stacks, stint->stack, event->function));
	stint->end = (struct trf_moment){event->id, event->ticks};
	return event->kind == TRF_CALL_EXIT || begin_stint(sorter, event->function, stint->end);
}

enum trf_status trf_strands_add(struct trf_strand_sorter *sorter, const struct trf_thread *thread,
				const struct trf_call_event *events, size_t count,
				struct trf_error *error)
{
	struct trf_sieve *sieve = sorter->pass->sieve;
	bool is_new = count && !sorter->is_in_thread;

	sorter->is_in_thread = count;
	if ((!sorter->stacks.nodes.count && !trf_tree_init(&sorter->stacks)) ||
	    (is_new && !begin_stint(sorter, trf_first_stint(thread),
				    (struct trf_moment){events->id, events->ticks})))
		return trf_no_memory(error);
	for (size_t from = 0, to = 0; from < count; from = ++to) {
		while (to < count && !is_of_a_switch(&events[to]))
			to++;
		TRF_TRY(trf_spool_add(&sorter->spool, events + from, to - from, error));
		TRF_LAST(&sorter->stints)->end_offset = sorter->spool.end.offset;
		if (to < count && !take_switch(sorter, &events[to]))
			return trf_no_memory(error);
	}
	if (!sieve || !sieve->most_calls)
		return TRF_OK;
	for (size_t i = 0; i < count; i++)
		if (!measure(sorter, &events[i]))
			return trf_no_memory(error);
	raise_sieve(sorter, sieve);
	return TRF_OK;
}

/* One strand, on its way to the view. */
struct delivery {
	const struct trf_strand_sorter *sorter;
	const struct trf_stint *stints;
	struct trf_calls *calls;
	trf_strand_taker *take;
	void *context;
	struct trf_error *error;

	const struct trf_stint_calls *last; /* NULL before the strand's first. */
	TRF_VECTOR(uint32_t) open, resumed; /* Functions. The second has the innermost first. */
	uint64_t ticks, shift;
	size_t count;
	struct trf_call_event batch[BATCH];
};

static enum trf_status flush(struct delivery *delivery)
{
	size_t count = delivery->count;

	delivery->count = 0;
	return count ? delivery->take(delivery->context, delivery->batch, count) : TRF_OK;
}

/* Takes in the event that lies at the end of the batch. */
static inline bool follow(struct delivery *delivery)
{
	struct trf_call_event *event = &delivery->batch[delivery->count++];

	event->ticks = delivery->ticks = TRF_MAX(delivery->ticks, event->ticks + delivery->shift);
	delivery->open.count -= event->kind == TRF_CALL_EXIT;
	return event->kind != TRF_CALL_ENTER || TRF_PUSH(&delivery->open, event->function);
}

static enum trf_status add(struct delivery *delivery, enum trf_call_kind kind, uint32_t function,
			   struct trf_moment moment, unsigned code)
{
	if (delivery->count == BATCH)
		TRF_TRY(flush(delivery));
	delivery->batch[delivery->count] = (struct trf_call_event){
		.id = moment.id,
		.ticks = moment.ticks,
		.function = function,
		.depth = delivery->open.count - (kind == TRF_CALL_EXIT),
		.kind = kind,
		.code = code,
		.is_unseen = code == TRF_BY_SWITCH,
	};
	return follow(delivery) ? TRF_OK : trf_no_memory(delivery->error);
}

static enum trf_status close_down_to(struct delivery *delivery, size_t depth,
				     struct trf_moment moment, unsigned code)
{
	while (delivery->open.count > depth)
		TRF_TRY(add(delivery, TRF_CALL_EXIT, *TRF_LAST(&delivery->open), moment, code));
	return TRF_OK;
}

/* How many of the open calls go on in @p stint. */
static size_t count_kept(const struct delivery *delivery, const struct trf_stint_calls *stint)
{
	size_t kept = 0;

	if (!delivery->last || delivery->stints[stint->number].previous != delivery->last->number)
		return 0;
	while (kept < TRF_MIN(delivery->open.count, delivery->resumed.count) &&
	       delivery->open.items[kept] == TRF_LAST(&delivery->resumed)[-(ptrdiff_t)kept])
		kept++;
	return kept;
}

static enum trf_status turn_to(struct delivery *delivery, const struct trf_stint_calls *stint)
{
	const struct trf_stint *own = &delivery->stints[stint->number];
	const struct trf_thread *thread = delivery->sorter->pass->trace->threads.items[own->thread];

	if (thread != delivery->calls->thread)
		TRF_TRY(flush(delivery));
	delivery->calls->thread = thread;
	delivery->calls->strand = own->strand;
	delivery->calls->track = trf_stint_track(delivery->sorter->history, stint->number);
	return TRF_OK;
}

static enum trf_status resume(struct delivery *delivery, const struct trf_stint_calls *stint)
{
	const struct trf_node *stacks = delivery->sorter->stacks.nodes.items;

	delivery->resumed.count = 0;
	for (uint32_t at = stint->stack; at; at = stacks[at].parent)
		if (!TRF_PUSH(&delivery->resumed, stacks[at].function))
			return trf_no_memory(delivery->error);

	size_t kept = count_kept(delivery, stint);
	if (kept)
		TRF_TRY(add(delivery, TRF_CALL_ENTER, TRF_FUNCTION_SUSPENDED, delivery->last->end,
			    TRF_CALL_SUSPENSION));
	else if (delivery->last)
		TRF_TRY(close_down_to(delivery, 0, delivery->last->end, TRF_BY_SWITCH));
	TRF_TRY(turn_to(delivery, stint));

	/*
	 * Time goes on while a strand waits, but a count of its items does not. And it cannot go
	 * back, although one thread's clock may lag behind another's.
	 */
	bool stands_still = kept && !delivery->calls->clock.is_time;
	delivery->shift = stands_still || stint->start.ticks < delivery->ticks
				  ? delivery->ticks - stint->start.ticks
				  : 0;
	TRF_TRY(close_down_to(delivery, kept, stint->start, TRF_EXIT_RETURN));
	for (size_t left = delivery->resumed.count - kept; left--;)
		TRF_TRY(add(delivery, TRF_CALL_ENTER, delivery->resumed.items[left], stint->start,
			    TRF_BY_SWITCH));
	return TRF_OK;
}

static enum trf_status deliver_stint(struct delivery *delivery, const struct trf_stint_calls *stint)
{
	TRF_TRY(resume(delivery, stint));
	delivery->last = stint;
	for (struct trf_spool_place at = stint->first_event; at.offset < stint->end_offset;) {
		if (delivery->count == BATCH)
			TRF_TRY(flush(delivery));

		size_t count = BATCH - delivery->count;
		TRF_TRY(trf_spool_read(&delivery->sorter->spool, &at, stint->end_offset,
				       delivery->batch + delivery->count, &count, delivery->error));
		while (count--)
			if (!follow(delivery))
				return trf_no_memory(delivery->error);
	}
	return TRF_OK;
}

static enum trf_status end_strand(struct delivery *delivery)
{
	if (!delivery->last)
		return TRF_OK;
	TRF_TRY(close_down_to(delivery, 0, delivery->last->end, TRF_BY_SWITCH));
	TRF_TRY(flush(delivery));
	delivery->last = NULL;
	delivery->ticks = delivery->shift = 0;
	return delivery->take(delivery->context, delivery->batch, 0);
}

static uint64_t strand_key(const struct trf_stint *stints, const struct trf_stint_calls *stint)
{
	return trf_pair(stints[stint->number].first_thread, stints[stint->number].strand);
}

static int by_strand(const void *left, const void *right, void *stints)
{
	const struct trf_stint_calls *a = left, *b = right;
	int order = TRF_ORDER(strand_key(stints, a), strand_key(stints, b));

	return order ? order : TRF_ORDER(a->number, b->number);
}

static enum trf_status deliver_all(struct delivery *delivery)
{
	TRF_EACH(stint, &delivery->sorter->stints) {
		if (!stint->stack && stint->first_event.offset == stint->end_offset)
			continue;
		if (delivery->last && strand_key(delivery->stints, delivery->last) !=
					      strand_key(delivery->stints, stint))
			TRF_TRY(end_strand(delivery));
		TRF_TRY(deliver_stint(delivery, stint));
	}
	return end_strand(delivery);
}

enum trf_status trf_strands_deliver(struct trf_strand_sorter *sorter, struct trf_calls *calls,
				    trf_strand_taker *take, void *context, struct trf_error *error)
{
	struct trf_stint *stints = sorter->history->stacks.stints.items;
	struct delivery delivery = {sorter, stints, calls, take, context, .error = error};

	if (sorter->stints.count)
		qsort_r(sorter->stints.items, sorter->stints.count, sizeof(*sorter->stints.items),
			by_strand, stints);

	enum trf_status status = deliver_all(&delivery);
	free(delivery.open.items);
	free(delivery.resumed.items);
	return status;
}

void trf_strands_free(struct trf_strand_sorter *sorter)
{
	trf_spool_free(&sorter->spool);
	trf_tree_free(&sorter->stacks);
	free(sorter->stints.items);
	free(sorter->entry_ticks.items);
}

#include "query/calls/events.h"

#include "binary/space/describe.h"
#include "index/index.h"
#include "query/calls/shown.h"
#include "query/values.h"

static void add_note(struct replayed_calls *calls, enum trf_call_kind kind, uint64_t id,
		     unsigned code, uint64_t value)
{
	announce(calls, id);

	struct trf_call_event *note =
		add(calls, kind, id, ticks_at(calls, id), calls->shown.count - 1);
	note->code = code;
	note->value = value;
}

/* The clock is next read some time after a system call has ended, so it is moved on here. */
static void add_system_call(struct replayed_calls *calls, const struct trf_replay_step *step)
{
	const struct trf_index *index = &calls->range.thread->index;
	double ns_per_tick = calls->public.clock.ns_per_tick;
	struct trf_values values = {0};

	trf_values_add(&values, trf_values_of_item(calls->range.thread, step->id));

	uint64_t ticks =
		ns_per_tick > 0
			? (uint64_t)TRF_MIN((double)values.duration_ns / ns_per_tick + 0.5, 0x1p62)
			: 0;
	enter(calls, TRF_FUNCTION_SYSTEM_CALLS + TRF_MIN(step->item.value, TRF_SYSTEM_CALL_LIMIT),
	      calls->replay.stack.count, step->id, false);
	announce(calls, step->id);
	pass_time(calls, TRF_MIN(calls->ticks + ticks,
				 trf_chunk_end_tsc(index, trf_index_find(index, step->id))));
	if (!calls->failed)
		leave(calls, step->id + 1, false);
}

static const struct trf_stint *stint_of(const struct replayed_calls *calls, uint32_t number)
{
	return &calls->history->stacks.stints.items[number];
}

/* The calls that are sifted from now on are those of the replay's stint. */
static void turn_to_track(struct replayed_calls *calls)
{
	if (!calls->sifter || calls->sifter->ignores_strands || !calls->history->has_strands ||
	    !calls->replay.stint)
		return;
	hand_over_whole(calls);
	calls->public.track = trf_stint_track(calls->history, calls->replay.stint);
}

/* The event's function is the stint, for query/calls/strands.h. */
static void add_switch(struct replayed_calls *calls, uint64_t id)
{
	struct trf_call_event *event = add(calls, TRF_CALL_SWITCH, id, ticks_at(calls, id), 0);

	event->function = calls->replay.stint;
	event->value = stint_of(calls, calls->replay.stint)->strand;
}

static void mark_as_switched(struct replayed_calls *calls, size_t first_event)
{
	for (size_t i = first_event; i < calls->ready.count; i++)
		if (calls->ready.items[i].kind != TRF_CALL_SWITCH)
			calls->ready.items[i].code = TRF_BY_SWITCH;
}

static void switch_stacks(struct replayed_calls *calls, uint32_t left_stint, uint64_t id)
{
	trf_open_calls *stack = &calls->replay.stack;
	enum trf_stint_kind kind = stint_of(calls, calls->replay.stint)->kind;
	bool makes_call = stack->count && (kind == TRF_STINT_BEGINS || kind == TRF_STINT_SCHEDULES);

	/* A scheduler's calls never go on. The frame under them belongs to the stack that it left.
	 */
	if (stint_of(calls, left_stint)->kind == TRF_STINT_SCHEDULES)
		close_down_to(calls, count_shown(calls, 1), id, false);
	announce(calls, id);
	turn_to_track(calls);

	size_t first_event = calls->ready.count;
	close_down_to(calls, 1, id, true);
	if (id != calls->end_id)
		add_switch(calls, id);
	stack->count -= makes_call;
	show(calls, 0, id, true);
	mark_as_switched(calls, first_event);
	stack->count += makes_call;
	show(calls, stack->count - makes_call, id, false);
}

/* A trace that begins at a function's entry has that call, and not those of its callers. */
static void show_region(struct replayed_calls *calls, size_t kept, uint64_t id)
{
	trf_open_calls *stack = &calls->replay.stack;

	stack->count--;
	show(calls, kept, id, true);
	show(calls, stack->count++, id, false);
}

static void report(struct replayed_calls *calls, const struct trf_replay_step *step)
{
	const struct trf_item *item = &step->item;

	if (step->bus_ratio && step->bus_ratio != calls->bus_ratio) {
		calls->bus_ratio = step->bus_ratio;
		add_note(calls, TRF_CALL_FREQUENCY, step->id, 0,
			 (uint64_t)step->bus_ratio * TRF_PT_BUS_HZ);
	}
	if (step->kind == TRF_REPLAY_MOVE && step->left_stint)
		switch_stacks(calls, step->left_stint, step->id);
	else if (step->kind == TRF_REPLAY_MOVE && step->follows_call)
		show_region(calls, step->kept, step->id);
	else if (step->kind == TRF_REPLAY_MOVE)
		show(calls, step->kept, step->id, !step->is_seen);
	else if (calls->system_calls && item->kind == TRF_ITEM_EVENT &&
		 item->code == TRF_EVENT_SYSTEM_CALL)
		add_system_call(calls, step);
	else
		add_note(calls, item->kind == TRF_ITEM_ERROR ? TRF_CALL_GAP : TRF_CALL_EVENT,
			 step->id, item->code, item->value);
}

/* False at the end. */
static bool take_step(struct replayed_calls *calls, uint64_t up_to)
{
	struct trf_replay_step step;

	calls->failed |= !trf_replay_next(&calls->replay, up_to, &step);
	if (calls->failed || step.kind == TRF_REPLAY_END)
		return false;
	if (step.tsc != UINT64_MAX)
		pass_time(calls, step.tsc);
	if (step.kind == TRF_REPLAY_MOVE) {
		note_pause(calls, step.move, step.id);
		TRF_LAST(&calls->shown)->sifted_ticks += step.sifted_ticks;
	}
	if (calls->has_begun)
		report(calls, &step);
	trf_show_row(calls, trf_replay_plain(&calls->replay, up_to));
	return true;
}

/*
 * The transfers at a range's first id lie between two ranges. The calls that they end belong to the
 * one before, and those that they begin to this one.
 */
static void begin_range(struct replayed_calls *calls, uint64_t id)
{
	calls->pause = calls->replay.history->chunks.items[calls->replay.chunk].is_lost
			       ? TRF_FUNCTION_GAP
			       : TRF_FUNCTION_UNTRACED;
	while (id && take_step(calls, id - 1))
		;
	calls->has_begun = true;
	show(calls, 0, id, true);
	while (take_step(calls, id))
		;
	pass_time(calls, trf_replay_time(&calls->replay, id));
	calls->ready.count = calls->bus_ratio = 0;
	if (calls->replay.stint != trf_first_stint(calls->range.thread))
		add_switch(calls, id);
	for (calls->announced = 1; calls->announced < calls->shown.count; calls->announced++) {
		struct shown *call = &calls->shown.items[calls->announced];

		call->ticks = ticks_at(calls, id);
		add_call(calls, TRF_CALL_ENTER, id, call->ticks, calls->announced)->is_unseen =
			call->is_unseen;
	}
	add_pause(calls, id);
}

static void advance(struct replayed_calls *calls)
{
	const struct trf_range *range = &calls->range;

	if (take_step(calls, calls->end_id))
		return;
	calls->has_ended = true;
	if (range->goes_on) {
		announce(calls, range->to_id);
		return;
	}
	pass_time(calls, trf_replay_time(&calls->replay, range->to_id));
	close_down_to(calls, 1, range->to_id, true);
}

static void start(struct replayed_calls *calls)
{
	const struct trf_range *range = &calls->range;
	const struct trf_index *index = &range->thread->index;

	calls->has_started = true;
	calls->has_begun = range->resumes;
	calls->has_ended = range->from_id >= range->to_id;
	calls->ticks = calls->trace->first_tsc;
	calls->bus_ratio = calls->pause = 0;
	/* The next range will not see the transfers after this one's last instruction. */
	calls->end_id = range->goes_on ? UINT64_MAX : range->to_id;
	calls->shown.count = calls->announced = 1;
	calls->failed = !TRF_RESERVE(&calls->ready, 1) ||
			!trf_replay_start(&calls->replay, *range, calls->history,
					  calls->public.clock.is_time);
	if (range->resumes && !calls->failed) {
		pass_time(calls, trf_index_find(index, range->from_id)->start_tsc);
		show(calls, 0, range->from_id, true);
	}
	calls->ready.count = 0;
	if (!range->resumes && !calls->has_ended && !calls->failed)
		begin_range(calls, range->from_id);
	turn_to_track(calls);
}

bool trf_replayed_calls_fill(struct trf_calls *stream, struct trf_range range,
			     const struct trf_calls_pass *pass, void *state,
			     trf_call_events *events)
{
	struct replayed_calls *calls = (struct replayed_calls *)stream;
	const struct trf_sieve *sieve = pass->sieve;

	stream->thread = range.thread;
	stream->track = range.thread->number;
	calls->range = range;
	calls->sifter = sieve ? pass : NULL;
	calls->sifter_state = state;
	calls->shows_pauses = pass->covers_time;
	calls->sift_below = sieve ? sieve->below_ticks : 0;
	if (sieve && !calls->inlines && !calls->history->residue && !calls->quick &&
	    !(calls->quick = calloc(1, sizeof(*calls->quick))))
		return false;
	calls->ready = *events;
	calls->sift_depth = sieve && sieve->from_depth ? sieve->from_depth : UINT64_MAX;
	for (start(calls); !calls->failed && !calls->has_ended; advance(calls))
		calls->sift_below = sieve ? sieve->below_ticks : 0;
	hand_over_whole(calls);
	*events = calls->ready;
	calls->ready = (trf_call_events){0};
	return !calls->failed;
}

static enum trf_status read_calls(struct trf_calls *stream, struct trf_call_event *events,
				  size_t capacity, size_t *count, struct trf_error *error)
{
	struct replayed_calls *calls = (struct replayed_calls *)stream;

	if (!calls->has_started)
		start(calls);
	if (calls->taken == calls->ready.count)
		calls->taken = calls->ready.count = 0;
	while (!calls->taken && calls->ready.count < capacity && !calls->has_ended &&
	       !calls->failed)
		advance(calls);
	if (calls->failed)
		return trf_no_memory(error);
	*count = TRF_MIN(capacity, calls->ready.count - calls->taken);
	if (*count)
		memcpy(events, calls->ready.items + calls->taken, *count * sizeof(*events));
	calls->taken += *count;
	return TRF_OK;
}

static enum trf_status describe(struct trf_calls *stream, uint32_t function,
				struct trf_function_info *info)
{
	struct replayed_calls *calls = (struct replayed_calls *)stream;
	struct trf_description start = {0};
	struct trf_scope scope;

	if (function >= calls->scope_count)
		return TRF_ERROR_ARGUMENT;
	if (!trf_scope_describe(&calls->trace->functions, function, &scope) ||
	    (calls->sources && scope.symbol &&
	     (!trf_describe_vaddr(scope.module, scope.symbol->vaddr, &start) ||
	      !trf_describe_outermost(&start))))
		return TRF_ERROR_MEMORY;
	*info = (struct trf_function_info){scope.name, scope.image, start.source.path,
					   start.source.line, .column = start.source.column};
	return TRF_OK;
}

static void close_calls(struct trf_calls *stream)
{
	struct replayed_calls *calls = (struct replayed_calls *)stream;

	trf_replay_free(&calls->replay);
	free(calls->quick);
	free(calls->shown.items);
	trf_inline_chain_free(&calls->chain);
	free(calls->ready.items);
	free(calls);
}

struct trf_calls_clock trf_replayed_calls_clock(const struct trf_trace *trace, bool untimed)
{
	bool timed = trace->first_tsc && !untimed;

	return (struct trf_calls_clock){timed, timed ? trf_ns_per_tick(&trace->timebase) : 0,
					.origin_ticks = timed ? trace->first_tsc : 0};
}

struct trf_calls *trf_replayed_calls_create(struct trf_thread *thread,
					    const struct trf_calls_options *options)
{
	struct replayed_calls *calls = calloc(1, sizeof(*calls));

	if (!calls)
		return NULL;
	calls->public =
		(struct trf_calls){.thread = thread,
				   .monitor = trf_monitor_of(thread->trace, options->monitor),
				   .read = read_calls,
				   .function = describe,
				   .close = close_calls};
	calls->trace = thread->trace;
	calls->inlines = options->inlines;
	calls->sources = options->sources;
	calls->system_calls = options->system_calls;
	calls->scope_count = SIZE_MAX;
	if (TRF_PUSH(&calls->shown, (struct shown){.scope = TRF_NO_CALLER}))
		return &calls->public;
	close_calls(&calls->public);
	return NULL;
}

void trf_replayed_calls_use(struct trf_calls *stream, const struct trf_history *history,
			    bool untimed)
{
	struct replayed_calls *calls = (struct replayed_calls *)stream;

	calls->history = history;
	calls->scope_count = trf_functions_count(&calls->trace->functions);
	stream->clock = trf_replayed_calls_clock(calls->trace, untimed);
	stream->strand_count = history->strand_count;
	stream->has_strands = history->has_strands;
	stream->residue = history->residue;
}

enum trf_status trf_replayed_calls_open(struct trf_thread *thread,
					const struct trf_calls_options *options,
					struct trf_calls **out, struct trf_error *error)
{
	const struct trf_history *history;

	TRF_TRY(trf_history_get(thread->trace, options->inlines, options->monitor, &history,
				error));
	if (!(*out = trf_replayed_calls_create(thread, options)))
		return trf_no_memory(error);
	trf_replayed_calls_use(*out, history, options->untimed);
	((struct replayed_calls *)*out)->range =
		(struct trf_range){thread, options->from_id,
				   .to_id = TRF_MIN(options->to_id ? options->to_id : UINT64_MAX,
						    thread->index.items)};
	return TRF_OK;
}

/* The stream of calls of a PT thread: what each step of a replay opens and closes. */
#include "code/describe.h"
#include "trace/replay.h"

#include <string.h>

/* A call that the reader has been told of: a frame, or an inlined copy within one. */
struct shown {
	uint32_t scope, frame;
};

struct pt_calls {
	struct trf_calls public;
	struct trf_trace *trace;
	struct trf_replay replay;
	bool inlines, sources, has_begun, has_ended;
	uint64_t from_id, to_id, ticks;
	unsigned bus_ratio;

	TRF_VECTOR(struct shown) shown;
	TRF_VECTOR(uint32_t) chain;
	uint32_t *parents; /* By scope: 1 + what it was inlined into; 0 until that is asked. */
	size_t scope_count;
	TRF_VECTOR(struct trf_call_event) ready;
	size_t taken;
};

static bool add(struct pt_calls *calls, enum trf_call_kind kind, uint64_t id, uint32_t function,
		bool is_unseen)
{
	if (!TRF_RESERVE(&calls->ready, calls->ready.count + 1))
		return false;

	struct trf_call_event *event = &calls->ready.items[calls->ready.count++];
	*event = (struct trf_call_event){0};
	event->id = id;
	event->ticks = calls->public.clock.is_time ? calls->ticks : id;
	event->function = function;
	event->depth = calls->shown.count;
	event->kind = kind;
	event->is_unseen = is_unseen;
	return true;
}

static bool close_down_to(struct pt_calls *calls, size_t count, uint64_t id, bool is_unseen)
{
	while (calls->shown.count > count)
		if (!add(calls, TRF_CALL_EXIT, id, calls->shown.items[--calls->shown.count].scope,
			 is_unseen))
			return false;
	return true;
}

/* Lists a scope and those that it was inlined into, innermost first. */
static bool list_chain(struct pt_calls *calls, uint32_t number)
{
	calls->chain.count = 0;
	do {
		struct trf_scope scope;

		if (!TRF_PUSH(&calls->chain, number))
			return false;
		if (!calls->inlines)
			break;
		if (!calls->parents[number]) {
			if (!trf_scope_describe(&calls->trace->functions, number, &scope))
				return false;
			calls->parents[number] = scope.parent + 1;
		}
		number = calls->parents[number] - 1;
	} while (number);
	return true;
}

/* Brings what was shown into line with the stack, of which the first @p kept frames go on. */
static bool show(struct pt_calls *calls, size_t kept, uint64_t id, bool is_unseen)
{
	const trf_open_calls *stack = &calls->replay.stack;
	size_t at = calls->shown.count;

	while (at && calls->shown.items[at - 1].frame >= kept)
		at--;
	if (!close_down_to(calls, at, id, is_unseen))
		return false;
	for (size_t frame = kept - (kept && calls->inlines); frame < stack->count; frame++) {
		if (!list_chain(calls, stack->items[frame].scope))
			return false;
		for (at = calls->shown.count; at && calls->shown.items[at - 1].frame == frame;)
			at--;
		for (; at < calls->shown.count && calls->chain.count &&
		       calls->shown.items[at].scope == *TRF_LAST(&calls->chain);
		     at++)
			calls->chain.count--;
		if (!close_down_to(calls, at, id, is_unseen))
			return false;
		while (calls->chain.count) {
			struct shown call = {calls->chain.items[--calls->chain.count], frame};

			if (!add(calls, TRF_CALL_ENTER, id, call.scope, is_unseen) ||
			    !TRF_PUSH(&calls->shown, call))
				return false;
		}
	}
	return true;
}

static bool add_note(struct pt_calls *calls, enum trf_call_kind kind, uint64_t id, unsigned code,
		     uint64_t value)
{
	if (!add(calls, kind, id, 0, false))
		return false;
	TRF_LAST(&calls->ready)->code = code;
	TRF_LAST(&calls->ready)->value = value;
	return true;
}

static bool report(struct pt_calls *calls, const struct trf_replay_step *step)
{
	const uint64_t BUS_HZ = 100000000;
	const struct trf_item *item = &step->item;

	if (step->bus_ratio && step->bus_ratio != calls->bus_ratio) {
		calls->bus_ratio = step->bus_ratio;
		if (!add_note(calls, TRF_CALL_FREQUENCY, step->id, 0, step->bus_ratio * BUS_HZ))
			return false;
	}
	if (step->kind == TRF_REPLAY_MOVE)
		return show(calls, step->kept, step->id, !step->is_seen);
	if (item->kind == TRF_ITEM_ERROR)
		return add_note(calls, TRF_CALL_GAP, step->id, item->code, item->value);
	return add_note(calls, TRF_CALL_EVENT, step->id, item->code, item->value);
}

static bool advance(struct pt_calls *calls)
{
	struct trf_replay_step step;
	uint64_t before = calls->has_begun ? calls->to_id : calls->from_id;

	step.kind = TRF_REPLAY_END;
	if (before && !trf_replay_next(&calls->replay, before - 1, &step))
		return false;
	if (step.kind != TRF_REPLAY_END) {
		if (step.tsc != UINT64_MAX)
			calls->ticks = TRF_MAX(calls->ticks, step.tsc);
		return !calls->has_begun || report(calls, &step);
	}
	calls->ticks = TRF_MAX(calls->ticks, trf_replay_time(&calls->replay, before));
	calls->has_ended = calls->has_begun;
	calls->has_begun = true;
	return calls->has_ended ? close_down_to(calls, 0, calls->to_id, true)
				: show(calls, 0, calls->from_id, true);
}

static enum trf_status read_calls(struct trf_calls *stream, struct trf_call_event *events,
				  size_t capacity, size_t *count, struct trf_error *error)
{
	struct pt_calls *calls = (struct pt_calls *)stream;

	if (calls->taken == calls->ready.count)
		calls->taken = calls->ready.count = 0;
	while (!calls->taken && calls->ready.count < capacity && !calls->has_ended)
		if (!advance(calls))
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
	struct pt_calls *calls = (struct pt_calls *)stream;
	struct trf_description start = {0};
	struct trf_scope scope;

	if (function >= calls->scope_count)
		return TRF_ERROR_ARGUMENT;
	if (!trf_scope_describe(&calls->trace->functions, function, &scope) ||
	    (calls->sources && scope.symbol &&
	     (!trf_describe_vaddr(scope.module, scope.symbol->vaddr, &start) ||
	      !trf_describe_outermost(&start))))
		return TRF_ERROR_MEMORY;
	*info = (struct trf_function_info){scope.name,		scope.image,
					   start.source.path,	start.source.line,
					   start.source.column, 0};
	return TRF_OK;
}

static void close_calls(struct trf_calls *stream)
{
	struct pt_calls *calls = (struct pt_calls *)stream;

	trf_replay_free(&calls->replay);
	free(calls->shown.items);
	free(calls->chain.items);
	free(calls->ready.items);
	free(calls->parents);
	free(calls);
}

enum trf_status trf_pt_open_calls(struct trf_thread *thread,
				  const struct trf_calls_options *options, struct trf_calls **out,
				  struct trf_error *error)
{
	struct trf_trace *trace = thread->trace;
	const struct trf_history *history;

	TRF_TRY(trf_history_get(trace, options->inlines ? TRF_BY_INLINE : TRF_BY_FUNCTION, &history,
				error));

	struct pt_calls *calls = calloc(1, sizeof(*calls));
	bool timed = trace->first_tsc && !options->untimed;
	if (!calls)
		return trf_no_memory(error);
	calls->public = (struct trf_calls){
		.clock = {timed, timed ? trf_ns_per_tick(&trace->timebase) : 0,
			  timed ? trace->first_tsc : 0},
		.read = read_calls,
		.function = describe,
		.close = close_calls,
	};
	calls->trace = trace;
	calls->inlines = options->inlines;
	calls->sources = options->sources;
	calls->to_id = TRF_MIN(options->to_id ? options->to_id : UINT64_MAX, thread->index.items);
	calls->from_id = options->from_id;
	calls->has_ended = calls->from_id >= calls->to_id;
	calls->ticks = trace->first_tsc;
	calls->scope_count = trf_functions_count(&trace->functions);
	calls->parents = calloc(calls->scope_count, sizeof(*calls->parents));
	if (!calls->parents || !trf_replay_start(&calls->replay, thread, history, timed,
						 calls->from_id, calls->to_id)) {
		close_calls(&calls->public);
		return trf_no_memory(error);
	}
	*out = &calls->public;
	return TRF_OK;
}

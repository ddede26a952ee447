/* Going through one call's events, with its place in the explanation's tree of paths. */
#include "index/index.h"
#include "query/explain/explanation.h"
#include "query/values.h"
#include "stack/replay/history.h"

struct following {
	struct trf_explanation *own;
	unsigned side;
	trf_stay_visitor *visit;
	void *context;

	struct trf_stay stay; /* Its node is 0 outside the call. */
	uint32_t pause;	      /* As in a TRF_CALL_PAUSE. */
	struct trf_values_place entry;
	bool is_done;
};

/* 0 if memory ran out. */
static uint32_t child_of(struct trf_explanation *own, uint32_t parent, uint32_t function)
{
	uint32_t node = trf_tree_child(&own->tree, parent, function);

	return node < own->costs.count || TRF_PUSH(&own->costs, (struct trf_path_costs){0}) ? node
											    : 0;
}

/* Time while no code is traced gets a path of its own, unless a system call explains it. */
static bool charge(struct following *following, const struct trf_stay *stay)
{
	struct trf_explanation *own = following->own;
	uint32_t node = stay->node;

	if (following->pause && stay->end_ticks > stay->ticks && !trf_is_wait(own, node))
		node = child_of(own, node, following->pause);
	own->costs.items[node].self[following->side] += stay->end_ticks - stay->ticks;
	return node;
}

static bool move(struct following *following, const struct trf_calls *calls,
		 const struct trf_call_event *event, uint32_t next)
{
	struct trf_stay stay = following->stay;

	stay.next_node = next;
	stay.end_id = calls->thread == stay.thread ? event->id : stay.id;
	stay.end_ticks = event->ticks;
	following->stay =
		(struct trf_stay){calls->thread, next, .id = event->id, .ticks = event->ticks};
	if (!stay.node)
		return true;
	if (!following->visit)
		return charge(following, &stay);
	following->is_done = !following->visit(following->context, &stay);
	return true;
}

/* Its callers are entered at its id too, unseen, and may be of the same function. */
static bool is_entry(const struct following *following, const struct trf_calls *calls,
		     const struct trf_call_event *event)
{
	const struct trf_found_call *call = &following->own->calls[following->side];

	return event->kind == TRF_CALL_ENTER && !event->is_unseen && event->id == call->id &&
	       calls->thread == call->thread && event->function == call->function;
}

static void keep_values(const struct following *following, struct trf_values_place exit)
{
	struct trf_explanation *own = following->own;
	struct trf_values *values = &own->values[following->side];

	*values = trf_values_between(following->entry, exit);
	values->name = own->result.function;
	if (values->has_arguments || values->has_result)
		own->result.calls[following->side].values = values;
}

static bool take_event(struct following *following, const struct trf_calls *calls,
		       const struct trf_call_event *event)
{
	struct trf_explanation *own = following->own;
	uint32_t node = following->stay.node, next = node;

	own->result.has_gap |= event->kind == TRF_CALL_GAP;
	if (event->kind == TRF_CALL_ENTER) {
		if (!(next = child_of(own, node, event->function)))
			return false;
		own->costs.items[next].calls[following->side] += !following->visit;
		if (!node)
			following->entry = trf_values_of_event(calls->thread, event);
	} else if (event->kind == TRF_CALL_EXIT) {
		next = own->tree.nodes.items[node].parent;
	} else if (event->kind != TRF_CALL_PAUSE) {
		return true;
	}
	if (!move(following, calls, event, next))
		return false;
	if (event->kind == TRF_CALL_PAUSE)
		following->pause = event->function;
	if (!next) {
		keep_values(following, trf_values_of_event(calls->thread, event));
		following->is_done = true;
	}
	return true;
}

static bool take(void *context, void *state, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	struct following *following = context;

	(void)state;
	for (size_t i = 0; i < count && !following->is_done; i++)
		if ((following->stay.node || is_entry(following, calls, &events[i])) &&
		    !take_event(following, calls, &events[i]))
			return false;
	return !following->is_done;
}

/* The lowest and the highest of some stints, whose numbers rise along a strand. */
struct stints {
	uint32_t low, high;
};

static struct stints stints_in(const struct trf_history *history, const struct trf_thread *thread,
			       const struct trf_chunk *chunk, uint32_t track)
{
	const struct trf_thread_history *own = &history->threads[thread->number];
	const struct trf_chunk_start *start =
		&own->chunks.items[chunk - thread->index.chunks.items];
	struct stints found = {UINT32_MAX, 0};

	for (size_t i = 0; i <= start->outcome_count; i++) {
		uint32_t stint =
			i ? own->outcomes.items[start->first_outcome + i - 1].stint : start->stint;

		if (trf_stint_track(history, stint) == track)
			found = (struct stints){TRF_MIN(found.low, stint),
						TRF_MAX(found.high, stint)};
	}
	return found;
}

static struct stints stints_at(const struct trf_history *history, const struct trf_thread *thread,
			       uint64_t id, uint32_t track)
{
	return stints_in(history, thread,
			 trf_index_find(&thread->index, TRF_MIN(id, thread->index.items - 1)),
			 track);
}

static uint64_t id_before(uint64_t id)
{
	return id - (id > 0);
}

/* A chunk of the call's strand, with an item to spare at each end, where a switch may lie. */
static bool add_chunk(trf_ranges *ranges, const struct trf_found_call *call,
		      struct trf_thread *thread, const struct trf_chunk *chunk)
{
	struct trf_range range = {
		thread, id_before(chunk->first_id),
		.to_id = TRF_MIN(trf_chunk_end(&thread->index, chunk) + 1, thread->index.items)};
	struct trf_range *last = ranges->count ? TRF_LAST(ranges) : NULL;

	if (thread == call->thread)
		range.from_id = TRF_MAX(range.from_id, call->id);
	if (thread == call->end_thread)
		range.to_id = TRF_MIN(range.to_id, call->end_id + 1);
	if (range.from_id >= range.to_id)
		return true;
	if (!last || last->thread != thread || last->to_id < range.from_id)
		return TRF_PUSH(ranges, range);
	last->to_id = range.to_id;
	return true;
}

/* The ranges hold each of the call's stints whole. That they cut other strands does no harm. */
static bool find_ranges(const struct trf_history *history, const struct trf_found_call *call,
			trf_ranges *ranges)
{
	uint32_t track = call->track;
	uint32_t first = TRF_MIN(stints_at(history, call->thread, id_before(call->id), track).low,
				 stints_at(history, call->thread, call->id, track).low);
	uint32_t last =
		TRF_MAX(stints_at(history, call->end_thread, id_before(call->end_id), track).high,
			stints_at(history, call->end_thread, call->end_id, track).high);

	TRF_EACH(thread, &call->thread->trace->threads) {
		TRF_EACH(chunk, &(*thread)->index.chunks) {
			struct stints own = stints_in(history, *thread, chunk, track);

			if (own.low <= last && own.high >= first &&
			    !add_chunk(ranges, call, *thread, chunk))
				return false;
		}
	}
	return true;
}

static enum trf_status run_suspended(struct trf_calls_pass pass, const struct trf_found_call *call,
				     struct trf_error *error)
{
	const struct trf_history *history;
	trf_ranges ranges = {0};

	TRF_TRY(trf_history_get(pass.trace, false, pass.options.monitor, &history, error));
	pass.ranges = &ranges;

	enum trf_status status = find_ranges(history, call, &ranges)
					 ? trf_calls_pass_run(&pass, error)
					 : trf_no_memory(error);
	free(ranges.items);
	return status;
}

enum trf_status trf_follow_call(struct trf_explanation *own, unsigned side, trf_stay_visitor *visit,
				void *context, struct trf_error *error)
{
	const struct trf_found_call *call = &own->calls[side];
	struct following following = {own, side, .visit = visit, .context = context};
	/* The result of a watched function is the item after it. */
	struct trf_filter filter = {.has_pid = true,
				    .pid = call->thread->pid,
				    .has_tid = true,
				    .tid = call->thread->tid,
				    .from = {TRF_POINT_ID, .id = call->id},
				    .to = {TRF_POINT_ID, .id = call->end_id}};
	struct trf_calls_pass pass = {
		.trace = own->trace,
		.filter = &filter,
		.options = trf_explanation_stream(own),
		.is_serial = true,
		.ignores_strands = !call->end_thread,
		.covers_time = !own->options.untimed && own->result.clock.is_time,
		.context = &following,
		.take = take,
	};

	pass.options.system_calls = pass.covers_time;

	enum trf_status status = call->end_thread ? run_suspended(pass, call, error)
						  : trf_calls_pass_run(&pass, error);
	return following.is_done ? TRF_OK : status;
}

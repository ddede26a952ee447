/* Going through one call's events, with its place in the explanation's tree of paths. */
#include "query/explain/explanation.h"
#include "query/values.h"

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

static bool is_entry(const struct following *following, const struct trf_calls *calls,
		     const struct trf_call_event *event)
{
	const struct trf_found_call *call = &following->own->calls[following->side];

	return event->kind == TRF_CALL_ENTER && event->id == call->id &&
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

enum trf_status trf_follow_call(struct trf_explanation *own, unsigned side, trf_stay_visitor *visit,
				void *context, struct trf_error *error)
{
	const struct trf_found_call *call = &own->calls[side];
	struct following following = {own, side, .visit = visit, .context = context};
	struct trf_filter filter = {.has_pid = true, .pid = call->thread->pid};
	struct trf_calls_pass pass = {
		.trace = own->trace,
		.filter = &filter,
		.options = trf_explanation_stream(own),
		.is_serial = true,
		.ignores_strands = !call->was_suspended,
		.covers_time = !own->options.untimed && own->result.clock.is_time,
		.context = &following,
		.take = take,
	};

	pass.options.system_calls = pass.covers_time;
	if (!call->was_suspended) {
		filter.has_tid = true;
		filter.tid = call->thread->tid;
		filter.from = (struct trf_point){TRF_POINT_ID, .id = call->id};
		/* The result of a watched function is the item after it. */
		filter.to = (struct trf_point){TRF_POINT_ID, .id = call->end_id};
	}

	enum trf_status status = trf_calls_pass_run(&pass, error);
	return following.is_done ? TRF_OK : status;
}

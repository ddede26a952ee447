/* The call around an item, and the calls next to it, made from their entries and exits. */
#include "base/options.h"
#include "query/inspect/edges.h"
#include "query/inspect/stints.h"

struct trf_navigator {
	struct trf_edges edges;
};

enum trf_status trf_navigator_open(struct trf_thread *thread,
				   const struct trf_navigator_options *options,
				   struct trf_navigator **out, struct trf_error *error)
{
	struct trf_navigator_options own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(thread, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	TRF_TRY(trf_trace_need_items(thread->trace, error));

	struct trf_navigator *navigator = calloc(1, sizeof(*navigator));
	if (!navigator)
		return trf_no_memory(error);

	enum trf_status status =
		trf_edges_init(&navigator->edges, thread, own.inlines, own.monitor, error);
	if (status == TRF_OK)
		*out = navigator;
	else
		trf_navigator_close(navigator);
	return status;
}

void trf_navigator_close(struct trf_navigator *navigator)
{
	if (navigator)
		trf_edges_free(&navigator->edges);
	free(navigator);
}

static uint64_t item_count(const struct trf_navigator *navigator)
{
	return navigator->edges.thread->index.items;
}

static enum trf_edge_kind edge_of(const struct trf_call_event *event)
{
	if (event->code == TRF_BY_SWITCH)
		return TRF_EDGE_SWITCH;
	return event->is_unseen ? TRF_EDGE_UNSEEN : TRF_EDGE_SEEN;
}

/* The call at @p depth that holds item @p id. There must be one. */
static enum trf_status call_around(struct trf_navigator *navigator, uint64_t id, uint32_t depth,
				   struct trf_call *found, struct trf_error *error)
{
	struct trf_edges *edges = &navigator->edges;
	struct trf_call_event entry, ending;
	struct trf_scope scope;

	TRF_TRY(trf_edges_find(edges, (struct trf_edge_search){depth, false, id, 0}, &entry,
			       error));
	TRF_TRY(trf_edges_find(edges,
			       (struct trf_edge_search){depth, true, id, item_count(navigator)},
			       &ending, error));
	if (!trf_scope_describe(&edges->thread->trace->functions, entry.function, &scope))
		return trf_no_memory(error);
	*found = (struct trf_call){
		.start_id = entry.id,
		.end_id = ending.id,
		.function = scope.name,
		.image = scope.image,
		.depth = depth,
		.start = edge_of(&entry),
		.end = edge_of(&ending),
		.is_inlined = scope.parent,
	};
	return TRF_OK;
}

/* The first call at @p depth that lies within the ids [from, to) or, backwards, the last. */
static enum trf_status call_within(struct trf_navigator *navigator, uint32_t depth, bool forwards,
				   uint64_t from, uint64_t to, struct trf_call *found,
				   struct trf_error *error)
{
	struct trf_edges *edges = &navigator->edges;
	struct trf_edge_search search = {depth, forwards, .limit = forwards ? to : from};
	struct trf_call_event edge = {.id = forwards ? from : to};
	uint32_t open;

	/* Calls that hold no item are passed over, and so is one that reaches out of the ids. */
	while (forwards ? edge.id < to : edge.id > from) {
		search.id = forwards ? edge.id : edge.id - 1;
		TRF_TRY(trf_edges_depth(edges, search.id, &open, error));
		if (open > depth) {
			struct trf_call call;

			TRF_TRY(call_around(navigator, search.id, depth, &call, error));
			if (forwards ? call.start_id >= from : call.end_id <= to) {
				*found = call;
				return TRF_OK;
			}
		}
		TRF_TRY(trf_edges_find(edges, search, &edge, error));
	}
	return TRF_ERROR_NO_ITEM;
}

static enum trf_status explain(enum trf_status status, const char *absence, struct trf_error *error)
{
	return status == TRF_ERROR_NO_ITEM ? trf_fail(error, status, "%s", absence) : status;
}

static enum trf_status check_call(const struct trf_navigator *navigator,
				  const struct trf_call *call, const struct trf_call *found,
				  struct trf_error *error)
{
	if (navigator && call && found && call->start_id < call->end_id &&
	    call->end_id <= item_count(navigator))
		return TRF_OK;
	return trf_fail(error, TRF_ERROR_ARGUMENT,
			"an argument is NULL, or the call is not one of this thread's");
}

enum trf_status trf_navigator_call_at(struct trf_navigator *navigator, uint64_t id,
				      struct trf_call *found, struct trf_error *error)
{
	uint32_t open;

	TRF_REQUIRE(navigator && found, error);
	if (id >= item_count(navigator))
		return trf_fail(error, TRF_ERROR_NO_ITEM, "the thread has no item %" PRIu64, id);
	TRF_TRY(trf_edges_depth(&navigator->edges, id, &open, error));
	return explain(open ? call_around(navigator, id, open - 1, found, error)
			    : TRF_ERROR_NO_ITEM,
		       "no call holds the item", error);
}

enum trf_status trf_navigator_caller(struct trf_navigator *navigator, const struct trf_call *call,
				     struct trf_call *found, struct trf_error *error)
{
	TRF_TRY(check_call(navigator, call, found, error));
	return explain(
		call->depth ? call_around(navigator, call->start_id, call->depth - 1, found, error)
			    : TRF_ERROR_NO_ITEM,
		"the call is the outermost", error);
}

enum trf_status trf_navigator_callee(struct trf_navigator *navigator, const struct trf_call *call,
				     uint64_t id, bool forwards, struct trf_call *found,
				     struct trf_error *error)
{
	TRF_TRY(check_call(navigator, call, found, error));

	uint64_t from = forwards ? TRF_MAX(id, call->start_id) : call->start_id;
	uint64_t to = forwards ? call->end_id : TRF_MIN(id, call->end_id);
	return explain(call_within(navigator, call->depth + 1, forwards, from, to, found, error),
		       "the call has no more callees that way", error);
}

enum trf_status trf_navigator_neighbour(struct trf_navigator *navigator,
					const struct trf_call *call, bool forwards,
					struct trf_call *found, struct trf_error *error)
{
	TRF_TRY(check_call(navigator, call, found, error));

	uint64_t from = forwards ? call->end_id : 0;
	uint64_t to = forwards ? item_count(navigator) : call->start_id;
	return explain(call_within(navigator, call->depth, forwards, from, to, found, error),
		       "the thread has no more calls at this depth that way", error);
}

enum trf_status trf_navigator_follow_switch(struct trf_navigator *navigator,
					    const struct trf_call *call, bool forwards,
					    struct trf_thread **thread, uint64_t *id,
					    struct trf_error *error)
{
	struct trf_thread_item found;

	TRF_REQUIRE(thread && id, error);
	TRF_TRY(check_call(navigator, call, call, error));
	if ((forwards ? call->end : call->start) != TRF_EDGE_SWITCH)
		return trf_fail(error, TRF_ERROR_NO_ITEM,
				"the call has no switch of stacks at that end");
	TRF_TRY(explain(
		trf_stint_beside(&navigator->edges, call->start_id, forwards, &found, error),
		"the trace does not show the call's stack beyond the switch", error));
	*thread = found.thread;
	*id = found.id;
	return TRF_OK;
}

/* The durations of the calls along each edge of a call graph. */
#include "profile/call_graph.h"
#include "profile/walk.h"

#include <string.h>

#define NO_CALLER UINT32_MAX

/* In a thread's state, an edge's ends are the stream's function numbers. */
struct thread_state {
	TRF_VECTOR(struct trf_call_event) stack;
	struct trf_call_graph graph;
};

static bool add_duration(struct trf_graph_costs *costs, uint64_t duration)
{
	costs->timed_calls++;
	costs->duration_sum += duration;
	return trf_durations_add(&costs->durations, duration);
}

static bool end_call(struct thread_state *state, const struct trf_call_event *end)
{
	const struct trf_call_event *entry = &state->stack.items[--state->stack.count];

	if (entry->is_unseen || end->is_unseen)
		return true;

	struct trf_call_edge *edge = trf_call_graph_edge(
		&state->graph, state->stack.count ? entry[-1].function : NO_CALLER,
		entry->function);
	return edge && add_duration(&edge->costs, end->ticks - entry->ticks);
}

static bool take(void *context, void *own, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	struct thread_state *state = own;

	(void)context;
	(void)calls;
	for (const struct trf_call_event *event = events; event < events + count; event++)
		if (event->kind == TRF_CALL_ENTER
			    ? !TRF_PUSH(&state->stack, *event)
			    : event->kind == TRF_CALL_EXIT && !end_call(state, event))
			return false;
	return true;
}

static bool find_vertex(struct trf_call_graph *graph, struct trf_calls *calls, uint32_t function,
			uint32_t *vertex)
{
	struct trf_function_info info;

	return trf_calls_function(calls, function, &info) == TRF_OK &&
	       trf_call_graph_vertex(graph, info.name, info.image ? info.image : "", vertex);
}

static bool copy_durations(struct trf_graph_costs *sum, const struct trf_graph_costs *costs)
{
	const struct trf_durations *durations = &costs->durations;

	for (size_t duration = 0; duration < durations->limit; duration++)
		for (uint64_t i = 0; i < durations->counts[duration]; i++)
			if (!add_duration(sum, duration))
				return false;
	TRF_EACH(duration, &durations->listed)
		if (!add_duration(sum, *duration))
			return false;
	return true;
}

static bool join_edge(struct trf_call_graph *graph, struct trf_calls *calls,
		      struct trf_call_edge *own)
{
	uint32_t caller, callee;

	if (!find_vertex(graph, calls, own->callee, &callee) ||
	    !copy_durations(&graph->vertices.items[callee], &own->costs))
		return false;
	if (own->caller == NO_CALLER)
		return true;

	struct trf_call_edge *edge = find_vertex(graph, calls, own->caller, &caller)
					     ? trf_call_graph_edge(graph, caller, callee)
					     : NULL;
	if (!edge)
		return false;
	edge->costs.timed_calls += own->costs.timed_calls;
	edge->costs.duration_sum += own->costs.duration_sum;
	return trf_durations_take(&edge->costs.durations, &own->costs.durations);
}

static enum trf_status join(void *graph, void *own, struct trf_calls *calls,
			    const struct trf_thread *thread, struct trf_error *error)
{
	struct thread_state *state = own;

	(void)thread;
	TRF_EACH(edge, &state->graph.edges)
		if (!join_edge(graph, calls, edge))
			return trf_no_memory(error);
	return TRF_OK;
}

static void release(void *own)
{
	struct thread_state *state = own;

	free(state->stack.items);
	trf_call_graph_free(&state->graph);
}

enum trf_status trf_call_graph_time(struct trf_call_graph *graph, struct trf_trace *trace,
				    const struct trf_profile_options *part, struct trf_error *error)
{
	struct trf_walk walk = {
		.trace = trace,
		.filter = &part->filter,
		.options = {.inlines = part->inlines,
			    .untimed = part->metric && !strcmp(part->metric, "instructions")},
		.context = graph,
		.state_size = sizeof(struct thread_state),
		.take = take,
		.join = join,
		.release = release,
	};

	if (part->filter.has_cpu)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a call can move between CPUs, so durations cannot be of one");
	TRF_TRY(trf_walk_clock(&walk, &graph->clock, error));
	return trf_walk_calls(&walk, error);
}

/* How many calls went along each edge of a call graph, and how long they took. */
#include "profile/call_graph.h"
#include "query/calls/calls_pass.h"

struct reading {
	struct trf_call_graph *graph;
	const struct trf_filter *filter;
	bool counts, times;
};

/* In a thread's state, an edge's ends are the stream's function numbers. */
struct thread_state {
	TRF_VECTOR(struct trf_call_event) stack;
	struct trf_call_graph graph;
	bool is_on_cpu;
};

static bool add_duration(struct trf_graph_costs *costs, uint64_t duration)
{
	costs->timed_calls++;
	costs->duration_sum += duration;
	return trf_durations_add(&costs->durations, duration);
}

/* Of the innermost open call. */
static struct trf_call_edge *top_edge(struct thread_state *state)
{
	const struct trf_call_event *entry = TRF_LAST(&state->stack);

	return trf_call_graph_edge(&state->graph,
				   state->stack.count > 1 ? entry[-1].function : TRF_NO_CALLER,
				   entry->function);
}

static bool is_seen_call(const struct trf_call_event *entry)
{
	return !entry->is_unseen && entry->code != TRF_CALL_SUSPENSION;
}

static bool enter(const struct reading *reading, struct thread_state *state,
		  const struct trf_call_event *entry)
{
	if (!TRF_PUSH(&state->stack, *entry))
		return false;
	if (!reading->counts || !is_seen_call(entry) ||
	    (reading->filter->has_cpu && !state->is_on_cpu))
		return true;

	struct trf_call_edge *edge = top_edge(state);
	if (edge)
		edge->costs.calls++;
	return edge;
}

static bool leave(const struct reading *reading, struct thread_state *state,
		  const struct trf_call_event *end)
{
	const struct trf_call_event *entry = TRF_LAST(&state->stack);
	bool is_timed = reading->times && is_seen_call(entry) && !end->is_unseen;
	struct trf_call_edge *edge = is_timed ? top_edge(state) : NULL;

	state->stack.count--;
	return !is_timed || (edge && add_duration(&edge->costs, end->ticks - entry->ticks));
}

static bool take(void *context, void *own, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	const struct reading *reading = context;
	struct thread_state *state = own;
	bool has_memory = true;

	(void)calls;
	for (size_t i = 0; has_memory && i < count; i++) {
		if (events[i].kind == TRF_CALL_ENTER)
			has_memory = enter(reading, state, &events[i]);
		else if (events[i].kind == TRF_CALL_EXIT)
			has_memory = leave(reading, state, &events[i]);
		else if (events[i].kind == TRF_CALL_EVENT &&
			 events[i].code == TRF_EVENT_CPU_CHANGED)
			state->is_on_cpu = events[i].value == reading->filter->cpu;
	}
	return has_memory;
}

static bool sift(void *context, void *own, struct trf_calls *calls,
		 const struct trf_whole_call *whole, size_t count)
{
	const struct reading *reading = context;
	struct thread_state *state = own;

	(void)calls;
	for (const struct trf_whole_call *call = whole; call < whole + count; call++) {
		struct trf_call_edge *edge =
			trf_call_graph_edge(&state->graph, call->caller, call->function);

		if (!edge || (reading->times && !add_duration(&edge->costs, call->ticks)))
			return false;
		edge->costs.calls += reading->counts;
	}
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
	graph->vertices.items[callee].calls += own->costs.calls;
	if (own->caller == TRF_NO_CALLER)
		return true;

	struct trf_call_edge *edge = find_vertex(graph, calls, own->caller, &caller)
					     ? trf_call_graph_edge(graph, caller, callee)
					     : NULL;
	if (!edge)
		return false;
	edge->costs.calls += own->costs.calls;
	edge->costs.timed_calls += own->costs.timed_calls;
	edge->costs.duration_sum += own->costs.duration_sum;
	return trf_durations_take(&edge->costs.durations, &own->costs.durations);
}

static enum trf_status join(void *context, void *own, struct trf_calls *calls,
			    struct trf_error *error)
{
	const struct reading *reading = context;
	struct thread_state *state = own;

	TRF_EACH(edge, &state->graph.edges)
		if (!join_edge(reading->graph, calls, edge))
			return trf_no_memory(error);
	return TRF_OK;
}

static void release(void *own)
{
	struct thread_state *state = own;

	free(state->stack.items);
	trf_call_graph_free(&state->graph);
}

enum trf_status trf_call_graph_read_calls(struct trf_call_graph *graph, struct trf_trace *trace,
					  const struct trf_profile_options *part, bool times,
					  struct trf_error *error)
{
	struct reading reading = {graph, &part->filter, !graph->has_calls, times};
	struct trf_calls_pass pass = {
		.trace = trace,
		.filter = &part->filter,
		.options = {.inlines = part->inlines,
			    .untimed = !times || trf_names_metric(part, "instructions"),
			    .monitor = part->monitor},
		.sieve = part->filter.has_cpu ? NULL
					      : &(struct trf_sieve){.below_ticks = UINT64_MAX},
		.ignores_strands = !times,
		.sifts_early = true,
		.needs_callers = true,
		.context = &reading,
		.state_size = sizeof(struct thread_state),
		.take = take,
		.sift = sift,
		.join = join,
		.release = release,
	};

	if ((graph->has_calls && !times) || !trace ||
	    trf_source_of_metric(trace, part) != trf_source_with(trace, TRF_STREAM_CALLS) ||
	    part->event)
		return TRF_OK;
	if (times && part->filter.has_cpu)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a call can move between CPUs, so durations cannot be of one");
	graph->has_calls = true;
	TRF_TRY(trf_calls_pass_run(&pass, error));
	return trf_calls_pass_clock(&pass, &graph->clock, error);
}

#include "profile/call_graph.h"

bool trf_call_graph_vertex(struct trf_call_graph *graph, const char *name, const char *image,
			   uint32_t *vertex)
{
	return trf_profile_function(graph->names, name, image, vertex) &&
	       (*vertex < graph->vertices.count ||
		TRF_PUSH(&graph->vertices, (struct trf_graph_costs){0}));
}

struct trf_call_edge *trf_call_graph_edge(struct trf_call_graph *graph, uint32_t caller,
					  uint32_t callee)
{
	uint32_t found = TRF_MAP_INTERN(&graph->edge_index, trf_pair(caller, callee), &graph->edges,
					(struct trf_call_edge){.caller = caller, .callee = callee});

	return found ? &graph->edges.items[found - 1] : NULL;
}

static void add_costs(struct trf_graph_costs *sum, const struct trf_graph_costs *costs)
{
	sum->self += costs->self;
	sum->inclusive += costs->inclusive;
	sum->calls += costs->calls;
}

/*
 * Fills @p vertices with each function's vertex. If @p is_outermost is NULL, weights count calls.
 */
static bool add_paths(struct trf_call_graph *graph, const struct trf_profile *profile,
		      const struct trf_weights *weights, const bool *is_outermost,
		      uint32_t *vertices)
{
	const struct trf_node *nodes = profile->paths.nodes.items;

	TRF_EACH(function, &profile->functions)
		if (!trf_call_graph_vertex(graph, function->name, function->image,
					   &vertices[function - profile->functions.items]))
			return false;
	for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
		uint32_t callee = vertices[nodes[path].function], parent = nodes[path].parent;
		struct trf_graph_costs costs = {0};

		if (!weights->inclusive[path])
			continue;
		*(is_outermost ? &costs.self : &costs.calls) = weights->self[path];
		if (is_outermost && is_outermost[path])
			costs.inclusive = weights->inclusive[path];
		add_costs(&graph->vertices.items[callee], &costs);
		if (!parent)
			continue;

		struct trf_call_edge *edge =
			trf_call_graph_edge(graph, vertices[nodes[parent].function], callee);
		if (!edge)
			return false;
		add_costs(&edge->costs, &costs);
	}
	return true;
}

static enum trf_status add_profile(struct trf_call_graph *graph, const struct trf_profile *profile,
				   const struct trf_weights *weights, const bool *is_outermost,
				   struct trf_error *error)
{
	uint32_t *vertices = calloc(profile->functions.count + 1, sizeof(*vertices));
	bool has_memory = vertices && add_paths(graph, profile, weights, is_outermost, vertices);

	free(vertices);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_call_graph_init(struct trf_call_graph *graph, const struct trf_profile *profile,
				    const struct trf_weights *weights, struct trf_error *error)
{
	*graph = (struct trf_call_graph){.names = trf_profile_create()};

	bool *is_outermost = trf_paths_outermost(profile);
	enum trf_status status = graph->names && is_outermost
					 ? add_profile(graph, profile, weights, is_outermost, error)
					 : trf_no_memory(error);
	free(is_outermost);
	return status;
}

void trf_call_graph_free(struct trf_call_graph *graph)
{
	TRF_EACH(vertex, &graph->vertices)
		trf_durations_free(&vertex->durations);
	TRF_EACH(edge, &graph->edges)
		trf_durations_free(&edge->costs.durations);
	free(graph->vertices.items);
	free(graph->edges.items);
	trf_map_free(&graph->edge_index);
	trf_profile_free(graph->names);
}

static enum trf_status add_counts(struct trf_call_graph *graph, const struct trf_profile *profile,
				  struct trf_error *error)
{
	struct trf_weights weights;
	enum trf_status status = trf_weights_init(&weights, profile, "calls", NULL, error);

	if (status == TRF_OK)
		status = add_profile(graph, profile, &weights, NULL, error);
	trf_weights_free(&weights);
	graph->has_calls = true;
	return status;
}

enum trf_status trf_call_graph_count(struct trf_call_graph *graph,
				     const struct trf_profile *profile, struct trf_trace *trace,
				     const struct trf_profile_options *part, bool times,
				     struct trf_error *error)
{
	uint32_t metric;

	if (trf_profile_find_metric(profile, "calls", &metric, NULL) == TRF_OK)
		TRF_TRY(add_counts(graph, profile, error));
	return trf_call_graph_read_calls(graph, trace, part, times, error);
}

static int by_name(const void *left, const void *right, void *names)
{
	return trf_function_order(names, *(const uint32_t *)left, *(const uint32_t *)right);
}

struct edge_sort {
	const struct trf_call_edge *edges;
	const uint32_t *ranks;
};

static int by_ends(const void *left, const void *right, void *context)
{
	const struct edge_sort *sort = context;
	const struct trf_call_edge *a = &sort->edges[*(const uint32_t *)left];
	const struct trf_call_edge *b = &sort->edges[*(const uint32_t *)right];

	return TRF_ORDER(trf_pair(sort->ranks[a->caller], sort->ranks[a->callee]),
			 trf_pair(sort->ranks[b->caller], sort->ranks[b->callee]));
}

static uint32_t *count_up(size_t count)
{
	uint32_t *numbers = calloc(count + 1, sizeof(*numbers));

	for (uint32_t i = 0; numbers && i < count; i++)
		numbers[i] = i;
	return numbers;
}

bool trf_graph_order_init(struct trf_graph_order *order, const struct trf_call_graph *graph)
{
	size_t count = graph->vertices.count;

	*order = (struct trf_graph_order){count_up(count), count_up(count),
					  count_up(graph->edges.count)};
	if (!order->vertices || !order->ranks || !order->edges)
		return false;
	qsort_r(order->vertices, count, sizeof(uint32_t), by_name, graph->names);
	for (uint32_t rank = 0; rank < count; rank++)
		order->ranks[order->vertices[rank]] = rank;
	qsort_r(order->edges, graph->edges.count, sizeof(uint32_t), by_ends,
		&(struct edge_sort){graph->edges.items, order->ranks});
	return true;
}

void trf_graph_order_free(struct trf_graph_order *order)
{
	free(order->vertices);
	free(order->ranks);
	free(order->edges);
}

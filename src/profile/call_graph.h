/* A profile as a graph: a vertex for each function, and an edge for each caller and callee. */
#ifndef TRF_PROFILE_CALL_GRAPH_H
#define TRF_PROFILE_CALL_GRAPH_H

#include "profile/durations.h"
#include "profile/weights.h"

#include <tracefold/calls.h>

/* Of a function, or of what it does for one caller. */
struct trf_graph_costs {
	uint64_t self;
	uint64_t inclusive; /* Not where the function is on the stack already. */
	uint64_t calls;

	/* Of the calls that were seen whole, in ticks, once they are timed. */
	struct trf_durations durations;
	uint64_t timed_calls, duration_sum;
};

struct trf_call_edge {
	uint32_t caller, callee;
	struct trf_graph_costs costs;
};

/* Vertices are numbered as the functions of the profile that it was made from. */
struct trf_call_graph {
	struct trf_profile *names;
	TRF_VECTOR(struct trf_graph_costs) vertices;
	TRF_VECTOR(struct trf_call_edge) edges;
	struct trf_map edge_index;
	bool has_calls;
	struct trf_calls_clock clock;
};

/* Release @p graph with trf_call_graph_free(), whether this fails or not. */
enum trf_status trf_call_graph_init(struct trf_call_graph *graph, const struct trf_profile *profile,
				    const struct trf_weights *weights, struct trf_error *error);
void trf_call_graph_free(struct trf_call_graph *graph);

/*
 * Counts the calls, if the profile or else its trace (which may be NULL) has any. With @p times,
 * those of the trace are timed too.
 */
enum trf_status trf_call_graph_count(struct trf_call_graph *graph,
				     const struct trf_profile *profile, struct trf_trace *trace,
				     const struct trf_profile_options *part, bool times,
				     struct trf_error *error);

/* The step of trf_call_graph_count() that reads a trace's calls. */
enum trf_status trf_call_graph_read_calls(struct trf_call_graph *graph, struct trf_trace *trace,
					  const struct trf_profile_options *part, bool times,
					  struct trf_error *error);

/* Both add what is new. False and NULL mean that memory ran out. */
bool trf_call_graph_vertex(struct trf_call_graph *graph, const char *name, const char *image,
			   uint32_t *vertex);
struct trf_call_edge *trf_call_graph_edge(struct trf_call_graph *graph, uint32_t caller,
					  uint32_t callee);

/* An order of the graph that does not depend on the order of decoding. */
struct trf_graph_order {
	uint32_t *vertices; /* By name. */
	uint32_t *ranks;    /* By vertex: its place in those. */
	uint32_t *edges;    /* By the ranks of caller and callee. */
};

/* False if memory ran out. Release @p order with trf_graph_order_free() either way. */
bool trf_graph_order_init(struct trf_graph_order *order, const struct trf_call_graph *graph);
void trf_graph_order_free(struct trf_graph_order *order);

static inline const struct trf_function *trf_vertex_name(const struct trf_call_graph *graph,
							 uint32_t vertex)
{
	return &graph->names->functions.items[vertex];
}

#endif

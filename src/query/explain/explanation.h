/*
 * An explanation is made in three steps: choose the two calls (choose.c), put both on one tree of
 * paths (paths.c), and compare the instructions of the path where they part (parting.c).
 */
#ifndef TRF_QUERY_EXPLAIN_EXPLANATION_H
#define TRF_QUERY_EXPLAIN_EXPLANATION_H

#include "base/tree.h"
#include "binary/space/describe.h"
#include "query/calls/calls_pass.h"

#include <tracefold/explain.h>

enum { TRF_SIDES = 2 };

struct trf_found_call {
	const struct trf_thread *thread;
	uint64_t id, end_id, start_ticks, ticks;
	uint32_t function;

	/* Set only if it was suspended, and so may have gone on in other threads. */
	uint32_t track;
	const struct trf_thread *end_thread; /* Whose id end_id is. */
};

struct trf_path_costs {
	uint64_t self[TRF_SIDES], inclusive[TRF_SIDES], calls[TRF_SIDES];
};

typedef TRF_VECTOR(struct trf_explained_part) trf_explained_parts;

struct trf_explanation {
	struct trf_trace *trace;
	struct trf_explain_options options;
	struct trf_calls *names; /* A stream that is only asked about functions. */
	struct trf_found_call calls[TRF_SIDES];

	/* Node 1 is the function itself. Functions have the streams' numbers. */
	struct trf_tree tree;
	TRF_VECTOR(struct trf_path_costs) costs;
	uint32_t heaviest; /* The path that makes most of the difference, or 0. */

	trf_explained_parts paths, waits;
	struct trf_values values[TRF_SIDES];
	struct trf_description from, to; /* Of the parting. */
	struct trf_explanation_result result;
};

static inline struct trf_calls_options trf_explanation_stream(const struct trf_explanation *own)
{
	return (struct trf_calls_options){.size = sizeof(struct trf_calls_options),
					  .untimed = own->options.untimed,
					  .monitor = own->options.monitor};
}

static inline bool trf_explanation_has_items(const struct trf_explanation *own)
{
	return trf_trace_has_stream(own->trace, TRF_STREAM_ITEMS);
}

/* The side that took longer. */
static inline unsigned trf_slower_side(const struct trf_explanation *own)
{
	return own->calls[TRF_CHOSEN_CALL].ticks < own->calls[TRF_MEDIAN_CALL].ticks;
}

/* Whether a path's last frame stands for time in which none of the program's code ran. */
static inline bool trf_is_wait(const struct trf_explanation *own, uint32_t node)
{
	uint32_t function = own->tree.nodes.items[node].function;

	return trf_explanation_has_items(own) && function != TRF_FUNCTION_UNKNOWN &&
	       function < TRF_FIRST_FUNCTION;
}

enum trf_status trf_choose_calls(struct trf_explanation *own, struct trf_error *error);

/* What a call spent in one path between two of its events. */
struct trf_stay {
	const struct trf_thread *thread;
	uint32_t node;
	uint32_t next_node; /* Where it went from there. */
	uint64_t id, end_id, ticks, end_ticks;
};

/* Returns false to stop, with a status in its own context. */
typedef bool trf_stay_visitor(void *context, const struct trf_stay *stay);

/* Goes through one side's call. With no @p visit, it adds the call to the tree and the costs. */
enum trf_status trf_follow_call(struct trf_explanation *own, unsigned side, trf_stay_visitor *visit,
				void *context, struct trf_error *error);

/* Lists the paths and the waits. False if memory ran out. */
bool trf_list_parts(struct trf_explanation *own);
enum trf_status trf_find_parting(struct trf_explanation *own, struct trf_error *error);

#endif

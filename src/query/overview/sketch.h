/*
 * A sketch holds every call of some ranges in bounded memory: the long ones singly, and the short
 * ones summed in a grid. Its ticks count from the start of the trace.
 */
#ifndef TRF_QUERY_OVERVIEW_SKETCH_H
#define TRF_QUERY_OVERVIEW_SKETCH_H

#include "query/calls/calls_pass.h"
#include "query/overview/grid.h"
#include "query/overview/presence.h"

enum { TRF_UNSEEN_ENTRY = 1, TRF_UNSEEN_EXIT = 2 };

struct trf_long_call {
	uint64_t start, ticks, id, end_id;
	uint64_t argument; /* The first that a log gives. */
	uint32_t function : 29, unseen : 2, has_argument : 1;
	uint32_t depth, track;
	uint32_t thread, end_thread; /* Whose ids the two are. */
};

typedef TRF_VECTOR(struct trf_long_call) trf_long_calls;

struct trf_sketched_gap {
	uint64_t ticks, id;
	uint8_t code;
};

/* A thread's own calls, or a strand's. */
struct trf_track {
	uint32_t number; /* As in struct trf_calls. */
	uint32_t strand;
	const struct trf_thread *thread; /* The first that ran it. */
	uint64_t calls, first, last;
	uint32_t depths;
	TRF_VECTOR(struct trf_sketched_gap) gaps;

	/* Some entries' ids, with their ticks as values, where no index has the times. */
	trf_stamps landmarks;
};

struct trf_sketch_plan {
	struct trf_trace *trace;
	const trf_ranges *ranges;
	struct trf_calls_options options;
	struct trf_calls_clock clock;
	bool ignores_strands;

	/* The threshold and the shift start here, and rise only to keep within the limits. */
	uint64_t threshold;
	unsigned shift;
	size_t most_calls, most_cells; /* 0 is no limit. */

	bool keeps_unseen; /* A call with an unseen end counts as long. */
	bool has_function; /* Calls of all others are left out. */
	uint32_t function;
	struct trf_presence *presence;	    /* May be NULL. */
	const struct trf_calls_pass *rider; /* Or NULL. Another pass, fed by the same walk. */
};

/* No part of it depends on the number of cores, but for the order of the calls. */
struct trf_sketch {
	uint64_t threshold; /* Shorter calls are in the grid. It is a cell's width at most. */
	trf_long_calls calls;
	struct trf_grid grid;		     /* Tidy. */
	TRF_VECTOR(struct trf_track) tracks; /* Thread by thread, each followed by its strands. */
};

/* Release @p sketch with trf_sketch_free(), whether this fails or not. */
enum trf_status trf_sketch_draw(const struct trf_sketch_plan *plan, struct trf_sketch *sketch,
				struct trf_error *error);
void trf_sketch_free(struct trf_sketch *sketch);

static inline void trf_grid_add_long_call(struct trf_grid *grid, const struct trf_long_call *call)
{
	trf_grid_add_call(grid, &(struct trf_short_call){call->start, call->ticks, call->id,
							 call->function, call->depth, call->track});
}

#endif

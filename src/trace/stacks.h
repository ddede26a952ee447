/*
 * A thread's stack, as a debugger would show it, followed through the pieces of its digests. All
 * the rules for unusual control flow are here: signals, longjmp, exceptions, coroutines and gaps.
 */
#ifndef TRF_TRACE_STACKS_H
#define TRF_TRACE_STACKS_H

#include "trace/digest.h"
#include "trace/doubt.h"

struct trf_parked {
	uint32_t frame, next;
	uint64_t count;
};

struct trf_stacks {
	const struct trf_graph *graph;
	bool timed;
	bool is_muted; /* The stack is followed, but costs are not counted. */
	struct trf_frames frames;
	TRF_VECTOR(uint64_t) costs; /* By path node; may be shorter than the nodes. */

	uint32_t top; /* The root before any code has run. */
	bool is_lost;
	bool lost_only_calls;	  /* So the stack is still there, under any number of frames. */
	uint32_t recursion_label; /* The latest that stands for such frames. */
	uint32_t execs;
	uint32_t expected; /* Where the code should go on, while it is stopped. */
	uint64_t stopped_at;
	struct trf_doubt doubt;

	/* Stacks that were switched away from, in lists by the run that they will return to. */
	TRF_VECTOR(struct trf_parked) parked;
	struct trf_map parked_at;
	uint32_t spare_parked;
	struct trf_map coroutine_floors; /* By entry function. */
	struct trf_map jump_points;	 /* The stacks in which setjmp was called. */
	TRF_VECTOR(uint32_t) grafted;	 /* The path of each node of the piece at hand. */
};

struct trf_digest_place {
	size_t piece, node, frame;
};

/* Each returns false if memory ran out. */
bool trf_stacks_init(struct trf_stacks *stacks, const struct trf_graph *graph, bool timed);

/* Joins the next piece, and moves @p at past it. */
bool trf_stacks_join(struct trf_stacks *stacks, const struct trf_digest *digest,
		     struct trf_digest_place *at);

/* Comes before a turn's pieces. */
bool trf_stacks_begin_turn(struct trf_stacks *stacks, uint32_t execs, bool follows_gap);

/* The stack ends: at an exec, and at the end of the thread. */
bool trf_stacks_end(struct trf_stacks *stacks);
void trf_stacks_free(struct trf_stacks *stacks);

#endif

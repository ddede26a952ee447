/*
 * Each thread's stack, as a debugger would show it, followed through the pieces of its digests.
 *
 * A strand is the history of one stack: a thread's own, a coroutine's or a goroutine's. It runs in
 * stints, from one switch of stacks to the next, and each stint may be on another thread.
 */
#ifndef TRF_STACK_JOIN_STACKS_H
#define TRF_STACK_JOIN_STACKS_H

#include "recording/trace.h"
#include "stack/charges.h"
#include "stack/join/parking.h"

enum trf_stint_kind {
	TRF_STINT_OPENS,     /* Its thread's first. */
	TRF_STINT_BEGINS,    /* A new coroutine's first. */
	TRF_STINT_RESUMES,   /* Of a stack that was left in mid-call. */
	TRF_STINT_SCHEDULES, /* On a scheduler's stack, which is given up at the next switch. */
};

struct trf_stint {
	uint32_t thread;
	uint32_t previous, next; /* In its strand; 0 if there is none, or if it is not known. */
	enum trf_stint_kind kind;
	uint32_t strand, first_thread; /* Set by the history. */
};

static inline uint32_t trf_first_stint(const struct trf_thread *thread)
{
	return thread->number + 1;
}

struct trf_stacks {
	struct trf_all_stacks *all;
	struct trf_frames *frames;
	struct trf_charges *charges; /* May be NULL. */
	uint32_t thread, process, execs;

	uint32_t top; /* The root before any code has run. */
	uint32_t top_before_ending;
	bool is_lost;
	bool lost_only_calls;	  /* The old stack is still there, under any number of frames. */
	uint32_t recursion_label; /* The latest that stands for such frames. */
	uint32_t expected;	  /* Where the code should go on, while it is stopped. */
	uint32_t stopped_in;	  /* The stack that the pause is charged to. */
	uint64_t stopped_at;
	struct trf_doubt doubt;
	uint32_t thrower;    /* The stack that has just looked for the handler of an exception. */
	uint32_t jump_point; /* Where the latest setjmp returned to. */

	uint32_t stint;
	bool is_coroutine;

	/* Whether another thread may have made a switch that is not joined yet. */
	bool may_be_out_of_order; /* Before the ending at hand. */
	bool was_out_of_order;	  /* Before the stint's resumption. */

	/* What was left for the scheduler whose stack this is: numbers in the parking, or 0. */
	struct {
		uint32_t parked, placed, stint;
	} scheduled;

	bool has_hints;	 /* If so, a transfer with no hint is never a longjmp or a switch. */
	trf_slots slots; /* Of the frames that hints have listed, outermost first. */
	uint64_t goroutine;

	bool is_waiting;	 /* At a resumption, for the other threads to catch up. */
	uint64_t waits_from_tsc; /* The earliest that the resumption may have been. */
	uint64_t patience;	 /* How many ticks past its time the others must come. */

	const struct trf_piece *ahead; /* Those that follow the ending at hand, in its batch. */
	size_t ahead_count;
};

struct trf_process_stacks {
	TRF_VECTOR(uint32_t) threads;
	uint32_t switchers; /* How many of them have switched stacks so far. */

	/* The trace has all of its run, so each stack is left before it is resumed. */
	bool is_whole;
	bool is_disordered; /* Its threads' clocks have been seen to disagree. */
};

struct trf_all_stacks {
	const struct trf_graph *graph;
	struct trf_frames frames;
	struct trf_parking parking;
	struct trf_map coroutine_floors;     /* By entry function. */
	TRF_VECTOR(struct trf_stint) stints; /* From 1. A strand's have rising numbers. */
	TRF_VECTOR(struct trf_process_stacks) processes;
	struct trf_stacks *threads;
	size_t thread_count;
	bool has_losses; /* The recording says that a part of the run is missing. */
};

/* Those that return bool return false if memory ran out. @p all must not move. */
bool trf_all_stacks_init(struct trf_all_stacks *all, const struct trf_trace *trace,
			 const struct trf_graph *graph);

/* After the last batch. */
bool trf_all_stacks_end(struct trf_all_stacks *all);
void trf_all_stacks_free(struct trf_all_stacks *all);

/* Comes before a batch's pieces. */
bool trf_stacks_begin_batch(struct trf_stacks *stacks, uint32_t execs, bool follows_gap);

struct trf_digest_place {
	size_t piece, node, frame, hint;
};

/*
 * Joins the next piece, and moves @p at past it. A piece may end by resuming a stack that another
 * thread has left. Then @p *waits_until is set to a TSC and @p at stays: call again once all other
 * threads have been joined up to that time.
 */
bool trf_stacks_join(struct trf_stacks *stacks, const struct trf_hints *hints,
		     const struct trf_digest *digest, struct trf_digest_place *at,
		     uint64_t *waits_until);

#endif

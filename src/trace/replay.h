/*
 * Goes through a thread's transfers again, with its whole stack at hand. Plain transfers are
 * followed; for the others, the history has the outcome.
 */
#ifndef TRF_TRACE_REPLAY_H
#define TRF_TRACE_REPLAY_H

#include "pt/walker.h"
#include "trace/history.h"

struct trf_open_call {
	uint32_t scope, function;
	uint32_t link;
	uint32_t frame; /* The history's frame for the stack up to here, or 0 if that is not known.
			 */
	bool is_handler;
};

typedef TRF_VECTOR(struct trf_open_call) trf_open_calls;

/* What the last step did. */
struct trf_replay_step {
	enum { TRF_REPLAY_END, TRF_REPLAY_ITEM, TRF_REPLAY_MOVE } kind;
	uint64_t id, tsc;
	unsigned bus_ratio;
	struct trf_item item;

	/* The stack is as it was up to kept frames, apart from which inlined copy the last one is
	 * in. */
	size_t kept;
	bool is_seen; /* An instruction made the move, rather than a gap or a switch of stacks. */
};

/* Starts zeroed. */
struct trf_replay {
	const struct trf_thread *thread;
	const struct trf_thread_history *history;
	bool timed;
	trf_open_calls stack, found;

	size_t portion;
	uint64_t limit; /* Nothing is needed from this id on. */
	bool is_loaded;
	size_t transfer, end_transfer, mark, end_mark, outcome, reading;
	uint64_t marked_items;		   /* In the segment, before the next mark. */
	TRF_VECTOR(uint64_t) instructions; /* For each transfer, when its cost has become a time. */

	struct trf_walker walker;
	struct trf_walk walk;
	struct trf_target_cache cache;
};

/* Both return false if memory ran out. This one stands at the start of the portion of @p id. */
bool trf_replay_start(struct trf_replay *replay, const struct trf_thread *thread,
		      const struct trf_history *history, bool timed, uint64_t id, uint64_t limit);

/* Takes the next item or transfer, unless its id is past @p up_to, which gives TRF_REPLAY_END. */
bool trf_replay_next(struct trf_replay *replay, uint64_t up_to, struct trf_replay_step *step);

/* After TRF_REPLAY_END: the time at which item @p id begins, if the segment at hand says; else 0.
 */
uint64_t trf_replay_time(const struct trf_replay *replay, uint64_t id);
void trf_replay_free(struct trf_replay *replay);

#endif

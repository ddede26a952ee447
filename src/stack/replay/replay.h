/*
 * Goes through a thread's transfers again, with its whole stack at hand. Plain transfers are
 * followed; for the others, the history has the outcome.
 */
#ifndef TRF_STACK_REPLAY_REPLAY_H
#define TRF_STACK_REPLAY_REPLAY_H

#include "source/pt/walk/convoy.h"
#include "stack/plain.h"
#include "stack/replay/history.h"
#include "stack/sifter.h"

struct trf_open_call {
	uint32_t scope, function;
	uint32_t link;

	/* The history's frame for the stack up to here, or 0 if that is not known. */
	uint32_t frame;

	bool is_handler;
};

typedef TRF_VECTOR(struct trf_open_call) trf_open_calls;

/* What the last step did. */
struct trf_replay_step {
	enum { TRF_REPLAY_END, TRF_REPLAY_ITEM, TRF_REPLAY_MOVE } kind;
	uint64_t id, tsc;
	unsigned bus_ratio;
	struct trf_item item;

	/*
	 * So many of the outermost frames are unchanged, though the last of them may now be in
	 * another inlined copy.
	 */
	size_t kept;
	enum trf_move move;
	bool is_seen; /* An instruction made the move, rather than a gap or a switch of stacks. */
	bool follows_call; /* The move is unseen, but for the innermost call, which has just been
			      made. */
	uint64_t sifted_ticks; /* In a residue: of the callees that came before the move. */
	uint32_t left_stint;   /* The stint that a switch of stacks has ended, or 0. */
};

/* A thread that moves among CPUs may come back to their spans, so the last walk of each is held. */
enum { TRF_HELD_WALKS = 16 };

/* Starts zeroed. */
struct trf_recent_spans {
	struct trf_pt_span last[TRF_HELD_WALKS];
};

/* Whether a replay that has come this way must walk anew for @p chunk. If so, that is @p *span. */
bool trf_recent_spans_add(struct trf_recent_spans *recent, const struct trf_history *history,
			  const struct trf_chunk *chunk, struct trf_pt_span *span);

struct trf_held_walk {
	struct trf_pt_span span;
	struct trf_timed_walk timed;
};

/* Starts zeroed. */
struct trf_replay {
	const struct trf_thread *thread;
	const struct trf_history *whole_history;
	const struct trf_thread_history *history;
	bool timed;
	uint32_t stint;
	trf_open_calls stack, found;

	size_t chunk, end_chunk;
	bool is_loaded;
	size_t skipped_transfers; /* Of the segment, before the span. The history counts them too.
				   */
	size_t transfer, end_transfer, mark, end_mark, outcome, reading;
	uint64_t marked_items; /* In the segment, before the next mark. */

	const struct trf_walk *walk; /* Of the span at hand, or NULL. */
	const uint64_t *instructions, *sifted_ticks;
	struct trf_held_walk held[TRF_HELD_WALKS];

	size_t chunk_ahead; /* The convoy has been given the spans of the chunks before it. */
	struct trf_recent_spans ahead;
	struct trf_convoy convoy;
};

/*
 * Those that return bool return false if memory ran out. This one stands at the start of the
 * chunk that holds the item before the range, or of its first if it resumes.
 */
bool trf_replay_start(struct trf_replay *replay, struct trf_range range,
		      const struct trf_history *history, bool timed);

/*
 * Takes the next step that comes before item @p up_to, or gives TRF_REPLAY_END. A transfer has the
 * id of the item that it leads to, so those with that id are taken.
 */
bool trf_replay_next(struct trf_replay *replay, uint64_t up_to, struct trf_replay_step *step);

/* Passes over the plain transfers that come next, which the caller must follow. A residue has none.
 */
struct trf_transfer_row trf_replay_plain(struct trf_replay *replay, uint64_t up_to);

/* Returns how many frames are kept, as in a step. The stack has room for each plain transfer. */
static inline size_t trf_replay_follow(trf_open_calls *stack, const struct trf_owner *owners,
				       const struct trf_transfer *transfer)
{
	const struct trf_owner *owner = &owners[transfer->target];
	const struct trf_plain_rule *rule = trf_plain_rule(transfer->how);

	/* The stack is empty only if the file has changed since its history was made. */
	if (rule->is_never_plain || stack->count < 1U + (rule->depth < 0))
		return stack->count;

	struct trf_open_call *top = TRF_PLAIN_FOLLOW(TRF_LAST(stack), transfer->how);
	if (rule->depth > 0) {
		*top = (struct trf_open_call){owner->scope, owner->function, top->link, 0, false};
		return stack->count++;
	}
	stack->count += rule->depth;

	size_t kept = stack->count - (top->function != owner->function);
	if (top->scope != owner->scope)
		*top = (struct trf_open_call){owner->scope, owner->function, top->link, 0,
					      top->is_handler};
	return kept;
}

/* After TRF_REPLAY_END: when the item before @p id was complete, or 0 if that is not known. */
uint64_t trf_replay_time(const struct trf_replay *replay, uint64_t id);
void trf_replay_free(struct trf_replay *replay);

#endif

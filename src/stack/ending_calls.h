/*
 * Counts the calls that the endings of one thread's pieces make; the digest counts the plain ones.
 * An ending makes a call where a replay (stack/replay/replay.h) would show an entry that was seen.
 * That depends on callers that may be learnt later, so it is decided at the end.
 */
#ifndef TRF_STACK_ENDING_CALLS_H
#define TRF_STACK_ENDING_CALLS_H

#include "stack/join/stacks.h"

/* Starts zeroed. */
struct trf_ending_calls {
	TRF_VECTOR(struct trf_stack_change) changes;
	struct trf_map index;
	uint32_t top, stint; /* After the last ending. */
};

/* Both return false if memory ran out. @p piece has just been joined; @p hint may be NULL. */
bool trf_ending_calls_note(struct trf_ending_calls *calls, const struct trf_stacks *stacks,
			   const struct trf_piece *piece, const struct trf_hint *hint);

/* Adds to the second costs, once the frames no longer change. */
bool trf_ending_calls_charge(const struct trf_ending_calls *calls, const struct trf_frames *frames,
			     const uint32_t *depths, struct trf_charges *charges);
void trf_ending_calls_free(struct trf_ending_calls *calls);

#endif

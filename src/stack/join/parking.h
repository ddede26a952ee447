/*
 * The stacks that were switched away from, until some thread resumes them. A CPU's trace shows only
 * the address at which a stack goes on, so stacks that are alike cannot be told apart there. Hints
 * also give the stack pointer.
 */
#ifndef TRF_STACK_JOIN_PARKING_H
#define TRF_STACK_JOIN_PARKING_H

#include "flow/hint.h"
#include "stack/join/doubt.h"

enum { TRF_ANY_THREAD = UINT32_MAX };

/*
 * All parked stacks that have the same frames. A thread's own stays with it, but any thread may
 * resume a coroutine.
 */
struct trf_parked {
	uint32_t frame, thread;
	uint32_t next;	 /* In the list of those that return to one place. */
	uint32_t stints; /* Their stints, XORed: when one is left, this is its stint. */
	int64_t count;	 /* Negative if a resumption was seen before what it resumed. */
	bool is_listed;
	bool is_mixed; /* One of them has been resumed, but which is not known. */
};

/* One stack, whose place in memory is known. */
struct trf_placed {
	uint32_t parked; /* 0 while this is spare. */
	uint32_t stint;
	uint64_t goroutine;
	trf_slots slots; /* Of its innermost frames, as in a hint. */
};

/* Starts zeroed. Numbers of both kinds count from 1. Running out of memory fails the frames. */
struct trf_parking {
	TRF_VECTOR(struct trf_parked) parked;
	struct trf_map by_frame, by_link;

	TRF_VECTOR(struct trf_placed) placed;
	TRF_VECTOR(uint32_t) spare;
	struct trf_map by_slot, by_goroutine;
};

/* The thread that parks a stack or looks for one, and where it does so. */
struct trf_parker {
	struct trf_parking *parking;
	struct trf_frames *frames;
	uint64_t process; /* A hash that no other process shares, nor the same after an exec. */
	uint32_t thread;
};

static inline struct trf_parked *trf_parked(struct trf_parker parker, uint32_t number)
{
	return &parker.parking->parked.items[number - 1];
}

static inline struct trf_placed *trf_placed(struct trf_parker parker, uint32_t number)
{
	return &parker.parking->placed.items[number - 1];
}

/* Returns the stack's number among the parked, or 0 if it has nowhere to return to. */
uint32_t trf_park(struct trf_parker parker, uint32_t frame, uint32_t stint);

/*
 * The callers of the stacks that return to @p run, each with its number among the parked. If
 * threads may have been joined @p out_of_order, coroutines that have been resumed count too, since
 * another thread may have parked them again.
 */
void trf_parking_find(struct trf_parker parker, uint32_t run, bool out_of_order,
		      struct trf_suspects *found);

/* Takes one of the stacks away: that of @p stint, or if that is 0, any. Returns its stint, or 0. */
uint32_t trf_unpark(struct trf_parker parker, uint32_t number, uint32_t stint);

/* Takes over @p slots, and leaves them empty. @p goroutine is 0 if unknown. Returns its number. */
uint32_t trf_place(struct trf_parker parker, uint32_t parked, uint32_t stint, trf_slots *slots,
		   uint64_t goroutine);

/* The stacks that @p sp may be in, one for each @p attempt from 0. False after the last. */
bool trf_placed_near(struct trf_parker parker, uint64_t sp, unsigned attempt, uint32_t *placed);

/* The stack that a goroutine last left, or 0. */
uint32_t trf_placed_goroutine(struct trf_parker parker, uint64_t goroutine);

/* Hands over its slots in place of @p slots, and forgets it. It stays among the parked. */
void trf_unplace(struct trf_parker parker, uint32_t number, trf_slots *slots);

void trf_parking_free(struct trf_parking *parking);

#endif

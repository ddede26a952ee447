/* A transfer is control going from one function to another. Its move says how. */
#ifndef TRF_FLOW_TRANSFER_H
#define TRF_FLOW_TRANSFER_H

#include <stdbool.h>
#include <stdint.h>

/* A transfer's link is the run that a call returns to. Other uses of it are noted here. */
enum trf_move {
	TRF_MOVE_ON,	     /* Control stays in its function, so this is no transfer. */
	TRF_MOVE_JUMP,	     /* Directly into another function. */
	TRF_MOVE_THUNK_CALL, /* A call to the CPU, but a jump to the program. */
	TRF_MOVE_CALL,
	TRF_MOVE_INDIRECT_JUMP,
	TRF_MOVE_INDIRECT_CALL,
	TRF_MOVE_COMPRESSED_RETURN, /* The trace says only that it went back to its call. */
	TRF_MOVE_RETURN,
	TRF_MOVE_INNER_RETURN, /* From a call that a walker passed through without logging it. */
	TRF_MOVE_THUNK_JUMP,   /* A return to the CPU, but a jump to the program. */
	TRF_MOVE_FAR_CALL,
	TRF_MOVE_FAR_RETURN,
	TRF_BRANCH_MOVES,

	/* No branch instruction makes the rest. */
	TRF_MOVE_INTERRUPT = TRF_BRANCH_MOVES, /* The link is the run that it interrupted. */
	TRF_MOVE_STOP,	/* Tracing stops. The target is where the code should go on, if known. */
	TRF_MOVE_START, /* Tracing starts. A link of TRF_RUN_NOWHERE says that it has hints. */
	TRF_MOVE_GAP,	/* A link of TRF_RUN_NOWHERE says that nothing but calls is missing. */
	TRF_MOVES,

	/*
	 * The transfer has a hint (flow/hint.h), which holds its real move. A walker that logs
	 * transfers passes through no call, so the number of the inner return is free.
	 */
	TRF_MOVE_HINTED = TRF_MOVE_INNER_RETURN,
};

_Static_assert(TRF_MOVES <= 16, "a move has four bits");

/* What a move does to the depth of the program's stack. A macro, so that tables can use it. */
#define TRF_MOVE_DEPTH(move)                                                                       \
	(((move) == TRF_MOVE_CALL || (move) == TRF_MOVE_INDIRECT_CALL ||                           \
	  (move) == TRF_MOVE_FAR_CALL) -                                                           \
	 ((move) == TRF_MOVE_COMPRESSED_RETURN || (move) == TRF_MOVE_RETURN ||                     \
	  (move) == TRF_MOVE_FAR_RETURN))

struct trf_transfer {
	uint64_t cost;	 /* Instructions so far in the segment, until it is turned into time. */
	uint32_t target; /* A run. */
	uint32_t how;	 /* The move and the link. Bits 0 to 2, and 7, are the walker's to use. */
};

static inline uint32_t trf_how(enum trf_move move, uint32_t link)
{
	return move << 3 | link << 8;
}

static inline enum trf_move trf_how_move(uint32_t how)
{
	return how >> 3 & 15;
}

static inline uint32_t trf_how_link(uint32_t how)
{
	return how >> 8;
}

/* What follows was left out on purpose. Such a gap has a target, which others do not. */
static inline bool trf_is_omission(struct trf_transfer transfer)
{
	return trf_how_move(transfer.how) == TRF_MOVE_GAP && transfer.target;
}

#endif

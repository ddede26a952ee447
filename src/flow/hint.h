/* What the recorder says of a transfer's effect on the stack, once read. */
#ifndef TRF_FLOW_HINT_H
#define TRF_FLOW_HINT_H

#include "base/vector.h"
#include "flow/hint_format.h"

struct trf_hint {
	uint32_t transfer; /* Its index in the walk. Its own move is now TRF_MOVE_HINTED. */
	uint8_t move;	   /* The enum trf_move that the transfer had. */
	uint8_t kind;	   /* enum trf_hint_kind */
	bool pushes, is_cut;
	bool lists_callers; /* Its slots are callers: see struct trf_caller. */
	uint32_t count;
	size_t first_slot;
	uint64_t ended, sp, r14;
	uint64_t earliest_tsc, tsc; /* Bounds on when it happened. */
};

/* A listed caller. Its slot is read as in the packets, and the walker then turns it into this. */
struct trf_caller {
	uint32_t run;	    /* Somewhere in the instruction that it waits at. */
	uint32_t link : 31; /* The run at which it goes on. */
	uint32_t was_interrupted : 1;
};

union trf_caller_slot {
	uint64_t slot;
	struct trf_caller caller;
};

typedef TRF_VECTOR(uint64_t) trf_slots;

struct trf_hints {
	TRF_VECTOR(struct trf_hint) all;
	trf_slots slots;
};

/* The address that a hint is bound to, or 0. */
uint64_t trf_hint_address(const uint8_t *bytes, size_t size);

/* Both append, and return false if memory ran out. A hint that is malformed is left out. */
bool trf_hints_read(struct trf_hints *hints, const uint8_t *bytes, size_t size);
bool trf_hints_copy(struct trf_hints *to, const struct trf_hints *from,
		    const struct trf_hint *hint);

void trf_hints_free(struct trf_hints *hints);

#endif

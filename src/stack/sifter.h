/*
 * Most calls are entered and left by plain transfers (stack/plain.h), with no event in between. A
 * sifter takes such whole calls out of a row of transfers, with no branch that depends on the
 * trace. The few entries and exits that are left do the same to the stack as all of them did.
 */
#ifndef TRF_STACK_SIFTER_H
#define TRF_STACK_SIFTER_H

#include "flow/function.h"
#include "flow/transfer.h"

enum { TRF_MOST_SIFTED = 1024 };

struct trf_whole_call {
	uint64_t id, start_ticks, ticks, callee_ticks;
	uint32_t function, caller;
	uint64_t end_id;
	uint32_t depth;
};

/* Transfers in a row with no event among them. */
struct trf_transfer_row {
	const struct trf_transfer *transfers;
	const uint64_t *instructions; /* For each, if its cost is a time; else NULL. */
	size_t count;
	uint64_t first_id; /* What a count of instructions is added to. */
	uint64_t end_tsc;  /* No time may be later. */
};

static inline uint64_t trf_row_instructions(const struct trf_transfer_row *row, size_t index)
{
	return row->instructions ? row->instructions[index] : row->transfers[index].cost;
}

static inline void trf_row_advance(struct trf_transfer_row *row, size_t count)
{
	row->transfers += count;
	row->count -= count;
	if (row->instructions)
		row->instructions += count;
}

/* A call's entry, by a call with that link to that run, or else the exit of the innermost. */
struct trf_left_edge {
	uint64_t id, ticks;
	uint64_t sifted_ticks; /* Of the top frame's sifted callees, since the edge before. */
	uint32_t run, how;     /* How is TRF_MOVE_ON for an exit. */
};

/* A whole call: the numbers of its two transfers, and its level above the top frame. */
struct trf_call_pair {
	uint16_t entry, exit;
	uint32_t level;
};

struct trf_sifter {
	/* The caller sets these. Without times, ticks are ids. */
	const struct trf_owner *owners;
	uint32_t function; /* Of the top frame. */
	uint32_t depth;	   /* Of its callees. */
	uint64_t ticks;	   /* No time is earlier. It is moved on. */

	bool is_plain;	    /* The history has shown all calls and returns in the row to be so. */
	bool names_callers; /* If not, a whole call's caller is not set. */

	/* Only for trf_sift_short(): a call is sifted if it is shorter, or this deep. */
	uint64_t below_ticks;
	uint32_t from_depth;

	size_t sifted_count, left_count;
	uint64_t sifted_ticks; /* As in an edge, since the last of them. */
	struct trf_whole_call whole[TRF_MOST_SIFTED];
	struct trf_left_edge left[2 * TRF_MOST_SIFTED];

	/* Transfers are numbered from 1, and 0 stands for the entry of the top frame. */
	uint32_t functions[TRF_MOST_SIFTED + 1]; /* By transfer: that of its target. */
	uint32_t levels, hows[TRF_MOST_SIFTED + 2], frames[TRF_MOST_SIFTED + 3];
	struct trf_transfer bounded[TRF_MOST_SIFTED];
	struct trf_call_pair pairs[TRF_MOST_SIFTED + 1];
	uint64_t callee_ticks[TRF_MOST_SIFTED + 2];
};

/*
 * Both take the row's first transfers, and return how many. They stop before one that is not plain,
 * that ends the top frame that they began in, or that enters a function with a role for the join.
 *
 * The first sifts all whole calls, and lists them. The second only counts those that it sifts.
 */
size_t trf_sift_all(struct trf_sifter *sifter, const struct trf_transfer_row *row);
size_t trf_sift_short(struct trf_sifter *sifter, const struct trf_transfer_row *row);

#endif

/* What an account has counted of each function: on one core, on one thread, or in all. */
#ifndef TRF_QUERY_CALLS_LEDGER_H
#define TRF_QUERY_CALLS_LEDGER_H

#include "profile/durations.h"
#include "query/calls/account.h"
#include "query/values.h"

struct trf_function_tally {
	struct trf_durations durations;
	uint64_t self;
	uint32_t number; /* The stream's. */
	uint32_t on_stack;
	bool is_chosen, has_recursed;
	struct trf_bars bars;

	/* Only in the account. The strings are copies. */
	struct trf_function_info function;
	uint64_t count;
	unsigned __int128 sum;
};

/* A call with values has an event inside, and so is never sifted. */
struct trf_slow_call {
	struct trf_timed_call timed;
	struct trf_values_place entry, exit;
};

struct trf_ledger {
	TRF_VECTOR(struct trf_function_tally) all;
	TRF_VECTOR(uint32_t) index; /* By the stream's number: 1 + the place in all, or 0. */

	/* At least the slowest, each with the stream's number for a row until the end. */
	TRF_VECTOR(struct trf_slow_call) slowest;
	uint64_t incomplete_calls, calls_over_gaps, suspensions;
};

/* 1 + the place of that function's tally, which is added if new; or 0 if memory ran out. */
uint32_t trf_ledger_add(struct trf_ledger *ledger, uint32_t number);

/* Sorts the slowest, and leaves @p count of them. */
void trf_ledger_keep_slowest(struct trf_ledger *ledger, size_t count);

/* Both return false if memory ran out. The first empties the durations of @p ledger. */
bool trf_ledger_join(struct trf_ledger *sums, struct trf_ledger *ledger, struct trf_calls *calls,
		     size_t slowest);

/* A stream numbers each inlined copy of a function apart. This leaves one tally for them all. */
bool trf_ledger_merge_copies(struct trf_ledger *ledger);
void trf_ledger_free(struct trf_ledger *ledger);

#endif

/* The exact number of times that each instruction of a PT trace ran, and each branch was taken. */
#ifndef TRF_INDEX_COUNTS_H
#define TRF_INDEX_COUNTS_H

#include "index/pass.h"

struct trf_address_count {
	struct trf_module *module; /* It has its file. */
	uint64_t vaddr;
	uint64_t count;
	uint64_t taken; /* Of a conditional branch. */
	uint64_t falls; /* How often control went straight on to the next instruction. */
	uint8_t size;
};

typedef TRF_VECTOR(struct trf_address_count) trf_address_counts;

/* Sorts by the module's path and then by vaddr, and makes one entry of those for the same
 * instruction. */
void trf_address_counts_sum_up(trf_address_counts *counts);

struct trf_code_place {
	struct trf_module *module; /* NULL if no code is known there. */
	uint64_t vaddr;
};

struct trf_branch_count {
	struct trf_code_place from, to;
	uint64_t count;
	bool is_return;
};

typedef TRF_VECTOR(struct trf_branch_count) trf_branch_counts;

/*
 * Fills empty vectors from one pass; the caller frees their items. @p ranges, one for each thread,
 * stand for the filter's threads and range; without them, the filter's threads are taken whole.
 *
 * The counts are sorted as above. @p branches may be NULL. It gets the taken branches, in no order
 * and perhaps with several entries for one. System calls, interrupts and the returns from them are
 * no branches.
 */
enum trf_status trf_count_instructions(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       const trf_ranges *ranges, trf_address_counts *counts,
				       trf_branch_counts *branches, struct trf_error *error);

/*
 * Runs the pass of @p sink, which has no ranges, and counts on its way. The counts are in no order,
 * and an instruction may have several.
 */
enum trf_status trf_count_during_pass(struct trf_trace *trace, struct trf_sink sink,
				      const struct trf_filter *filter, trf_address_counts *counts,
				      struct trf_error *error);

/*
 * With no pass, after one by function over the whole trace: the start of each known run of code
 * that has a symbol, whether it ran or not, with a count of 1. False if memory ran out.
 */
bool trf_list_run_starts(struct trf_trace *trace, trf_address_costs *costs);

#endif

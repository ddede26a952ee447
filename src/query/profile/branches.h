/* One binary's taken branches and straight code, with exact counts: what an optimiser wants. */
#ifndef TRF_QUERY_PROFILE_BRANCHES_H
#define TRF_QUERY_PROFILE_BRANCHES_H

#include "recording/trace.h"

/* Stands for any address that is not in the binary. */
#define TRF_VADDR_OUTSIDE UINT64_MAX

struct trf_taken_branch {
	uint64_t from_vaddr, to_vaddr;
	uint64_t count;
};

/* Instructions in a row that ran equally often, each time with no taken branch before the last. */
struct trf_straight_range {
	uint64_t first_vaddr, last_vaddr; /* Of its first and its last instruction. */
	uint64_t end_vaddr;
	uint64_t count;
	uint64_t returns; /* How many of those times a return led to it. */
	uint64_t falls;	  /* How often it went straight on into a range at its end. */
};

struct trf_branch_profile {
	const struct trf_module *module;
	TRF_VECTOR(struct trf_taken_branch) branches; /* By source and then by target. */
	TRF_VECTOR(struct trf_straight_range) ranges; /* By address. */
};

/*
 * Fills a zeroed profile, which is to be freed even on failure. A NULL @p image is the program, as
 * opposed to a library, that ran the most instructions. It costs a pass over the trace.
 */
enum trf_status trf_trace_branch_profile(struct trf_trace *trace,
					 const struct trf_profile_options *options,
					 const char *image, struct trf_branch_profile *profile,
					 struct trf_error *error);
void trf_branch_profile_free(struct trf_branch_profile *profile);

#endif

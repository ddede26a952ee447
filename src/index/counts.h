/* The exact number of times that each instruction of a PT trace ran. */
#ifndef TRF_INDEX_COUNTS_H
#define TRF_INDEX_COUNTS_H

#include "recording/trace.h"

struct trf_address_count {
	struct trf_module *module; /* It has its file. */
	uint64_t vaddr;
	uint64_t count;
	uint64_t taken; /* Of a conditional branch. */
};

typedef TRF_VECTOR(struct trf_address_count) trf_address_counts;

/*
 * Fills an empty vector, sorted by the module's path and then by vaddr; the caller frees its items.
 * The filter's range is not applied. It costs a pass over the trace.
 */
enum trf_status trf_trace_address_counts(struct trf_trace *trace,
					 const struct trf_profile_options *options,
					 trf_address_counts *counts, struct trf_error *error);

#endif

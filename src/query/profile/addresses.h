/* Costs by instruction, from whichever input has them. */
#ifndef TRF_QUERY_PROFILE_ADDRESSES_H
#define TRF_QUERY_PROFILE_ADDRESSES_H

#include "index/counts.h"

/* trf_count_instructions() of the part of a trace of items that the options choose. */
enum trf_status trf_trace_address_counts(struct trf_trace *trace,
					 const struct trf_profile_options *options,
					 trf_address_counts *counts, trf_branch_counts *branches,
					 struct trf_error *error);

/* Appends @p counts to @p costs. False if memory ran out. */
bool trf_address_costs_add(trf_address_costs *costs, const trf_address_counts *counts);

/*
 * Appends to @p costs, in no order; an address may come several times. It
 * may cost a pass over the trace. TRF_ERROR_UNAVAILABLE if the input or the metric has none.
 */
enum trf_status trf_trace_address_costs(struct trf_trace *trace,
					const struct trf_profile_options *options,
					trf_address_costs *costs, struct trf_error *error);

#endif

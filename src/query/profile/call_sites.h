/* What a function's callees cost, by the instruction that called them. */
#ifndef TRF_QUERY_PROFILE_CALL_SITES_H
#define TRF_QUERY_PROFILE_CALL_SITES_H

#include "recording/trace.h"

/*
 * Appends to @p costs, in no order, an address inside each call. A cost whose call is not known has
 * no module. A stack counts for the function's innermost frame, so these and the function's own
 * costs add up to its inclusive cost. It takes a pass over the trace, in a metric for which
 * trf_trace_address_costs() works. TRF_ERROR_UNAVAILABLE for live input.
 */
enum trf_status trf_trace_call_site_costs(struct trf_trace *trace,
					  const struct trf_profile_options *options,
					  struct trf_frame_name caller, trf_address_costs *costs,
					  struct trf_error *error);

#endif

/* What the pass that makes a profile can gather on its way, to spare its reader further passes. */
#ifndef TRF_QUERY_PROFILE_EXTRAS_H
#define TRF_QUERY_PROFILE_EXTRAS_H

#include "recording/trace.h"

enum trf_extra_metric {
	TRF_NO_EXTRA_METRIC,
	TRF_EXTRA_CALLS, /* Calls that have no caller may be miscounted, so it suits only edges. */
	TRF_ALL_METRICS, /* And the comments, as in trf_profile_all_from_trace(). */
};

/* Set the wishes in a zeroed one. Calls and addresses come only where that pass has them. */
struct trf_profile_extras {
	enum trf_extra_metric metric;
	bool wants_addresses;
	bool wants_history;  /* Of the stacks, which the trace then keeps. */
	bool sums_addresses; /* Each instruction is to come only once, which takes a sort. */

	bool has_addresses;
	trf_address_costs addresses; /* In instructions. The caller frees the items. */
};

enum trf_status trf_profile_with_extras(struct trf_trace *trace,
					const struct trf_profile_options *options,
					struct trf_profile_extras *extras, struct trf_profile **out,
					struct trf_error *error);

#endif

/* The three ways of folding a finer stream into paths. The options have their monitor set. */
#ifndef TRF_QUERY_PROFILE_BUILDERS_H
#define TRF_QUERY_PROFILE_BUILDERS_H

#include "profile/profile.h"
#include "query/profile/extras.h"

/* Instructions or time, of whole threads. It needs items. */
enum trf_status trf_profile_from_transfers(struct trf_trace *trace,
					   const struct trf_profile_options *options,
					   struct trf_profile_extras *extras,
					   struct trf_profile **out, struct trf_error *error);

/* The same for a range, with no extras. */
enum trf_status trf_profile_from_ranges(struct trf_trace *trace,
					const struct trf_profile_options *options,
					struct trf_profile **out, struct trf_error *error);

/* Calls; for a trace with no items, also time. With no metric, the profile has both. */
enum trf_status trf_profile_from_calls(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       struct trf_profile **out, struct trf_error *error);

#endif

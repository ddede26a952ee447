/* The two ways of folding a finer stream into paths. The options have their monitor set. */
#ifndef TRF_QUERY_PROFILE_BUILDERS_H
#define TRF_QUERY_PROFILE_BUILDERS_H

#include "profile/profile.h"
#include "recording/trace.h"

/* The quicker way, for instructions or time. It needs items, and takes no range. */
enum trf_status trf_profile_from_transfers(struct trf_trace *trace,
					   const struct trf_profile_options *options,
					   struct trf_profile **out, struct trf_error *error);

/* With no metric, the profile has time and calls. Instructions need items. */
enum trf_status trf_profile_from_calls(struct trf_trace *trace,
				       const struct trf_profile_options *options,
				       struct trf_profile **out, struct trf_error *error);

#endif

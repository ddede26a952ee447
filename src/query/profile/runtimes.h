/* Advice on generated code that has no names. */
#ifndef TRF_QUERY_PROFILE_RUNTIMES_H
#define TRF_QUERY_PROFILE_RUNTIMES_H

#include "profile/profile.h"

/* Warns if much of @p profile is such code. Takes the trace's lock. False if memory ran out. */
bool trf_advise_on_generated_code(struct trf_trace *trace, struct trf_monitor *monitor,
				  const struct trf_profile *profile);

#endif

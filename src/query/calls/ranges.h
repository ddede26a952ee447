/* A pass over the calls of a PT trace. Threads are cut into ranges, which replay on all cores. */
#ifndef TRF_QUERY_CALLS_RANGES_H
#define TRF_QUERY_CALLS_RANGES_H

#include "query/calls/calls_pass.h"

enum trf_status trf_ranges_run(const struct trf_calls_pass *pass, struct trf_error *error);

#endif

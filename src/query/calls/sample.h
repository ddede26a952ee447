/* A guess at how long a trace's calls are, from a small part of it. */
#ifndef TRF_QUERY_CALLS_SAMPLE_H
#define TRF_QUERY_CALLS_SAMPLE_H

#include "query/calls/calls_pass.h"

/*
 * About the duration that @p count of the pass's calls reach. It is 0 if there are not many more
 * than that, or if the trace has no items to take a part of. Only what chooses the calls is read
 * of @p pass.
 */
enum trf_status trf_guess_threshold(const struct trf_calls_pass *pass, uint64_t count,
				    uint64_t *ticks, struct trf_error *error);

#endif

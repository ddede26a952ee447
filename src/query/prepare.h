/* The work that all queries share, done by the first that needs it: the index and the history. */
#ifndef TRF_QUERY_PREPARE_H
#define TRF_QUERY_PREPARE_H

#include "recording/trace.h"

/* trf_trace_decode() on behalf of a query. @p monitor may be NULL. */
enum trf_status trf_query_decode(struct trf_trace *trace, struct trf_monitor *monitor,
				 struct trf_error *error);

#endif

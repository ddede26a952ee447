/* Events that are put by in one order, to be read in another. Most of a large number go to disk. */
#ifndef TRF_QUERY_CALLS_SPOOL_H
#define TRF_QUERY_CALLS_SPOOL_H

#include "query/calls/events.h"

/* Starts zeroed. */
struct trf_spool {
	trf_call_events newest;
	uint64_t written; /* The older ones, which are in the file. */
	int file;
};

static inline uint64_t trf_spool_count(const struct trf_spool *spool)
{
	return spool->written + spool->newest.count;
}

enum trf_status trf_spool_add(struct trf_spool *spool, const struct trf_call_event *events,
			      size_t count, struct trf_error *error);
enum trf_status trf_spool_read(const struct trf_spool *spool, uint64_t first, size_t count,
			       struct trf_call_event *events, struct trf_error *error);
void trf_spool_free(struct trf_spool *spool);

#endif

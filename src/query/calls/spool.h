/*
 * Events that are put by in one order, to be read in another. They are packed into a few bytes
 * each, and most of a large number go to disk.
 */
#ifndef TRF_QUERY_CALLS_SPOOL_H
#define TRF_QUERY_CALLS_SPOOL_H

#include "query/calls/events.h"

/* An event is packed as its difference from the one before, so a place has that one too. */
struct trf_spool_place {
	uint64_t offset;
	uint64_t id, ticks;
};

/* Starts zeroed. */
struct trf_spool {
	struct trf_spool_place end;
	trf_bytes newest;
	uint64_t written; /* The older bytes, which are in the file. */
	int file;
};

enum trf_status trf_spool_add(struct trf_spool *spool, const struct trf_call_event *events,
			      size_t count, struct trf_error *error);

/*
 * Reads up to @p *count events, and at least one, from @p place, which is moved on. Both @p place
 * and @p end_offset were once the spool's end.
 */
enum trf_status trf_spool_read(const struct trf_spool *spool, struct trf_spool_place *place,
			       uint64_t end_offset, struct trf_call_event *events, size_t *count,
			       struct trf_error *error);
void trf_spool_free(struct trf_spool *spool);

#endif

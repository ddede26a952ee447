/* The cursor's inside, for the views that read items in bulk. */
#ifndef TRF_QUERY_ITEMS_CURSOR_H
#define TRF_QUERY_ITEMS_CURSOR_H

#include "recording/trace.h"
#include "source/pt/walk/walker.h"

#include <tracefold/cursor.h>

struct trf_cursor {
	struct trf_thread *thread;
	int64_t position;
	bool forwards;

	/* A window of decoded items, without their ids, all from one chunk. */
	const struct trf_chunk *chunk;
	const struct trf_item *window;
	uint64_t window_id, window_count;
	uint64_t stride; /* The size of the last window; it grows while reading goes on in order. */

	struct trf_walker walker;
	struct trf_walk walk;
	trf_items listing;

	/* A fast walk of a whole segment, for its marks and clock readings. */
	struct trf_walker surveyor;
	struct trf_walk survey;
	struct trf_replay *replay; /* For backtraces; NULL until the first. */
	struct trf_target_cache cache;
};

/* Brings the current item into the window. */
enum trf_status trf_cursor_load(struct trf_cursor *cursor);

/* Makes cursor->survey that of @p segment. False if memory ran out. */
bool trf_cursor_survey(struct trf_cursor *cursor, struct trf_pt_segment segment);

/* Moves on in its direction until it is on an event or an error, or outside the trace. */
enum trf_status trf_cursor_skip_instructions(struct trf_cursor *cursor);

/* As trf_cursor_time(), for any item. */
enum trf_status trf_cursor_time_of(struct trf_cursor *cursor, uint64_t id, double *time_ns);

#endif

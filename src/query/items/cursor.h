/* The cursor's inside, for the views that read items in bulk. */
#ifndef TRF_QUERY_ITEMS_CURSOR_H
#define TRF_QUERY_ITEMS_CURSOR_H

#include "recording/trace.h"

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

	struct trf_item_reader *reader;
	struct trf_replay *replay; /* For backtraces; NULL until the first. */
};

/* Brings the current item into the window. */
enum trf_status trf_cursor_load(struct trf_cursor *cursor);

/* Goes to the first of the ids [from, to) in its direction, to read them all. */
void trf_cursor_begin_range(struct trf_cursor *cursor, uint64_t from, uint64_t to);

/* Moves on in its direction until it is on an event or an error, or outside the trace. */
enum trf_status trf_cursor_skip_instructions(struct trf_cursor *cursor);

/* When any item was complete, or 0 if that is not known. */
enum trf_status trf_cursor_tsc_of(struct trf_cursor *cursor, uint64_t id, uint64_t *tsc);

/* As trf_cursor_time(), for any item. */
enum trf_status trf_cursor_time_of(struct trf_cursor *cursor, uint64_t id, double *time_ns);

#endif

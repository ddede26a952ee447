/*
 * One thread's newest packets, for a trigger. They are held in blocks, each of which starts at a
 * sync point and knows the stack there, so the oldest can be dropped.
 */
#ifndef TRF_RECORDER_WRITER_WINDOW_H
#define TRF_RECORDER_WRITER_WINDOW_H

#include "perf_file.h"

struct block {
	struct block *newer;
	uint64_t start_time, end_time;
	trf_bytes packets;
	bool goes_on; /* It has no sync point, and follows what the last window wrote. */

	/* In a window's first block, the list of callers takes the place of these packets. */
	size_t hints_start, hints_end;
	trf_bytes callers;
};

/* Starts zeroed. */
struct window {
	struct block *oldest, *newest;
	uint64_t size;
	uint64_t written_since; /* The start of the unbroken trace that the last window ended. */
};

/* Drops what is more than @p capacity, and starts a block. NULL if memory ran out. */
struct block *window_cut(struct window *window, uint64_t capacity, uint64_t time);

/* With no block, the packets are dropped. False if memory ran out. */
bool window_add(struct window *window, const uint8_t *packets, size_t size, uint64_t time);

/* Writes the blocks that end at @p since or later, and empties the window. */
void window_write(struct window *window, uint64_t since, struct perf_file *file,
		  struct stream *stream);
void window_free(struct window *window);

#endif

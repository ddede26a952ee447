/* The newest packets of all threads, held in memory up to a size, for `record --last`. */
#ifndef TRF_RECORDER_TAIL_H
#define TRF_RECORDER_TAIL_H

#include "perf_file.h"

struct tail {
	uint64_t size, capacity;
	bool has_overflowed;
	struct tail_chunk *oldest, *newest;
};

/* Adds packets that end at the stream's time. False if memory ran out. */
bool tail_add(struct tail *tail, const struct stream *stream, const uint8_t *packets, size_t size);

/* Writes each thread's packets from the first PSB that is left, and empties the tail. */
void tail_write(struct tail *tail, struct perf_file *file);

#endif

/* Counting a stretch of a chunk that may begin and end at any instruction, even inside a run. */
#ifndef TRF_SOURCE_PT_WALK_TALLY_WINDOW_H
#define TRF_SOURCE_PT_WALK_TALLY_WINDOW_H

#include "source/pt/walk/tally.h"

/* Items [from, to) of a segment, all in one chunk. */
struct trf_tally_window {
	struct trf_pt_segment segment;
	uint64_t from, to;
};

/* Adds them to @p tally, whatever its choice. False if memory ran out. */
bool trf_tally_windows(struct trf_tally *tally, struct trf_step_table *table, unsigned scan_flags,
		       const struct trf_tally_window *windows, size_t count);

#endif

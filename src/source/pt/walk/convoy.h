/* Walks a row of spans side by side, in lanes, and hands over the finished walks in order. */
#ifndef TRF_SOURCE_PT_WALK_CONVOY_H
#define TRF_SOURCE_PT_WALK_CONVOY_H

#include "source/pt/walk/lanes.h"

/* Finished walks wait here for the ones before them. */
enum { TRF_WALKS_AHEAD = 2 * TRF_LANES };

struct trf_route {
	struct trf_step_table *table;	  /* The same for all of a convoy's routes. */
	struct trf_tally *tally;	  /* May be NULL. */
	struct trf_resume_points *points; /* May be NULL. */
	unsigned scan_flags;
	uint64_t items_needed; /* Of each segment. 0 is all. */

	/* False once there are no more. */
	bool (*next_span)(void *context, struct trf_pt_span *span);
	void *context;
};

/* Starts zeroed, and keeps its memory from one route to the next. */
struct trf_convoy {
	struct trf_route route;
	bool failed; /* Memory ran out. */
	size_t started, taken, busy;
	struct trf_walker *lanes[TRF_LANES]; /* The busy ones first. */
	bool is_done[TRF_WALKS_AHEAD];
	struct trf_walker walkers[TRF_LANES];
	struct trf_walk walks[TRF_WALKS_AHEAD];
	struct trf_pt_segment segments[TRF_WALKS_AHEAD];
	struct trf_target_cache cache;
};

void trf_convoy_begin(struct trf_convoy *convoy, struct trf_route route);

/*
 * The next walk, which the caller may change until the next call. NULL at the end, or on failure.
 */
struct trf_walk *trf_convoy_next(struct trf_convoy *convoy);
void trf_convoy_free(struct trf_convoy *convoy);

/* The segment of the walk that was handed over last. */
static inline struct trf_pt_segment trf_convoy_segment(const struct trf_convoy *convoy)
{
	return convoy->segments[(convoy->taken - 1) % TRF_WALKS_AHEAD];
}

#endif

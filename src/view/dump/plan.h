/* A listing under way: which items it shows, and how far each thread has come. */
#ifndef TRF_VIEW_DUMP_PLAN_H
#define TRF_VIEW_DUMP_PLAN_H

#include "view/dump/dump_items.h"

/* One thread's part in a listing. */
struct trf_dump_track {
	struct trf_cursor *cursor;
	struct trf_range range;
	double rank;	 /* Its next item's time, negated when going backwards. */
	unsigned number; /* In its process, from 1 as in LLDB. 0 until it is needed. */
};

struct trf_dump_plan {
	struct trf_dump dump;
	uint64_t left;		  /* Of the items that count. */
	bool shows[3], counts[3]; /* By kind. */
	bool has_met_function;
	TRF_VECTOR(struct trf_dump_track *) waiting; /* A heap, when threads are merged. */
};

static inline bool trf_dump_is_inside(const struct trf_dump_track *track)
{
	uint64_t id = track->cursor->position;

	return trf_cursor_has_item(track->cursor) && id >= track->range.from_id &&
	       id < track->range.to_id;
}

/* Writes one thread's items, up to the end of its range or of the count. */
enum trf_status trf_dump_rest(struct trf_dump_plan *plan, struct trf_dump_track *track);

/* Writes as many of them on all cores as is worth it, which may be none. */
enum trf_status trf_dump_in_pieces(struct trf_dump_plan *plan, struct trf_dump_track *track);

#endif

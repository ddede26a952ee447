/*
 * Follows a scanned segment through the code. The careful walker here knows every event, error and
 * erratum, and moves one run at a time; source/pt/walk/lanes.h runs the stretches between events
 * fast.
 */
#ifndef TRF_SOURCE_PT_WALK_WALKER_H
#define TRF_SOURCE_PT_WALK_WALKER_H

#include "flow/walk.h"
#include "source/pt/walk/resume.h"
#include "source/pt/walk/tally.h"

enum { TRF_TARGET_CACHE_BITS = 13, TRF_CONTEXT_CACHE_SIZE = 256 };

/* From addresses to runs, for the walkers of one thread and one graph. Starts zeroed. */
struct trf_target_cache {
	struct trf_cached_target {
		uint64_t address;
		uint32_t tag, run;
	} targets[1 << TRF_TARGET_CACHE_BITS];
	struct {
		struct trf_layout layout;
		uint32_t tag;
	} contexts[TRF_CONTEXT_CACHE_SIZE];
	uint32_t last_tag;
};

typedef TRF_VECTOR(struct trf_item) trf_items;

/*
 * Set table, cache, and perhaps tally and points, in a zeroed one; it can then walk any number of
 * segments.
 */
struct trf_walker {
	struct trf_lane lane;
	struct trf_step_table *table;
	struct trf_target_cache *cache;
	struct trf_pt_segment segment;
	struct trf_pt_scan scanned;
	TRF_VECTOR(uint32_t) stack;
	struct trf_walk *walk;
	struct trf_tally *tally;	  /* If set, how often everything runs is counted in it. */
	struct trf_resume_points *points; /* If set, points to resume at are added to it. */
	trf_items *listing;		  /* If set, every item is added to it, without its id. */

	enum { TRF_WALK_OFF, TRF_WALK_ON, TRF_WALK_LOST, TRF_WALK_DONE } state;
	bool timed, failed;
	const struct trf_pt_event *event; /* The next one. */
	const struct trf_execution *execution;
	struct trf_layout layout;
	uint32_t layout_tag;
	const struct trf_mapping *mapping; /* The last that an address was looked up in. */
	uint64_t nowhere;		   /* The address that TRF_RUN_NOWHERE stands for. */
	uint64_t marked_items, last_tick, instructions_at_start;
	const struct trf_pt_event *resumed_for;
	uint32_t last_point; /* Its offset in the segment. */

	/* For finding endless loops: the packet that the walk stands at, and a run seen since. */
	struct {
		const struct trf_pt_stop *stop;
		int32_t position;
		uint32_t run;
		uint64_t instructions, branches;
	} loop;
};

/* Scans a segment and stands at its start. @p walk's memory is reused. False if memory ran out. */
bool trf_walker_start(struct trf_walker *walker, struct trf_pt_segment segment, unsigned scan_flags,
		      struct trf_walk *walk);

/*
 * The same for a span. Items and instructions count from the segment's start, transfers from the
 * span's.
 */
bool trf_walker_start_span(struct trf_walker *walker, struct trf_pt_span span, unsigned scan_flags,
			   struct trf_walk *walk);

/* Makes room for @p steps more steps. On failure the walker is done, and failed. */
bool trf_walker_reserve(struct trf_walker *walker, size_t steps);

/* Goes through one run or one event. Not for a walker that is done. */
void trf_walker_advance(struct trf_walker *walker);

/* Brings the walk's totals up to date, as happens by itself at its end. */
void trf_walker_publish(struct trf_walker *walker);
void trf_walker_free(struct trf_walker *walker);

static inline uint64_t trf_walker_items(const struct trf_walker *walker)
{
	return walker->lane.instructions + walker->marked_items;
}

#endif

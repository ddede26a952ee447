/* Lists the items of one segment after another, for a cursor. */
#include "source/pt/source.h"
#include "source/pt/walk/lanes.h"

#include <string.h>

struct reader {
	struct trf_item_reader public;
	struct trf_pt *pt;
	struct trf_pt_span listed, surveyed;
	struct trf_walker walker, surveyor;
	struct trf_walk walk, survey;
	trf_items listing; /* The walker's latest items. */
	struct trf_target_cache cache;
};

/* Two segments may share a key. The second then finds no point of its own, and is walked whole. */
static uint64_t key_of(struct trf_pt_segment segment)
{
	return trf_hash((uintptr_t)segment.buffer) + segment.offset;
}

/* All of the segment, unless an earlier survey has left points in it. */
static struct trf_pt_span span_around(struct trf_pt *pt, struct trf_pt_segment segment,
				      uint64_t item)
{
	struct trf_pt_span span = {.segment = segment};

	pthread_mutex_lock(&pt->surveyed.lock);
	uint32_t known = trf_map_get(&pt->surveyed.by_segment, key_of(segment));
	if (known)
		span = trf_span_around(pt->surveyed.all.items[known - 1], segment, item);
	pthread_mutex_unlock(&pt->surveyed.lock);
	return span;
}

/* Points only save time, so they are dropped if memory runs out. */
static void keep_points(struct trf_pt *pt, const struct trf_walker *surveyor)
{
	struct trf_resume_points *points = surveyor->points;
	uint64_t key = key_of(surveyor->segment);

	pthread_mutex_lock(&pt->surveyed.lock);
	bool is_kept = !surveyor->failed && points->all.count &&
		       !trf_map_get(&pt->surveyed.by_segment, key) &&
		       TRF_PUSH(&pt->surveyed.all, points);
	if (is_kept)
		(void)trf_map_set(&pt->surveyed.by_segment, key, pt->surveyed.all.count);
	pthread_mutex_unlock(&pt->surveyed.lock);
	if (!is_kept) {
		trf_resume_points_free(points);
		free(points);
	}
}

/* The fast walker skips to the first item that is wanted, and the careful one lists from there. */
static enum trf_status list(struct trf_item_reader *public, const struct trf_pt_segment *segment,
			    uint64_t from, uint64_t to, const struct trf_item **items)
{
	struct reader *reader = (struct reader *)public;
	struct trf_walker *walker = &reader->walker;
	trf_items *listing = &reader->listing;
	uint64_t walked = trf_walker_items(walker);
	struct trf_pt_span span = span_around(reader->pt, *segment, from);
	bool goes_on = trf_is_same_span(reader->listed, span) && !walker->failed &&
		       from >= walked - listing->count;

	if (goes_on && from < walked) {
		memmove(listing->items, listing->items + listing->count - (walked - from),
			(walked - from) * sizeof(*listing->items));
		listing->count = walked - from;
	} else {
		listing->count = 0;
		walker->listing = NULL;
		reader->listed = span;
		if (!goes_on &&
		    !trf_walker_start_span(walker, span, reader->pt->scan_flags, &reader->walk))
			return TRF_ERROR_MEMORY;
		trf_lanes_skip(walker, from);
	}

	uint64_t first = trf_walker_items(walker) - listing->count;
	walker->listing = listing;
	trf_lanes_reach(walker, to);
	if (walker->failed)
		return TRF_ERROR_MEMORY;
	if (first + listing->count < to)
		return TRF_ERROR_INPUT; /* The file has changed since it was indexed. */
	*items = listing->items + (from - first);
	return TRF_OK;
}

/* The first survey of a segment walks all of it, and leaves points for the other threads' cursors.
 */
static void walk_timed(struct reader *reader, struct trf_pt_span span)
{
	struct trf_walker *surveyor = &reader->surveyor;

	surveyor->points = span.from || span.until ? NULL : calloc(1, sizeof(*surveyor->points));
	if (surveyor->points)
		surveyor->points->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	if (trf_walker_start_span(surveyor, span, reader->pt->scan_flags | TRF_SCAN_TIMED,
				  &reader->survey))
		trf_lanes_skip(surveyor, UINT64_MAX);
	trf_walk_settle_readings(&reader->survey);
	if (surveyor->points)
		keep_points(reader->pt, surveyor);
	reader->surveyed = span;
}

static const struct trf_walk *survey(struct trf_item_reader *public,
				     const struct trf_pt_segment *segment, uint64_t item)
{
	struct reader *reader = (struct reader *)public;
	struct trf_pt_span last = reader->surveyed;

	if (reader->surveyor.failed || !trf_is_same_segment(last.segment, *segment) ||
	    (last.from && item < last.from->items) || (last.until && item >= last.until->items))
		walk_timed(reader, span_around(reader->pt, *segment, item));
	return reader->surveyor.failed ? NULL : &reader->survey;
}

static void close_reader(struct trf_item_reader *public)
{
	struct reader *reader = (struct reader *)public;

	trf_walker_free(&reader->walker);
	trf_walker_free(&reader->surveyor);
	trf_walk_free(&reader->walk);
	trf_walk_free(&reader->survey);
	free(reader->listing.items);
	free(reader);
}

struct trf_item_reader *trf_pt_open_items(void *pt)
{
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->public = (struct trf_item_reader){list, survey, close_reader};
	reader->pt = pt;
	reader->walker.table = reader->surveyor.table = reader->pt->indexed_with;
	reader->walker.cache = reader->surveyor.cache = &reader->cache;
	return &reader->public;
}

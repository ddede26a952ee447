/* Lists the items of one segment after another, for a cursor. */
#include "source/pt/source.h"
#include "source/pt/walk/lanes.h"

#include <string.h>

struct reader {
	struct trf_item_reader public;
	unsigned scan_flags;
	struct trf_walker walker, surveyor;
	struct trf_walk walk, survey;
	trf_items listing; /* The walker's latest items. */
	struct trf_target_cache cache;
};

/* The fast walker skips to the first item that is wanted, and the careful one lists from there. */
static enum trf_status list(struct trf_item_reader *public, const struct trf_pt_segment *segment,
			    uint64_t from, uint64_t to, const struct trf_item **items)
{
	struct reader *reader = (struct reader *)public;
	struct trf_walker *walker = &reader->walker;
	trf_items *listing = &reader->listing;
	uint64_t walked = trf_walker_items(walker);
	bool goes_on = trf_is_same_segment(walker->segment, *segment) && !walker->failed &&
		       from >= walked - listing->count;

	if (goes_on && from < walked) {
		memmove(listing->items, listing->items + listing->count - (walked - from),
			(walked - from) * sizeof(*listing->items));
		listing->count = walked - from;
	} else {
		listing->count = 0;
		walker->listing = NULL;
		if (!goes_on &&
		    !trf_walker_start(walker, *segment, reader->scan_flags, &reader->walk))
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

static const struct trf_walk *survey(struct trf_item_reader *public,
				     const struct trf_pt_segment *segment)
{
	struct reader *reader = (struct reader *)public;
	struct trf_walker *surveyor = &reader->surveyor;

	if (!trf_is_same_segment(surveyor->segment, *segment) || surveyor->failed) {
		if (trf_walker_start(surveyor, *segment, reader->scan_flags | TRF_SCAN_TIMED,
				     &reader->survey))
			trf_lanes_skip(surveyor, UINT64_MAX);
		trf_walk_settle_readings(&reader->survey);
	}
	return surveyor->failed ? NULL : &reader->survey;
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
	reader->scan_flags = ((struct trf_pt *)pt)->scan_flags;
	reader->walker.table = reader->surveyor.table = ((struct trf_pt *)pt)->indexed_with;
	reader->walker.cache = reader->surveyor.cache = &reader->cache;
	return &reader->public;
}

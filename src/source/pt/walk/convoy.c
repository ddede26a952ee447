#include "source/pt/walk/convoy.h"

#include <string.h>

enum { ROUNDS = 2048 };

void trf_convoy_begin(struct trf_convoy *convoy, struct trf_route route)
{
	convoy->route = route;
	convoy->failed = false;
	convoy->started = convoy->taken = convoy->busy = 0;
	memset(convoy->is_done, 0, sizeof(convoy->is_done));
	for (size_t i = 0; i < TRF_LANES; i++) {
		convoy->lanes[i] = &convoy->walkers[i];
		convoy->lanes[i]->table = route.table;
		convoy->lanes[i]->tally = route.tally;
		convoy->lanes[i]->points = route.points;
		convoy->lanes[i]->cache = &convoy->cache;
	}
}

static void fill_lanes(struct trf_convoy *convoy)
{
	const struct trf_route *route = &convoy->route;
	struct trf_pt_span span;

	while (!convoy->failed && convoy->busy < TRF_LANES &&
	       convoy->started < convoy->taken + TRF_WALKS_AHEAD &&
	       route->next_span(route->context, &span)) {
		size_t slot = convoy->started++ % TRF_WALKS_AHEAD;

		convoy->segments[slot] = span.segment;
		convoy->failed = !trf_walker_start_span(convoy->lanes[convoy->busy++], span,
							route->scan_flags, &convoy->walks[slot]);
	}
}

static void drive(struct trf_convoy *convoy)
{
	uint64_t needed = convoy->route.items_needed;

	if (!needed)
		trf_lanes_run(convoy->lanes, convoy->busy, ROUNDS);
	for (size_t i = convoy->busy; i--;) {
		struct trf_walker *walker = convoy->lanes[i];

		if (needed)
			trf_lanes_reach(walker, needed);
		convoy->failed |= walker->failed;
		if (needed || walker->state == TRF_WALK_DONE) {
			convoy->is_done[walker->walk - convoy->walks] = true;
			convoy->lanes[i] = convoy->lanes[--convoy->busy];
			convoy->lanes[convoy->busy] = walker;
		}
	}
}

struct trf_walk *trf_convoy_next(struct trf_convoy *convoy)
{
	size_t slot = convoy->taken % TRF_WALKS_AHEAD;

	while (!convoy->failed && !convoy->is_done[slot]) {
		fill_lanes(convoy);
		if (convoy->failed || !convoy->busy)
			return NULL;
		drive(convoy);
	}
	convoy->is_done[slot] = false;
	convoy->taken++;
	return convoy->failed ? NULL : &convoy->walks[slot];
}

void trf_convoy_free(struct trf_convoy *convoy)
{
	for (size_t i = 0; i < TRF_LANES; i++)
		trf_walker_free(&convoy->walkers[i]);
	for (size_t i = 0; i < TRF_WALKS_AHEAD; i++)
		trf_walk_free(&convoy->walks[i]);
}

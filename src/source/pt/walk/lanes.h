/*
 * The fast loop. One walk is a chain of dependent table look-ups, so a core takes a step of
 * several walks in turn, with no branch that depends on the trace.
 */
#ifndef TRF_SOURCE_PT_WALK_LANES_H
#define TRF_SOURCE_PT_WALK_LANES_H

#include "source/pt/walk/walker.h"

enum { TRF_LANES = 16 };

/* What a loop does beside walking. */
enum { TRF_LANES_LOG = 1, TRF_LANES_WATCH = 2, TRF_LANES_TALLY = 4, TRF_LANES_TARGETS = 8 };

static inline unsigned trf_lanes_extras(const struct trf_walker *walker)
{
	const struct trf_graph *graph = &walker->table->graph;
	const struct trf_tally *tally = walker->tally;

	return (graph->owners ? TRF_LANES_LOG : 0) | (graph->watch ? TRF_LANES_WATCH : 0) |
	       (tally ? TRF_LANES_TALLY : 0) | (tally && tally->targets ? TRF_LANES_TARGETS : 0);
}

/*
 * Moves each walker by up to @p rounds steps, of at most TRF_STEP_MAX_INSTRUCTIONS items each.
 * Returns early when one of them is done. They share a table, and none has a listing.
 */
void trf_lanes_run(struct trf_walker *const *walkers, size_t count, size_t rounds);

/*
 * Moves one walker until it has taken a remembered step, and counts all moves but the first off
 * @p rounds. False if it is done first, or they run out.
 */
bool trf_lanes_assist(struct trf_walker *walker, size_t *rounds);

/* Takes one walker to its end, or to a little before item @p limit. */
void trf_lanes_skip(struct trf_walker *walker, uint64_t limit);

/* The same, but on to item @p limit or a little past it. The walk is complete up to there. */
void trf_lanes_reach(struct trf_walker *walker, uint64_t limit);

#endif

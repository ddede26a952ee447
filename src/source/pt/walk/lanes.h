/*
 * The fast loop. One walk is a chain of dependent table look-ups, so a core takes a step of
 * several walks in turn, with no branch that depends on the trace.
 */
#ifndef TRF_SOURCE_PT_WALK_LANES_H
#define TRF_SOURCE_PT_WALK_LANES_H

#include "source/pt/walk/walker.h"

enum { TRF_LANES = 8 };

/*
 * Moves each walker by up to @p rounds steps, of at most TRF_STEP_MAX_INSTRUCTIONS items each.
 * Returns early when one of them is done. They share a table, and none has a listing.
 */
void trf_lanes_run(struct trf_walker *const *walkers, size_t count, size_t rounds);

/* Takes one walker to its end, or to a little before item @p limit. */
void trf_lanes_skip(struct trf_walker *walker, uint64_t limit);

/* The same, but on to item @p limit or a little past it. The walk is complete up to there. */
void trf_lanes_reach(struct trf_walker *walker, uint64_t limit);

#endif

/*
 * The fast loop with AVX2: one instruction does its part of a step for eight walks. Only the loads
 * and stores are left to be done lane by lane.
 */
#ifndef TRF_SOURCE_PT_WALK_WIDE_H
#define TRF_SOURCE_PT_WALK_WIDE_H

#include "source/pt/walk/lanes.h"

/* Whether this CPU, and this build, can call trf_wide_run(). */
bool trf_wide_available(void);

/* As trf_lanes_run(), for walkers that have room for @p rounds steps. */
void trf_wide_run(struct trf_walker *const *walkers, size_t count, size_t rounds);

#endif

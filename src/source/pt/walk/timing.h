/* Spreading the time between a timed walk's clock readings over what ran between them. */
#ifndef TRF_SOURCE_PT_WALK_TIMING_H
#define TRF_SOURCE_PT_WALK_TIMING_H

#include "source/pt/walk/walker.h"

/*
 * Settles the readings of 0, where tracing stopped with no clock packet. If one came before tracing
 * went on, each instruction gets one tick, as in LLDB, and the rest is a pause. Otherwise the stop
 * is just a point between two readings, and is dropped.
 */
void trf_walk_settle_readings(struct trf_walk *walk);

/* Turns the transfers' costs from instruction counts into TSC values; 0 if there is no reading. */
void trf_walk_time_transfers(struct trf_walk *walk);

/*
 * The TSC when an item was complete, or 0 if no reading comes before it. Events take no time, and a
 * branch has the time of its transfer.
 */
uint64_t trf_walk_item_time(const struct trf_walk *walk, uint64_t index);

#endif

/* A pass over the calls of a PT trace. Threads are cut into ranges, which replay on all cores. */
#ifndef TRF_QUERY_CALLS_RANGES_H
#define TRF_QUERY_CALLS_RANGES_H

#include "query/calls/calls_pass.h"
#include "stack/replay/history.h"

enum trf_status trf_ranges_run(const struct trf_calls_pass *pass, struct trf_error *error);

/*
 * Appends a range that is not empty, in parts that can be replayed apart. It is cut only between
 * segments, after a chunk that leaves its stack in the history. False if memory ran out.
 */
bool trf_range_cut(trf_ranges *parts, struct trf_range range, const struct trf_history *whole);

#endif

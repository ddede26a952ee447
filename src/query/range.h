/* From the points that users give, as ids or as times, to the ranges that queries walk. */
#ifndef TRF_QUERY_RANGE_H
#define TRF_QUERY_RANGE_H

#include "recording/trace.h"

/*
 * The filter's range in one thread. Where there are items, it ends at the last of them at the
 * latest. Here and below, @p monitor may be NULL.
 */
enum trf_status trf_range_of(struct trf_thread *thread, const struct trf_filter *filter,
			     struct trf_monitor *monitor, struct trf_range *range,
			     struct trf_error *error);

/* Appends the range of each thread that the filter lets through. The caller frees the items. */
enum trf_status trf_ranges_of(struct trf_trace *trace, const struct trf_filter *filter,
			      struct trf_monitor *monitor, trf_ranges *ranges,
			      struct trf_error *error);

#endif

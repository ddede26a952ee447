/* From the points that users give, as ids or as times, to a thread's ids. */
#ifndef TRF_QUERY_RANGE_H
#define TRF_QUERY_RANGE_H

#include "recording/trace.h"

static inline bool trf_filter_has_range(const struct trf_filter *filter)
{
	return filter->from.kind != TRF_POINT_NONE || filter->to.kind != TRF_POINT_NONE;
}

static inline bool trf_filter_is_set(const struct trf_filter *filter)
{
	return filter->has_pid || filter->has_tid || filter->has_cpu ||
	       trf_filter_has_range(filter);
}

/* The filter's range as [*from_id, *to_id). Not with the trace's lock held. */
enum trf_status trf_filter_ids(const struct trf_filter *filter, struct trf_thread *thread,
			       uint64_t *from_id, uint64_t *to_id, struct trf_error *error);

/* The same as the ticks of the calls stream, with both ends included. */
enum trf_status trf_filter_ticks(const struct trf_filter *filter, struct trf_thread *thread,
				 uint64_t ticks[2], struct trf_error *error);

/* As trf_calls_open(), over the filter's range. */
enum trf_status trf_calls_open_range(struct trf_thread *thread, const struct trf_filter *filter,
				     struct trf_calls_options options, struct trf_calls **out,
				     struct trf_error *error);

#endif

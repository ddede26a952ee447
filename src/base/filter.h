/* Questions about the part of a recording that a caller has chosen. */
#ifndef TRF_BASE_FILTER_H
#define TRF_BASE_FILTER_H

#include <tracefold/profile.h>

static inline bool trf_filter_has_thread(const struct trf_filter *filter, int64_t pid, int64_t tid)
{
	return !filter || ((!filter->has_pid || filter->pid == pid) &&
			   (!filter->has_tid || filter->tid == tid));
}

static inline bool trf_filter_has_range(const struct trf_filter *filter)
{
	return filter->from.kind != TRF_POINT_NONE || filter->to.kind != TRF_POINT_NONE;
}

static inline bool trf_filter_is_set(const struct trf_filter *filter)
{
	return filter->has_pid || filter->has_tid || filter->has_cpu ||
	       trf_filter_has_range(filter);
}

#endif

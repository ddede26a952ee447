#include "trace/range.h"

#include <math.h>
#include <tracefold/cursor.h>

static enum trf_status find_by_cursor(struct trf_thread *thread, double time_ns, uint64_t *id,
				      struct trf_error *error)
{
	struct trf_cursor *cursor;

	TRF_TRY(trf_cursor_open(thread, &cursor, error));

	enum trf_status status = trf_cursor_go_to_time(cursor, time_ns);
	if (status == TRF_OK)
		*id = trf_cursor_position(cursor);
	trf_cursor_close(cursor);
	return status == TRF_ERROR_NO_ITEM || !thread->index.items ? TRF_OK : status;
}

static enum trf_status find_by_calls(struct trf_thread *thread, double time_ns, uint64_t *id,
				     struct trf_error *error)
{
	struct trf_call_event events[256];
	struct trf_calls *calls;
	size_t count = 1;

	TRF_TRY(trf_calls_open(thread, NULL, &calls, error));

	struct trf_calls_clock clock = trf_calls_clock(calls);
	enum trf_status status = clock.ns_per_tick > 0 ? TRF_OK : TRF_ERROR_UNAVAILABLE;
	while (status == TRF_OK && count && *id == UINT64_MAX) {
		status = trf_calls_read(calls, events, TRF_COUNT(events), &count, error);
		for (size_t i = count; i--;)
			if ((double)(events[i].ticks - clock.origin_ticks) * clock.ns_per_tick >=
			    time_ns)
				*id = events[i].id;
	}
	trf_calls_close(calls);
	return status;
}

static enum trf_status find_time(struct trf_thread *thread, double time_ns, uint64_t *id,
				 struct trf_error *error)
{
	*id = UINT64_MAX;

	enum trf_status status = (thread->trace->streams.count ? find_by_cursor : find_by_calls)(
		thread, time_ns, id, error);
	if (status == TRF_ERROR_UNAVAILABLE)
		return trf_fail(error, status, "%s has no times in order; give an id, with no unit",
				thread->trace->path);
	return status == TRF_ERROR_MEMORY ? trf_no_memory(error) : status;
}

enum trf_status trf_filter_ids(const struct trf_filter *filter, struct trf_thread *thread,
			       uint64_t *from_id, uint64_t *to_id, struct trf_error *error)
{
	*from_id = filter->from.kind == TRF_POINT_ID ? filter->from.id : 0;
	*to_id = filter->to.kind == TRF_POINT_ID && filter->to.id < UINT64_MAX ? filter->to.id + 1
									       : UINT64_MAX;
	if (filter->from.kind == TRF_POINT_TIME)
		TRF_TRY(find_time(thread, filter->from.time_ns, from_id, error));
	if (filter->to.kind == TRF_POINT_TIME)
		TRF_TRY(find_time(thread, nextafter(filter->to.time_ns, INFINITY), to_id, error));
	return TRF_OK;
}

enum trf_status trf_calls_open_range(struct trf_thread *thread, const struct trf_filter *filter,
				     struct trf_calls_options options, struct trf_calls **out,
				     struct trf_error *error)
{
	options.size = sizeof(options);
	TRF_TRY(trf_filter_ids(filter, thread, &options.from_id, &options.to_id, error));
	/* The stream takes an end of 0 for no end. */
	if (!options.to_id)
		options.from_id = options.to_id = 1;
	return trf_calls_open(thread, &options, out, error);
}

#include "query/range.h"

#include "query/items/cursor.h"

#include <math.h>

static bool warn_of_no_time(const struct trf_thread *thread)
{
	return !thread->index.items ||
	       trf_trace_lock_and_warn(
		       thread->trace,
		       "%s: threads with no clock packet are left out of a range of times",
		       thread->trace->path);
}

static enum trf_status find_by_cursor(struct trf_thread *thread, double time_ns, uint64_t *id,
				      struct trf_error *error)
{
	struct trf_cursor *cursor;

	TRF_TRY(trf_cursor_open(thread, &cursor, error));

	enum trf_status status = trf_cursor_go_to_time(cursor, time_ns);
	if (status == TRF_OK)
		*id = trf_cursor_position(cursor);
	trf_cursor_close(cursor);
	if (status == TRF_ERROR_UNAVAILABLE && thread->trace->timebase.multiplier &&
	    thread->trace->first_tsc)
		return warn_of_no_time(thread) ? TRF_OK : TRF_ERROR_MEMORY;
	return status == TRF_ERROR_NO_ITEM || !thread->index.items ? TRF_OK : status;
}

/* Such an event has the id of the record after its own. */
static bool is_exit_record(const struct trf_call_event *event)
{
	return event->kind == TRF_CALL_EXIT && !event->is_unseen;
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
			    time_ns - TRF_TIME_SLACK_NS)
				*id = events[i].id - is_exit_record(&events[i]);
	}
	trf_calls_close(calls);
	return status;
}

static enum trf_status refuse_time(const struct trf_thread *thread, struct trf_error *error)
{
	return trf_fail(error, TRF_ERROR_UNAVAILABLE,
			"%s has no times in order; give an id, with no unit", thread->trace->path);
}

static enum trf_status find_time(struct trf_thread *thread, double time_ns, uint64_t *id,
				 struct trf_error *error)
{
	*id = UINT64_MAX;

	enum trf_status status = thread->trace->buffers.count
					 ? find_by_cursor(thread, time_ns, id, error)
					 : find_by_calls(thread, time_ns, id, error);
	if (status == TRF_ERROR_UNAVAILABLE)
		return refuse_time(thread, error);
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
		TRF_TRY(find_time(thread, filter->to.time_ns + 2 * TRF_TIME_SLACK_NS, to_id,
				  error));
	if (filter->to.kind == TRF_POINT_TIME && thread->trace->buffers.count &&
	    !thread->index.ticks.count)
		*to_id = 0;
	return TRF_OK;
}

/* The end of an id is the start of the next, so @p is_end steps over it. */
static enum trf_status ticks_at(struct trf_thread *thread, struct trf_point point, bool is_end,
				uint64_t *ticks, struct trf_error *error)
{
	struct trf_calls_options options = {.size = sizeof(options)};
	struct trf_call_event first = {.ticks = UINT64_MAX};
	struct trf_calls *calls;
	size_t count;

	if (point.kind == TRF_POINT_NONE)
		return TRF_OK;
	if (point.kind == TRF_POINT_ID)
		options.from_id = point.id + (is_end && point.id < UINT64_MAX);
	TRF_TRY(trf_calls_open(thread, &options, &calls, error));

	struct trf_calls_clock clock = trf_calls_clock(calls);
	enum trf_status status = trf_calls_read(calls, &first, 1, &count, error);
	trf_calls_close(calls);
	*ticks = first.ticks;
	if (status != TRF_OK || point.kind == TRF_POINT_ID)
		return status;
	if (clock.ns_per_tick <= 0)
		return refuse_time(thread, error);
	*ticks = clock.origin_ticks +
		 (uint64_t)fmin(fmax(point.time_ns, 0) / clock.ns_per_tick + 0.5, 0x1p62);
	return TRF_OK;
}

enum trf_status trf_filter_ticks(const struct trf_filter *filter, struct trf_thread *thread,
				 uint64_t ticks[2], struct trf_error *error)
{
	ticks[0] = 0;
	ticks[1] = UINT64_MAX;
	TRF_TRY(ticks_at(thread, filter->from, false, &ticks[0], error));
	return ticks_at(thread, filter->to, true, &ticks[1], error);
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

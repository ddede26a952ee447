#include "query/range.h"

#include "query/items/cursor.h"
#include "query/prepare.h"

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

/* Such an event has the id of the record after its own. */
static bool is_exit_record(const struct trf_call_event *event)
{
	return event->kind == TRF_CALL_EXIT && !event->is_unseen;
}

static enum trf_status find_by_calls(struct trf_thread *thread, struct trf_monitor *monitor,
				     double time_ns, uint64_t *id, struct trf_error *error)
{
	const struct trf_calls_options options = {.size = sizeof(options), .monitor = monitor};
	struct trf_call_event events[256];
	struct trf_calls *calls;
	size_t count = 1;

	TRF_TRY(trf_calls_open(thread, &options, &calls, error));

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

static enum trf_status find_time(struct trf_thread *thread, struct trf_monitor *monitor,
				 double time_ns, uint64_t *id, struct trf_error *error)
{
	*id = UINT64_MAX;

	enum trf_status status = trf_trace_has_stream(thread->trace, TRF_STREAM_ITEMS)
					 ? find_by_cursor(thread, time_ns, id, error)
					 : find_by_calls(thread, monitor, time_ns, id, error);
	if (status == TRF_ERROR_UNAVAILABLE)
		return trf_fail(error, status, "%s has no times in order; give an id, with no unit",
				thread->trace->path);
	return status == TRF_ERROR_MEMORY ? trf_no_memory(error) : status;
}

enum trf_status trf_range_of(struct trf_thread *thread, const struct trf_filter *filter,
			     struct trf_monitor *monitor, struct trf_range *range,
			     struct trf_error *error)
{
	struct trf_trace *trace = thread->trace;
	const struct trf_point *from = &filter->from, *to = &filter->to;
	bool has_items = trf_trace_has_stream(trace, TRF_STREAM_ITEMS);

	*range = (struct trf_range){.thread = thread};
	if (has_items)
		TRF_TRY(trf_query_decode(trace, monitor, error));
	if (has_items && (from->kind == TRF_POINT_TIME || to->kind == TRF_POINT_TIME) &&
	    trace->timebase.multiplier && trace->first_tsc && !thread->index.ticks.count)
		return !thread->index.items ||
				       trf_query_warn(
					       trace, monitor,
					       "%s: threads with no clock packet are left out of a range of times",
					       trace->path)
			       ? TRF_OK
			       : trf_no_memory(error);
	range->from_id = from->kind == TRF_POINT_ID ? from->id : 0;
	range->to_id = to->kind == TRF_POINT_ID && to->id < UINT64_MAX ? to->id + 1 : UINT64_MAX;
	if (from->kind == TRF_POINT_TIME)
		TRF_TRY(find_time(thread, monitor, from->time_ns, &range->from_id, error));
	if (to->kind == TRF_POINT_TIME)
		TRF_TRY(find_time(thread, monitor, to->time_ns + 2 * TRF_TIME_SLACK_NS,
				  &range->to_id, error));
	if (has_items)
		range->to_id = TRF_MIN(range->to_id, thread->index.items);
	range->from_id = TRF_MIN(range->from_id, range->to_id);
	return TRF_OK;
}

enum trf_status trf_ranges_of(struct trf_trace *trace, const struct trf_filter *filter,
			      struct trf_monitor *monitor, trf_ranges *ranges,
			      struct trf_error *error)
{
	TRF_EACH(thread, &trace->threads) {
		if (!trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid))
			continue;
		if (!TRF_PUSH(ranges, (struct trf_range){0}))
			return trf_no_memory(error);
		TRF_TRY(trf_range_of(*thread, filter, monitor, TRF_LAST(ranges), error));
	}
	return TRF_OK;
}

#include "view/html/selection.h"

#include "base/filter.h"
#include "query/calls/calls_pass.h"
#include "query/range.h"
#include "view/html/parameters.h"

#include <math.h>

static enum trf_status narrow_thread(const struct trf_report *report, struct trf_filter *filter,
				     struct trf_error *error)
{
	int64_t tid = 0;

	if (!trf_report_text(report, "tid"))
		return TRF_OK;
	TRF_TRY(trf_report_signed(report, "tid", &tid, error));
	if (filter->has_tid && filter->tid != tid)
		return trf_fail(error, TRF_ERROR_NO_ITEM, "only the thread %lld is shown",
				(long long)filter->tid);
	filter->has_tid = true;
	filter->tid = tid;
	return TRF_OK;
}

/* The length of a tick of the timeline's axis of time; 0 if the trace has only ids for it. */
static enum trf_status find_tick(const struct trf_report *report, double *ns_per_tick,
				 struct trf_error *error)
{
	struct trf_calls_pass pass = {
		.trace = report->trace,
		.filter = &report->part->filter,
		.options = {.inlines = report->part->inlines, .monitor = report->monitor}};
	struct trf_calls_clock clock;

	*ns_per_tick = 1;
	if (!trf_trace_has_stream(report->trace, TRF_STREAM_CALLS))
		return TRF_OK;
	TRF_TRY(trf_calls_pass_clock(&pass, &clock, error));
	if (clock.is_time && !clock.ns_per_tick)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"%s does not say how long a tick is; select ids of one thread",
				report->trace->path);
	*ns_per_tick = clock.is_time ? clock.ns_per_tick : 0;
	return TRF_OK;
}

/* The id at which an end of a range falls in a thread. */
static enum trf_status find_end(const struct trf_report *report, struct trf_thread *thread,
				struct trf_point point, bool is_last, uint64_t *id,
				struct trf_error *error)
{
	struct trf_filter filter = {0};
	struct trf_range range;

	*(is_last ? &filter.to : &filter.from) = point;
	TRF_TRY(trf_range_of(thread, &filter, report->monitor, &range, error));
	*id = is_last ? range.to_id : range.from_id;
	return TRF_OK;
}

/* Where one end is an id and the other a time, they can be compared only thread by thread. */
static enum trf_status narrow_unlike(const struct trf_report *report, struct trf_filter *filter,
				     struct trf_point point, bool is_last, struct trf_error *error)
{
	struct trf_point *end = is_last ? &filter->to : &filter->from;
	bool narrows = false, widens = false;

	TRF_EACH(thread, &report->trace->threads) {
		uint64_t selected, limit;

		if (!trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid))
			continue;
		TRF_TRY(find_end(report, *thread, point, is_last, &selected, error));
		TRF_TRY(find_end(report, *thread, *end, is_last, &limit, error));
		narrows |= is_last ? selected < limit : selected > limit;
		widens |= is_last ? selected > limit : selected < limit;
	}
	if (narrows && widens)
		return trf_fail(
			error, TRF_ERROR_ARGUMENT,
			"in some threads this range passes the end of the part that is shown; select one thread too");
	if (!widens)
		*end = point;
	return TRF_OK;
}

static enum trf_status narrow_end(const struct trf_report *report, struct trf_filter *filter,
				  const char *name, double ns_per_tick, bool is_last,
				  struct trf_error *error)
{
	struct trf_point *end = is_last ? &filter->to : &filter->from;
	uint64_t ticks = 0;

	if (!trf_report_text(report, name))
		return TRF_OK;
	TRF_TRY(trf_report_number(report, name, &ticks, error));

	/* Times are told apart only to TRF_TIME_SLACK_NS, and this one is to be copied as text. */
	double time_ns = round((double)ticks * ns_per_tick * 1000) / 1000;
	struct trf_point point = {.kind = ns_per_tick ? TRF_POINT_TIME : TRF_POINT_ID,
				  .id = ns_per_tick ? 0 : ticks,
				  .time_ns = time_ns};
	if (end->kind != TRF_POINT_NONE && end->kind != point.kind)
		return narrow_unlike(report, filter, point, is_last, error);

	int order = ns_per_tick ? TRF_ORDER(time_ns, end->time_ns) : TRF_ORDER(ticks, end->id);
	if (end->kind == TRF_POINT_NONE || (is_last ? order < 0 : order > 0))
		*end = point;
	return TRF_OK;
}

enum trf_status trf_selection_narrow(const struct trf_report *report, struct trf_filter *filter,
				     struct trf_error *error)
{
	bool has_ticks = trf_report_text(report, "from") || trf_report_text(report, "to");
	bool has_ids = trf_report_text(report, "fromId") || trf_report_text(report, "toId");
	double ns_per_tick = 0;
	bool untimed;

	TRF_TRY(narrow_thread(report, filter, error));
	TRF_TRY(trf_report_axis(report, &untimed, error));
	if (has_ids && (has_ticks || !filter->has_tid))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"fromId and toId go with tid, and not with from or to");
	if (has_ticks && !untimed)
		TRF_TRY(find_tick(report, &ns_per_tick, error));
	TRF_TRY(narrow_end(report, filter, has_ids ? "fromId" : "from", ns_per_tick, false, error));
	return narrow_end(report, filter, has_ids ? "toId" : "to", ns_per_tick, true, error);
}

/* The wall-clock time of an item, and the item at a time. */
#include "pt/timing.h"
#include "trace/cursor.h"
#include "trace/index.h"

#include <math.h>

static double since_start(const struct trf_trace *trace, uint64_t tsc)
{
	return (double)(int64_t)(trf_tsc_to_ns(&trace->timebase, tsc) -
				 trf_tsc_to_ns(&trace->timebase, trace->first_tsc));
}

/* LLDB's rule: an item takes at most one tick, and the rest until the next reading is a pause. */
static enum trf_status time_by_ticks(const struct trf_thread *thread, uint64_t id, double *time_ns)
{
	const struct trf_index *index = &thread->index;
	const struct trf_stamp *rise = trf_stamp_at(&index->rises, id);

	if (!rise)
		return TRF_ERROR_UNAVAILABLE;

	bool is_last = rise == TRF_LAST(&index->rises);
	uint64_t items = (is_last ? index->items : rise[1].id) - rise->id;
	uint64_t ticks = is_last ? items : TRF_MIN(items, rise[1].value - rise->value);
	double start = since_start(thread->trace, rise->value);
	double span = TRF_MAX(since_start(thread->trace, rise->value + ticks) - start, 1);

	*time_ns = start + (double)(id - rise->id) * span / (double)items;
	return TRF_OK;
}

static enum trf_status time_by_readings(struct trf_cursor *cursor, uint64_t id, double *time_ns)
{
	const struct trf_trace *trace = cursor->thread->trace;
	const struct trf_portion *portion = cursor->portion;
	bool is_instruction = cursor->window[id - cursor->window_id].kind == TRF_ITEM_INSTRUCTION;
	uint64_t tsc = portion->start_tsc;
	double ticks = 0;

	if (portion->extent.stream) {
		if (!trf_cursor_survey(cursor, portion->extent))
			return TRF_ERROR_MEMORY;
		trf_walk_item_time(&cursor->survey, portion->first_item + (id - portion->first_id),
				   is_instruction, &tsc, &ticks);
	}
	if (!tsc || tsc == UINT64_MAX)
		return TRF_ERROR_UNAVAILABLE;

	/* Segments are timed apart, so each is kept between its neighbours. */
	ticks += (double)(int64_t)(tsc - trace->first_tsc);
	if (portion->start_tsc)
		ticks = TRF_MAX(ticks, (double)(int64_t)(portion->start_tsc - trace->first_tsc));
	if (portion != TRF_LAST(&cursor->thread->index.portions) && portion[1].start_tsc)
		ticks = TRF_MIN(ticks, (double)(portion[1].start_tsc - trace->first_tsc));
	*time_ns = ticks * trf_ns_per_tick(&trace->timebase);
	return TRF_OK;
}

enum trf_status trf_cursor_time_of(struct trf_cursor *cursor, uint64_t id, double *time_ns)
{
	const struct trf_trace *trace = cursor->thread->trace;

	if (!trace->timebase.multiplier)
		return TRF_ERROR_UNAVAILABLE;
	return cursor->spreads_time ? time_by_readings(cursor, id, time_ns)
				    : time_by_ticks(cursor->thread, id, time_ns);
}

enum trf_status trf_cursor_time(struct trf_cursor *cursor, double *time_ns)
{
	if (!cursor || !time_ns)
		return TRF_ERROR_ARGUMENT;
	if (!trf_cursor_has_item(cursor))
		return TRF_ERROR_NO_ITEM;
	if (cursor->spreads_time)
		TRF_TRY(trf_cursor_load(cursor));
	return trf_cursor_time_of(cursor, cursor->position, time_ns);
}

/* The ids [*low, *high] hold the answer, going by the portions' start times. */
static void narrow(const struct trf_thread *thread, double time_ns, uint64_t *low, uint64_t *high)
{
	const struct trf_trace *trace = thread->trace;
	const struct trf_index *index = &thread->index;
	double ticks = TRF_MIN(TRF_MAX(time_ns / trf_ns_per_tick(&trace->timebase), 0), 0x1p62);
	uint64_t tsc = trace->first_tsc + (uint64_t)ticks;
	size_t earlier = TRF_COUNT_UP_TO(&index->portions, start_tsc, tsc - TRF_MIN(tsc, 2));
	size_t not_later = TRF_COUNT_UP_TO(&index->portions, start_tsc, tsc + 2);

	if (earlier)
		*low = index->portions.items[earlier - 1].first_id;
	if (not_later < index->portions.count)
		*high = index->portions.items[not_later].first_id;
}

enum trf_status trf_cursor_go_to_time(struct trf_cursor *cursor, double time_ns)
{
	if (!cursor || isnan(time_ns))
		return TRF_ERROR_ARGUMENT;

	const struct trf_thread *thread = cursor->thread;
	uint64_t low = 0, high = thread->index.items;
	int64_t position = cursor->position;
	enum trf_status status = TRF_OK;

	if (!thread->trace->timebase.multiplier || !thread->index.ticks.count)
		return TRF_ERROR_UNAVAILABLE;
	if (cursor->spreads_time)
		narrow(thread, time_ns, &low, &high);
	while (low < high && (status == TRF_OK || status == TRF_ERROR_UNAVAILABLE)) {
		double found;

		cursor->position = (int64_t)(low + (high - low) / 2);
		status = trf_cursor_time(cursor, &found);
		if (status == TRF_OK && found >= time_ns)
			high = cursor->position;
		else
			low = cursor->position + 1;
	}
	cursor->position = position;
	return status == TRF_OK || status == TRF_ERROR_UNAVAILABLE
		       ? trf_cursor_go_to_id(cursor, low)
		       : status;
}

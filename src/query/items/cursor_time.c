/* The wall-clock time of an item, and the item at a time. */
#include "index/index.h"
#include "query/items/cursor.h"

#include <math.h>

enum trf_status trf_cursor_tsc_of(struct trf_cursor *cursor, uint64_t id, uint64_t *tsc)
{
	const struct trf_index *index = &cursor->thread->index;
	bool is_in_window = id - cursor->window_id < cursor->window_count;
	const struct trf_chunk *chunk = is_in_window ? cursor->chunk : trf_index_find(index, id);
	const struct trf_walk *survey = NULL;

	if (chunk->segment.buffer &&
	    !(survey = cursor->reader->survey(cursor->reader, &chunk->segment, chunk->first_item)))
		return TRF_ERROR_MEMORY;
	*tsc = trf_index_time(index, chunk, survey, id);
	return TRF_OK;
}

enum trf_status trf_cursor_time_of(struct trf_cursor *cursor, uint64_t id, double *time_ns)
{
	const struct trf_trace *trace = cursor->thread->trace;
	uint64_t tsc = 0;

	if (trace->timebase.multiplier)
		TRF_TRY(trf_cursor_tsc_of(cursor, id, &tsc));
	if (!tsc)
		return TRF_ERROR_UNAVAILABLE;
	*time_ns = (double)(int64_t)(tsc - trace->first_tsc) * trf_ns_per_tick(&trace->timebase);
	return TRF_OK;
}

enum trf_status trf_cursor_time(struct trf_cursor *cursor, double *time_ns)
{
	if (!cursor || !time_ns)
		return TRF_ERROR_ARGUMENT;
	if (!trf_cursor_has_item(cursor))
		return TRF_ERROR_NO_ITEM;
	return trf_cursor_time_of(cursor, cursor->position, time_ns);
}

/* The ids [*low, *high] hold the answer, going by the chunks' start times. */
static void narrow(const struct trf_thread *thread, double time_ns, uint64_t *low, uint64_t *high)
{
	const struct trf_trace *trace = thread->trace;
	const struct trf_index *index = &thread->index;
	double ticks = TRF_MIN(TRF_MAX(time_ns / trf_ns_per_tick(&trace->timebase), 0), 0x1p62);
	uint64_t tsc = trace->first_tsc + (uint64_t)ticks;
	size_t earlier = TRF_COUNT_UP_TO(&index->chunks, start_tsc, tsc - TRF_MIN(tsc, 2));
	size_t not_later = TRF_COUNT_UP_TO(&index->chunks, start_tsc, tsc + 2);

	if (earlier)
		*low = index->chunks.items[earlier - 1].first_id;
	if (not_later < index->chunks.count)
		*high = index->chunks.items[not_later].first_id;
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
	narrow(thread, time_ns, &low, &high);
	while (low < high && (status == TRF_OK || status == TRF_ERROR_UNAVAILABLE)) {
		double found;

		cursor->position = (int64_t)(low + (high - low) / 2);
		status = trf_cursor_time(cursor, &found);
		if (status == TRF_OK && found >= time_ns - TRF_TIME_SLACK_NS)
			high = cursor->position;
		else
			low = cursor->position + 1;
	}
	cursor->position = position;
	return status == TRF_OK || status == TRF_ERROR_UNAVAILABLE
		       ? trf_cursor_go_to_id(cursor, low)
		       : status;
}

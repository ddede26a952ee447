#include "query/overview/overview.h"

#include "index/index.h"
#include "query/range.h"

/*
 * A picture that is finer than the lowest level is replayed. With cells of about so many items,
 * that takes a few milliseconds. A very long trace gets wider ones, to save memory.
 */
enum { CELL_ITEMS = 16000, MOST_COLUMNS = 300000, MOST_PACES = 4096 };

/* A grid of so few cells needs no coarser one. */
enum { FEW_CELLS = 4096 };

static unsigned class_of(uint64_t ticks)
{
	return ticks ? 64 - __builtin_clzll(ticks) : 0;
}

/* The calls of a class are about equally long, so those that touch a period start near it. */
static int by_class_and_start(const void *left, const void *right)
{
	const struct trf_long_call *a = left, *b = right;

	if (a->track != b->track)
		return TRF_ORDER(a->track, b->track);
	return class_of(a->ticks) != class_of(b->ticks)
		       ? TRF_ORDER(class_of(a->ticks), class_of(b->ticks))
		       : TRF_ORDER(a->start, b->start);
}

static const struct trf_long_call *first_from(const trf_long_calls *calls, uint32_t track,
					      uint64_t ticks, uint64_t start)
{
	const struct trf_long_call wanted = {start, ticks, .track = track};
	size_t place =
		TRF_PARTITION(calls->count, at, by_class_and_start(&calls->items[at], &wanted) < 0);

	return place < calls->count && calls->items[place].track == track ? &calls->items[place]
									  : NULL;
}

bool trf_overview_calls(const struct trf_overview *overview, uint32_t track,
			struct trf_period period, uint64_t least,
			bool (*visit)(void *context, const struct trf_long_call *call),
			void *context)
{
	const trf_long_calls *calls = &overview->sketch.calls;

	for (const struct trf_long_call *call; (call = first_from(calls, track, least, 0));) {
		unsigned class = class_of(call->ticks);

		least = (uint64_t)1 << class;
		call = first_from(calls, track, call->ticks,
				  period.from - TRF_MIN(period.from, least));
		for (; call && call <= TRF_LAST(calls) && call->track == track &&
		       call->ticks < least && call->start <= period.to;
		     call++)
			if (trf_call_touches(call, period) && !visit(context, call))
				return false;
	}
	return true;
}

/* A stream that starts or ends at one of these ids makes up no time inside @p period. */
static void ids_by_chunks(const struct trf_index *index, struct trf_period period, uint64_t ids[2])
{
	const struct trf_chunk *chunks = index->chunks.items;
	size_t earlier = TRF_PARTITION(index->chunks.count, at, chunks[at].start_tsc < period.from);
	size_t not_later = TRF_COUNT_UP_TO(&index->chunks, start_tsc, period.to);

	if (earlier)
		ids[0] = chunks[earlier - 1].first_id;
	if (not_later < index->chunks.count)
		ids[1] = chunks[not_later].first_id + 1;
}

static void ids_by_landmarks(const trf_stamps *landmarks, struct trf_period period, uint64_t ids[2])
{
	size_t earlier =
		TRF_PARTITION(landmarks->count, at, landmarks->items[at].value < period.from);
	size_t not_later = TRF_COUNT_UP_TO(landmarks, value, period.to);

	if (earlier)
		ids[0] = landmarks->items[earlier - 1].id;
	if (not_later < landmarks->count)
		ids[1] = landmarks->items[not_later].id + 1;
}

struct trf_range trf_overview_range(const struct trf_overview *overview, struct trf_range whole,
				    struct trf_period period)
{
	const struct trf_track *track = trf_overview_track(overview, whole.thread->number);
	uint64_t origin = overview->plan.clock.origin_ticks, ids[2] = {0, UINT64_MAX};

	if (!overview->plan.clock.is_time) {
		ids[0] = period.from - (period.from > 0);
		ids[1] = period.to + 1;
	} else if (whole.thread->index.items) {
		ids_by_chunks(&whole.thread->index,
			      (struct trf_period){period.from ? origin + period.from : 0,
						  origin + period.to},
			      ids);
	} else if (track) {
		ids_by_landmarks(&track->landmarks, period, ids);
	}
	whole.from_id = TRF_MAX(whole.from_id, ids[0]);
	whole.to_id = TRF_MIN(whole.to_id, ids[1]);
	return whole;
}

static int by_size(const void *left, const void *right)
{
	return TRF_ORDER(*(const double *)left, *(const double *)right);
}

/* Ticks for each item where the code runs on, without the waits that stretch some chunks. */
static double usual_pace(const trf_ranges *ranges)
{
	double paces[MOST_PACES];
	size_t count = 0, chunks = 0, seen = 0;

	TRF_EACH(range, ranges)
		chunks += range->thread->index.chunks.count;
	TRF_EACH(range, ranges) {
		const struct trf_index *index = &range->thread->index;

		TRF_EACH(chunk, &index->chunks) {
			uint64_t end = trf_chunk_end_tsc(index, chunk);

			if (seen++ % (chunks / MOST_PACES + 1) == 0 && chunk->segment.buffer &&
			    chunk->start_tsc && end != UINT64_MAX && end > chunk->start_tsc)
				paces[count++] =
					(double)(end - chunk->start_tsc) /
					(double)(trf_chunk_end(index, chunk) - chunk->first_id);
		}
	}
	qsort(paces, count, sizeof(*paces), by_size);
	return count ? paces[count / 3] : 1;
}

/* Starting wide enough saves sketching finely what would only be widened later. */
static void choose_cells(struct trf_overview *overview)
{
	struct trf_sketch_plan *plan = &overview->plan;
	uint64_t items = 0;

	TRF_EACH(range, &overview->ranges)
		items += range->to_id - range->from_id;

	double ticks = (double)TRF_MAX(CELL_ITEMS, items / MOST_COLUMNS) *
		       (plan->clock.is_time ? usual_pace(&overview->ranges) : 1);
	plan->shift = trf_shift_for((uint64_t)TRF_MIN(ticks * 0.75, 0x1p40));
	plan->threshold = (uint64_t)1 << plan->shift;
}

/* About how many ticks the trace lasts. */
static uint64_t expected_length(const struct trf_overview *overview, const struct trf_calls *calls)
{
	uint64_t end = calls->end_ticks;

	TRF_EACH(range, &overview->ranges) {
		const struct trf_index *index = &range->thread->index;

		if (!calls->clock.is_time)
			end = TRF_MAX(end, index->items);
		else if (index->ticks.count)
			end = TRF_MAX(end, TRF_LAST(&index->ticks)->value);
	}
	return end - TRF_MIN(end, calls->clock.origin_ticks);
}

static enum trf_status make_plan(struct trf_overview *overview,
				 const struct trf_overview_options *options,
				 struct trf_error *error)
{
	struct trf_sketch_plan *plan = &overview->plan;
	struct trf_trace *trace = plan->trace;
	struct trf_calls *calls;

	TRF_TRY(trf_calls_open(*trace->threads.items, &plan->options, &calls, error));
	plan->clock = calls->clock;
	/* The ids of several threads make no axis for a strand. */
	plan->ignores_strands = calls->has_strands && !plan->clock.is_time;
	overview->has_strands = calls->has_strands && plan->clock.is_time;

	enum trf_status status =
		trf_ranges_of(trace, &options->filter, options->monitor, &overview->ranges, error);
	uint64_t length = expected_length(overview, calls);
	trf_calls_close(calls);
	if (status != TRF_OK || !options->zooms)
		return status;
	if (trf_trace_has_stream(trace, TRF_STREAM_ITEMS))
		choose_cells(overview);
	plan->presence = calloc(1, sizeof(*plan->presence));
	if (!plan->presence)
		return trf_no_memory(error);
	plan->presence->shift = trf_shift_for(length / TRF_SLOTS + 1);
	return TRF_OK;
}

static bool place_tracks(struct trf_overview *overview)
{
	struct trf_sketch *sketch = &overview->sketch;

	overview->first = sketch->tracks.count ? UINT64_MAX : 0;
	TRF_EACH(track, &sketch->tracks) {
		while (overview->places.count <= track->number)
			if (!TRF_PUSH(&overview->places, 0))
				return false;
		overview->places.items[track->number] = track - sketch->tracks.items + 1;
		overview->first = TRF_MIN(overview->first, track->first);
		overview->last = TRF_MAX(overview->last, track->last);
	}
	return true;
}

static void deepen(struct trf_overview *overview, uint32_t number, uint32_t depths)
{
	struct trf_track *track = (struct trf_track *)trf_overview_track(overview, number);

	if (track)
		track->depths = TRF_MAX(track->depths, depths);
}

/* A level is kept only if it has at most half as much to look through as the one below. */
static bool add_levels(struct trf_overview *overview)
{
	const trf_long_calls *calls = &overview->sketch.calls;
	struct trf_level *below = overview->levels.items;

	for (unsigned shift = below->grid.shift + 2; overview->last >> (shift - 2); shift += 2) {
		struct trf_level level = {(uint64_t)1 << shift, .grid.shift = shift};
		size_t shorter = 0, longer = 0;

		trf_grid_add_all(&level.grid, &below->grid);
		TRF_EACH(call, calls) {
			longer += call->ticks >= level.threshold;
			if (call->ticks < below->threshold || call->ticks >= level.threshold)
				continue;
			trf_grid_add_long_call(&level.grid, call);
			shorter++;
		}
		trf_grid_tidy(&level.grid, shift);

		bool has_memory = !level.grid.failed;
		bool helps = 2 * level.grid.cells.count <= below->grid.cells.count + shorter;
		if (!has_memory || !helps || !(has_memory = TRF_PUSH(&overview->levels, level)))
			trf_grid_free(&level.grid);
		below = TRF_LAST(&overview->levels);
		if (!has_memory || below->grid.cells.count + longer + !helps * shorter < FEW_CELLS)
			return has_memory;
	}
	return true;
}

static enum trf_status build(struct trf_overview *overview,
			     const struct trf_overview_options *options, struct trf_error *error)
{
	struct trf_sketch *sketch = &overview->sketch;

	TRF_TRY(make_plan(overview, options, error));
	TRF_TRY(trf_sketch_draw(&overview->plan, sketch, error));
	overview->plan.options.monitor = NULL;
	overview->plan.rider = NULL;
	if (!place_tracks(overview) ||
	    !TRF_PUSH(&overview->levels, (struct trf_level){sketch->threshold, sketch->grid}))
		return trf_no_memory(error);
	TRF_EACH(call, &sketch->calls)
		deepen(overview, call->track, call->depth + 1);
	TRF_EACH(column, &sketch->grid.columns)
		deepen(overview, column->track, column->first_depth + column->depths);
	TRF_SORT(&sketch->calls, by_class_and_start);
	return !options->zooms || add_levels(overview) ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_overview_make(struct trf_trace *trace,
				  const struct trf_overview_options *options,
				  struct trf_overview **out, struct trf_error *error)
{
	*out = NULL;
	TRF_TRY(trf_calls_check(trace, &options->filter, error));

	struct trf_overview *overview = calloc(1, sizeof(*overview));
	if (!overview)
		return trf_no_memory(error);
	overview->plan = (struct trf_sketch_plan){
		.trace = trace,
		.ranges = &overview->ranges,
		.options = {.size = sizeof(overview->plan.options),
			    .inlines = options->inlines,
			    .untimed = options->untimed,
			    .monitor = options->monitor,
			    .system_calls = true},
		.most_calls = options->most_calls,
		.most_cells = options->most_cells,
		.rider = options->rider,
	};

	enum trf_status status = build(overview, options, error);
	if (status == TRF_OK)
		*out = overview;
	else
		trf_overview_free(overview);
	return status;
}

void trf_overview_free(void *memory)
{
	struct trf_overview *overview = memory;

	if (!overview)
		return;
	for (size_t i = 1; i < overview->levels.count; i++)
		trf_grid_free(&overview->levels.items[i].grid);
	free(overview->levels.items);
	trf_sketch_free(&overview->sketch);
	free(overview->places.items);
	free(overview->ranges.items);
	free(overview->plan.presence);
	free(overview);
}

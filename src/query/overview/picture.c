#include "query/overview/picture.h"

struct painter {
	const struct trf_overview *overview;
	const struct trf_sight *sight;
	struct trf_picture *picture;
	struct trf_rows rows; /* Those at hand. */
};

int trf_call_order(const struct trf_long_call *a, const struct trf_long_call *b)
{
	if (a->start != b->start)
		return TRF_ORDER(a->start, b->start);
	if (a->thread != b->thread)
		return TRF_ORDER(a->thread, b->thread);
	if (a->id != b->id)
		return TRF_ORDER(a->id, b->id);
	if (a->depth != b->depth)
		return TRF_ORDER(a->depth, b->depth);
	return a->end_id != b->end_id ? TRF_ORDER(a->end_id, b->end_id)
				      : TRF_ORDER(a->ticks, b->ticks);
}

static int by_row(const void *left, const void *right)
{
	const struct trf_long_call *a = left, *b = right;

	if (a->track != b->track)
		return TRF_ORDER(a->track, b->track);
	return a->depth != b->depth ? TRF_ORDER(a->depth, b->depth) : trf_call_order(a, b);
}

static size_t count_rows(const struct painter *painter)
{
	return painter->sight->rows ? painter->sight->row_count : painter->overview->places.count;
}

static struct trf_rows rows_at(const struct painter *painter, size_t index)
{
	return painter->sight->rows ? painter->sight->rows[index]
				    : (struct trf_rows){index, 0, UINT32_MAX};
}

/* None if the track is out of sight. */
static struct trf_rows rows_of(const struct painter *painter, uint32_t track)
{
	size_t count = count_rows(painter);
	size_t index = TRF_PARTITION(count, at, rows_at(painter, at).track < track);

	return index < count && rows_at(painter, index).track == track ? rows_at(painter, index)
								       : (struct trf_rows){0};
}

static bool add_call(void *context, const struct trf_long_call *call)
{
	const struct painter *painter = context;
	struct trf_picture *picture = painter->picture;

	if (call->depth < painter->rows.first_depth || call->depth >= painter->rows.end_depth ||
	    (painter->sight->has_function && call->function != painter->sight->function))
		return true;
	if (call->ticks >= picture->threshold)
		return TRF_PUSH(&picture->calls, *call);
	trf_grid_add_long_call(&picture->grid, call);
	return true;
}

static void add_columns(const struct painter *painter, const struct trf_grid *grid)
{
	struct trf_period period = painter->picture->period;
	struct trf_rows rows = painter->rows;
	size_t end = trf_grid_find(grid, rows.track, (period.to >> grid->shift) + 1);

	for (size_t at = trf_grid_find(grid, rows.track, period.from >> grid->shift); at < end;
	     at++)
		trf_grid_add_column(&painter->picture->grid, grid, &grid->columns.items[at],
				    rows.first_depth, rows.end_depth);
}

/* Adds the cells of @p grid, and the overview's calls that last at least @p least. */
static bool add_rows(struct painter *painter, const struct trf_grid *grid, uint64_t least)
{
	for (size_t i = 0; i < count_rows(painter); i++) {
		painter->rows = rows_at(painter, i);
		add_columns(painter, grid);
		if (!trf_overview_calls(painter->overview, painter->rows.track,
					painter->picture->period, least, add_call, painter))
			return false;
	}
	return true;
}

static void set_zoom(struct trf_picture *picture, struct trf_period period, unsigned shift)
{
	uint64_t width = (uint64_t)1 << shift;

	picture->grid.shift = shift;
	picture->threshold = shift ? width : 0;
	picture->period = (struct trf_period){period.from & -width, period.to | (width - 1)};
}

/* Widens @p found to hold the short calls of these rows that touch @p period. */
static void find_short_calls(const struct trf_overview *overview, struct trf_rows rows,
			     struct trf_period period, struct trf_period *found)
{
	const struct trf_grid *grid = &overview->sketch.grid;
	uint64_t margin = overview->sketch.threshold;
	size_t end = trf_grid_find(grid, rows.track, (period.to >> grid->shift) + 1);

	/* A call that ends just as the period begins is in the column before. */
	for (size_t at = trf_grid_find(grid, rows.track,
				       (period.from - (period.from > 0)) >> grid->shift);
	     at < end; at++) {
		const struct trf_column *column = &grid->columns.items[at];
		uint64_t from = TRF_MAX(column->number << grid->shift, period.from);
		uint64_t to = TRF_MIN((column->number + 1) << grid->shift, period.to);

		if (column->first_depth >= rows.end_depth ||
		    column->first_depth + column->depths <= rows.first_depth)
			continue;
		found->from = TRF_MIN(found->from, from - TRF_MIN(from, margin));
		found->to = TRF_MAX(found->to, to + margin);
	}
}

static const struct trf_period NO_PERIOD = {UINT64_MAX, 0};

/* A strand may have run on any thread. */
static bool plan_replay(const struct painter *painter, trf_ranges *ranges)
{
	const struct trf_overview *overview = painter->overview;
	struct trf_period sight = painter->picture->period, period = NO_PERIOD;

	for (size_t i = 0; overview->has_strands && i < count_rows(painter); i++)
		find_short_calls(overview, rows_at(painter, i), sight, &period);
	TRF_EACH(whole, &overview->ranges) {
		if (!overview->has_strands) {
			period = NO_PERIOD;
			find_short_calls(overview, rows_of(painter, whole->thread->number), sight,
					 &period);
		}
		if (period.from > period.to)
			continue;

		struct trf_range range = trf_overview_range(overview, *whole, period);
		if (range.from_id < range.to_id && !TRF_PUSH(ranges, range))
			return false;
	}
	return true;
}

static bool is_not_around(void *context, const struct trf_long_call *call)
{
	const struct trf_long_call *part = context;

	return call->depth != part->depth || call->function != part->function ||
	       call->start > part->start || call->start + call->ticks < part->start + part->ticks;
}

/* Where a replay starts and stops, it cuts long calls short. The overview has those whole. */
static bool is_short(const struct trf_overview *overview, struct trf_long_call *call)
{
	return call->ticks < overview->sketch.threshold &&
	       (!call->unseen || trf_overview_calls(overview, call->track,
						    (struct trf_period){call->start, call->start},
						    0, is_not_around, call));
}

static bool add_replayed(struct painter *painter, const struct trf_sketch *replayed)
{
	if (!add_rows(painter, &replayed->grid, 0))
		return false;
	painter->rows = rows_of(painter, 0);
	TRF_EACH(call, &replayed->calls) {
		if (call->track != painter->rows.track || !painter->rows.end_depth)
			painter->rows = rows_of(painter, call->track);
		if (painter->rows.end_depth && trf_call_touches(call, painter->picture->period) &&
		    is_short(painter->overview, call) && !add_call(painter, call))
			return false;
	}
	return true;
}

static enum trf_status replay(struct painter *painter, struct trf_error *error)
{
	const struct trf_sight *sight = painter->sight;
	struct trf_picture *picture = painter->picture;
	struct trf_sketch replayed = {.grid.shift = sight->shift};
	trf_ranges ranges = {0};
	struct trf_sketch_plan plan = {
		.trace = painter->overview->plan.trace,
		.ranges = &ranges,
		.options = painter->overview->plan.options,
		.clock = painter->overview->plan.clock,
		.ignores_strands = painter->overview->plan.ignores_strands,
		.threshold = TRF_MIN(picture->threshold, painter->overview->sketch.threshold),
		.shift = sight->shift,
		.keeps_unseen = true,
		.has_function = sight->has_function,
		.function = sight->function,
	};
	enum trf_status status = plan_replay(painter, &ranges) ? TRF_OK : trf_no_memory(error);

	plan.options.monitor = sight->monitor;
	if (status == TRF_OK && ranges.count)
		status = trf_sketch_draw(&plan, &replayed, error);
	if (status == TRF_OK && !add_replayed(painter, &replayed))
		status = trf_no_memory(error);
	trf_sketch_free(&replayed);
	free(ranges.items);
	return status;
}

/* Where the clock stands still, any number of calls can be in one tick. */
static void sum_instant_calls(struct trf_picture *picture)
{
	size_t kept = 0;

	picture->threshold = 1;
	TRF_EACH(call, &picture->calls) {
		if (call->ticks)
			picture->calls.items[kept++] = *call;
		else
			trf_grid_add_long_call(&picture->grid, call);
	}
	picture->calls.count = kept;
}

enum trf_status trf_picture_take(const struct trf_overview *overview, const struct trf_sight *sight,
				 struct trf_picture *picture, struct trf_error *error)
{
	struct painter painter = {overview, sight, .picture = picture};
	const struct trf_level *lowest = overview->levels.items;
	const struct trf_level *level = TRF_LAST(&overview->levels);

	*picture = (struct trf_picture){0};
	set_zoom(picture, sight->period, sight->shift);
	while (level > lowest && level->grid.shift > sight->shift)
		level--;
	if (lowest->threshold > picture->threshold || lowest->grid.shift > sight->shift)
		TRF_TRY(replay(&painter, error));
	else if (!add_rows(&painter, &level->grid, level == lowest ? 0 : level->threshold))
		return trf_no_memory(error);
	if (!sight->shift && sight->most_calls && picture->calls.count > sight->most_calls)
		sum_instant_calls(picture);
	trf_grid_tidy(&picture->grid, sight->shift);
	TRF_SORT(&picture->calls, by_row);
	return picture->grid.failed ? trf_no_memory(error) : TRF_OK;
}

enum trf_status trf_picture_of_all(const struct trf_overview *overview, struct trf_picture *picture,
				   struct trf_error *error)
{
	struct painter painter = {overview, &(struct trf_sight){.rows = NULL}, .picture = picture};

	*picture = (struct trf_picture){0};
	set_zoom(picture, (struct trf_period){overview->first, overview->last},
		 overview->sketch.grid.shift);
	picture->threshold = overview->sketch.threshold;

	bool has_memory = add_rows(&painter, &overview->sketch.grid, 0);
	trf_grid_tidy(&picture->grid, picture->grid.shift);
	TRF_SORT(&picture->calls, by_row);
	return has_memory && !picture->grid.failed ? TRF_OK : trf_no_memory(error);
}

void trf_picture_free(struct trf_picture *picture)
{
	free(picture->calls.items);
	trf_grid_free(&picture->grid);
}

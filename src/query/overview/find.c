#include "query/overview/find.h"

#include "index/index.h"

#include <string.h>

static enum trf_status find_nothing(const struct trf_finder *finder)
{
	return trf_fail(finder->error, TRF_ERROR_NO_ITEM, "there is no such call");
}

static bool holds(const struct trf_long_call *call, uint32_t thread, uint64_t id)
{
	bool is_after_start = call->thread == thread && call->id <= id;
	bool is_before_end = call->end_thread == thread && (id < call->end_id || id == call->id);

	return call->thread == call->end_thread ? is_after_start && is_before_end
						: is_after_start || is_before_end;
}

static bool fits(const struct trf_long_call *call, const struct trf_call_clues *clues,
		 struct trf_calls *names)
{
	struct trf_function_info info;

	return holds(call, clues->thread->number, clues->id) &&
	       (clues->depth == UINT64_MAX || call->depth == clues->depth) &&
	       (!clues->function || (trf_calls_function(names, call->function, &info) == TRF_OK &&
				     !strcmp(info.name, clues->function)));
}

/* A strand that waits holds its thread's ids too, but the one that runs has begun a call since. */
static bool fits_better(const struct trf_long_call *call, const struct trf_long_call *best,
			uint64_t id)
{
	if ((call->id == id) != (best->id == id))
		return call->id == id;
	if ((call->function == TRF_FUNCTION_SUSPENDED) !=
	    (best->function == TRF_FUNCTION_SUSPENDED))
		return best->function == TRF_FUNCTION_SUSPENDED;
	return trf_call_order(call, best) > 0;
}

static enum trf_status find_in(const struct trf_finder *finder, const struct trf_call_clues *clues,
			       struct trf_period period, struct trf_long_call *found)
{
	const struct trf_overview *overview = finder->overview;
	const struct trf_rows rows = {clues->thread->number, 0, UINT32_MAX};
	const struct trf_sight sight = {period, .rows = overview->has_strands ? NULL : &rows,
					.row_count = 1, .monitor = finder->monitor};
	const struct trf_long_call *best = NULL;
	struct trf_picture picture;
	struct trf_calls *names;

	TRF_TRY(trf_calls_open(clues->thread, &overview->plan.options, &names, finder->error));

	enum trf_status status = trf_picture_take(overview, &sight, &picture, finder->error);
	TRF_EACH(call, &picture.calls)
		if (fits(call, clues, names) && (!best || fits_better(call, best, clues->id)))
			best = call;
	if (status == TRF_OK && best)
		*found = *best;
	trf_picture_free(&picture);
	trf_calls_close(names);
	return status == TRF_OK && !best ? find_nothing(finder) : status;
}

/* The ticks of the chunk that holds an item, or of the landmarks around it. */
static struct trf_period period_around(const struct trf_overview *overview,
				       const struct trf_thread *thread, uint64_t id)
{
	const struct trf_track *track = trf_overview_track(overview, thread->number);
	uint64_t origin = overview->plan.clock.origin_ticks;
	struct trf_period period = {0, overview->last};

	if (!overview->plan.clock.is_time)
		return (struct trf_period){id, id};
	if (id < thread->index.items) {
		const struct trf_chunk *chunk = trf_index_find(&thread->index, id);
		uint64_t from = trf_index_find(&thread->index, id - (id > 0))->start_tsc;

		period.from = TRF_MIN(from - TRF_MIN(from, origin), period.to);
		period.to = TRF_MIN(trf_chunk_end_tsc(&thread->index, chunk) - origin, period.to);
	} else if (track) {
		size_t passed = TRF_COUNT_UP_TO(&track->landmarks, id, id);

		if (passed)
			period.from = track->landmarks.items[passed - 1].value;
		if (passed < track->landmarks.count)
			period.to = track->landmarks.items[passed].value;
	}
	return period;
}

enum trf_status trf_find_call(const struct trf_finder *finder, const struct trf_call_clues *clues,
			      struct trf_long_call *found)
{
	if (clues->id > INT64_MAX / 2)
		return find_nothing(finder);
	if (clues->ticks <= finder->overview->last) {
		enum trf_status status = find_in(
			finder, clues, (struct trf_period){clues->ticks, clues->ticks}, found);

		if (status == TRF_OK ? found->id == clues->id : status != TRF_ERROR_NO_ITEM)
			return status;
	}
	return find_in(finder, clues, period_around(finder->overview, clues->thread, clues->id),
		       found);
}

enum trf_status trf_find_callers(const struct trf_finder *finder, const struct trf_long_call *call,
				 size_t most, trf_long_calls *callers)
{
	const struct trf_rows rows = {call->track, call->depth - TRF_MIN(call->depth, most),
				      call->depth};
	const struct trf_sight sight = {
		{call->start, call->start}, .rows = &rows, 1, .monitor = finder->monitor};
	struct trf_picture picture;
	enum trf_status status =
		trf_picture_take(finder->overview, &sight, &picture, finder->error);
	uint32_t depth = call->depth;

	/* At each depth, the caller is the last call that began before. */
	for (size_t i = picture.calls.count; status == TRF_OK && i--;) {
		const struct trf_long_call *other = &picture.calls.items[i];

		if (other->depth >= depth || trf_call_order(other, call) > 0)
			continue;
		depth = other->depth;
		if (!TRF_PUSH(callers, *other))
			status = trf_no_memory(finder->error);
	}
	trf_picture_free(&picture);
	return status;
}

struct search {
	const struct trf_overview *overview;
	struct trf_long_call from;
	int direction; /* 1 or -1. */
	struct trf_sight sight;
	uint64_t width; /* Of the next period, in a search for a function. */
};

/* From @p near to the far side of the next column that has a short call in the row. */
static struct trf_period next_in_row(const struct search *search, uint64_t near)
{
	const struct trf_grid *grid = &search->overview->sketch.grid;
	const struct trf_rows *row = search->sight.rows;
	bool forwards = search->direction > 0;
	size_t at = trf_grid_find(grid, row->track, (near >> grid->shift) + !forwards) - !forwards;

	for (; at < grid->columns.count && grid->columns.items[at].track == row->track;
	     at += search->direction) {
		const struct trf_column *column = &grid->columns.items[at];

		if (trf_column_cell(grid, column, row->first_depth))
			return forwards ? (struct trf_period){near, ((column->number + 1)
								     << grid->shift) -
									    1}
					: (struct trf_period){column->number << grid->shift, near};
	}
	return forwards ? (struct trf_period){near, search->overview->last}
			: (struct trf_period){0, near};
}

/* A part of the next slot that may have the function. Parts start small, as it may be frequent. */
static struct trf_period next_of_function(struct search *search, uint64_t near)
{
	const struct trf_presence *presence = search->overview->plan.presence;
	size_t slot = trf_slot_of(presence, near), last = search->direction > 0 ? TRF_SLOTS - 1 : 0;
	uint64_t width = search->width;

	while (slot != last && !trf_may_be_called(presence, search->from.function, slot))
		slot += search->direction;

	struct trf_period whole = {(uint64_t)slot << presence->shift,
				   slot == TRF_SLOTS - 1
					   ? INT64_MAX / 2
					   : ((uint64_t)(slot + 1) << presence->shift) - 1};
	search->width = TRF_MIN(2 * width, INT64_MAX / 4);
	near = TRF_MIN(TRF_MAX(near, whole.from), whole.to);
	return search->direction > 0
		       ? (struct trf_period){near, TRF_MIN(near + width, whole.to)}
		       : (struct trf_period){near - TRF_MIN(width, near - whole.from), near};
}

/* Only a call that starts in the picture's period is surely the nearest. */
static const struct trf_long_call *nearest(const struct search *search,
					   const struct trf_picture *picture)
{
	const struct trf_long_call *best = NULL;

	TRF_EACH(call, &picture->calls)
		if (call->start >= picture->period.from &&
		    trf_call_order(call, &search->from) == search->direction &&
		    (!best || trf_call_order(best, call) == search->direction))
			best = call;
	return best;
}

static enum trf_status run(const struct trf_finder *finder, struct search *search, uint64_t last,
			   struct trf_long_call *found)
{
	struct trf_period *period = &search->sight.period;

	for (uint64_t near = search->from.start; near <= last;
	     near = search->direction > 0 ? period->to + 1 : period->from - 1) {
		struct trf_picture picture;

		*period = search->sight.has_function ? next_of_function(search, near)
						     : next_in_row(search, near);
		if (period->from > last)
			break;
		period->to = TRF_MIN(period->to, last);

		enum trf_status status =
			trf_picture_take(search->overview, &search->sight, &picture, finder->error);
		const struct trf_long_call *best = nearest(search, &picture);
		if (status == TRF_OK && best)
			*found = *best;
		trf_picture_free(&picture);
		if (status != TRF_OK || best)
			return status;
	}
	return find_nothing(finder);
}

/* The next call one deeper may begin at the very tick at which @p call has ended. */
static enum trf_status check_callee(const struct trf_finder *finder,
				    const struct trf_long_call *call,
				    const struct trf_long_call *callee)
{
	trf_long_calls callers = {0};
	enum trf_status status = trf_find_callers(finder, callee, 1, &callers);
	bool is_inside = callers.count && !trf_call_order(callers.items, call);

	free(callers.items);
	return status == TRF_OK && !is_inside ? find_nothing(finder) : status;
}

enum trf_status trf_find_beside(const struct trf_finder *finder, const struct trf_long_call *call,
				enum trf_way way, struct trf_long_call *found)
{
	const struct trf_overview *overview = finder->overview;
	bool is_callee = way == TRF_WAY_CALLEE, has_function = way >= TRF_WAY_NEXT_CALL;
	const struct trf_rows row = {call->track, call->depth + is_callee,
				     call->depth + is_callee + 1};
	struct search search = {
		.overview = overview,
		.from = *call,
		.direction = way == TRF_WAY_PREVIOUS || way == TRF_WAY_PREVIOUS_CALL ? -1 : 1,
		.sight = {.rows = has_function ? NULL : &row,
			  .row_count = 1,
			  .has_function = has_function,
			  .function = call->function,
			  .monitor = finder->monitor},
		.width = (uint64_t)1 << overview->sketch.grid.shift,
	};

	TRF_TRY(run(finder, &search, is_callee ? call->start + call->ticks : overview->last,
		    found));
	return is_callee ? check_callee(finder, &search.from, found) : TRF_OK;
}

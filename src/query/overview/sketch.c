#include "query/overview/sketch.h"

#include "base/round.h"

enum { LANDMARK_SPACING = 4096 };

/* With many tracks, cells stop growing before they say nothing about time. */
enum { FEWEST_COLUMNS = 256 };

/*
 * Any core may raise the threshold and the shift: if its share of the calls or cells is too large
 * for a limit, so is the whole.
 */
struct drawing {
	const struct trf_sketch_plan *plan;
	_Atomic uint64_t threshold;
	_Atomic unsigned shift;
	struct trf_sketch *sketch;
	struct share *whole;
};

/* What one core, or one track, has taken. */
struct share {
	uint64_t threshold, last;
	trf_long_calls calls;
	struct trf_grid grid;
	size_t tidy_cells; /* How many there were when the grid was last fitted. */

	struct trf_track track;
	trf_long_calls open;
};

#define RAISE(atomic, value)                                                                       \
	for (__typeof__(value) seen_ = *(atomic);                                                  \
	     seen_ < (value) && !atomic_compare_exchange_weak(atomic, &seen_, value);)

static bool is_long(const struct drawing *drawing, const struct trf_long_call *call,
		    uint64_t threshold)
{
	return call->ticks >= threshold || (call->unseen && drawing->plan->keeps_unseen);
}

/* The shift is raised before the threshold, and read after it, so that cells are wide enough. */
static void catch_up(struct drawing *drawing, struct share *share)
{
	uint64_t threshold = drawing->threshold;
	unsigned shift = drawing->shift;
	size_t kept = 0;

	if (share->grid.shift != shift)
		trf_grid_tidy(&share->grid, shift);
	if (share->threshold == threshold)
		return;
	share->threshold = threshold;
	TRF_EACH(call, &share->calls) {
		if (is_long(drawing, call, threshold))
			share->calls.items[kept++] = *call;
		else
			trf_grid_add_long_call(&share->grid, call);
	}
	share->calls.count = kept;
}

static void fit_calls(struct drawing *drawing, struct share *share)
{
	size_t most = drawing->plan->most_calls, count = share->calls.count;
	uint64_t threshold = share->threshold;

	while (count > most && threshold < INT64_MAX / 2) {
		threshold = trf_next_round(threshold);
		count = 0;
		TRF_EACH(call, &share->calls)
			count += call->ticks >= threshold;
	}

	unsigned shift = trf_shift_for(threshold);
	RAISE(&drawing->shift, shift);
	RAISE(&drawing->threshold, threshold);
	catch_up(drawing, share);
}

static void fit_cells(struct drawing *drawing, struct share *share)
{
	struct trf_grid *grid = &share->grid;

	trf_grid_tidy(grid, grid->shift);
	while (grid->cells.count > drawing->plan->most_cells &&
	       share->last >> grid->shift > FEWEST_COLUMNS)
		trf_grid_tidy(grid, grid->shift + 1);
	share->tidy_cells = grid->cells.count;

	unsigned shift = grid->shift;
	RAISE(&drawing->shift, shift);
}

/* A share may go some way past a limit, so that fitting is rare. False if memory ran out. */
static __attribute__((noinline)) bool make_room(struct drawing *drawing, struct share *share)
{
	size_t most_calls = drawing->plan->most_calls, most_cells = drawing->plan->most_cells;

	if (most_calls && share->calls.count > most_calls + most_calls / 4)
		fit_calls(drawing, share);
	if (most_cells && share->grid.cells.count > TRF_MAX(most_cells, 2 * share->tidy_cells))
		fit_cells(drawing, share);
	catch_up(drawing, share);
	return !share->grid.failed;
}

static inline bool is_wanted(const struct trf_sketch_plan *plan, uint32_t function, uint64_t start)
{
	if (plan->presence)
		trf_note_called(plan->presence, function, start);
	return !plan->has_function || function == plan->function;
}

static inline uint64_t since_origin(const struct trf_sketch_plan *plan, uint64_t ticks)
{
	return TRF_MIN(ticks - TRF_MIN(ticks, plan->clock.origin_ticks), INT64_MAX / 2);
}

static __attribute__((flatten)) bool sift(void *context, void *own, struct trf_calls *calls,
					  const struct trf_whole_call *whole, size_t count)
{
	struct drawing *drawing = context;
	const struct trf_sketch_plan plan = *drawing->plan;
	struct share *share = own;
	uint32_t track = calls->track, thread = calls->thread->number;

	if (!make_room(drawing, share) || !TRF_RESERVE(&share->calls, share->calls.count + count))
		return false;
	for (const struct trf_whole_call *call = whole; call < whole + count; call++) {
		uint64_t start = since_origin(&plan, call->start_ticks);

		if (!is_wanted(&plan, call->function, start))
			continue;
		if (call->ticks < share->threshold)
			trf_grid_add_call(&share->grid,
					  &(struct trf_short_call){start, call->ticks, call->id,
								   call->function, call->depth,
								   track});
		else
			share->calls.items[share->calls.count++] = (struct trf_long_call){
				start,
				call->ticks,
				call->id,
				call->end_id,
				.function = call->function,
				.depth = call->depth,
				.track = track,
				.thread = thread,
				.end_thread = thread,
			};
	}
	share->last = TRF_MAX(share->last, since_origin(&plan, whole[count - 1].start_ticks));
	return true;
}

static bool enter(struct share *share, const struct trf_calls *calls,
		  const struct trf_call_event *entry, uint64_t ticks)
{
	trf_stamps *landmarks = &share->track.landmarks;
	uint64_t last_id = landmarks->count ? TRF_LAST(landmarks)->id : 0;

	if (!calls->thread->index.items && entry->id - last_id >= LANDMARK_SPACING &&
	    !TRF_PUSH(landmarks, (struct trf_stamp){entry->id, ticks}))
		return false;
	return TRF_PUSH(&share->open, (struct trf_long_call){
					      .start = ticks,
					      .id = entry->id,
					      .function = entry->function,
					      .unseen = entry->is_unseen * TRF_UNSEEN_ENTRY,
					      .depth = share->open.count,
					      .track = calls->track,
					      .thread = calls->thread->number,
				      });
}

static bool leave(const struct drawing *drawing, struct share *share, const struct trf_calls *calls,
		  const struct trf_call_event *exit, uint64_t ticks)
{
	struct trf_long_call *call = &share->open.items[--share->open.count];

	share->track.calls++;
	if (!is_wanted(drawing->plan, call->function, call->start))
		return true;
	call->ticks = ticks - call->start;
	call->end_id = exit->id;
	call->end_thread = calls->thread->number;
	call->unseen |= exit->is_unseen * TRF_UNSEEN_EXIT;
	if (is_long(drawing, call, share->threshold))
		return TRF_PUSH(&share->calls, *call);
	trf_grid_add_long_call(&share->grid, call);
	return true;
}

static void note_argument(struct share *share, uint64_t value)
{
	struct trf_long_call *call = share->open.count ? TRF_LAST(&share->open) : NULL;

	if (call && !call->has_argument) {
		call->argument = value;
		call->has_argument = true;
	}
}

static bool take(void *context, void *own, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	struct drawing *drawing = context;
	struct share *share = own;
	struct trf_track *track = &share->track;
	bool has_memory = make_room(drawing, share);

	for (const struct trf_call_event *event = events; has_memory && event < events + count;
	     event++) {
		uint64_t ticks = since_origin(drawing->plan, event->ticks);

		if (event->kind > TRF_CALL_GAP) {
			track->calls += event->kind == TRF_CALL_SIFTED ? event->id : 0;
			if (event->kind == TRF_CALL_ARGUMENT)
				note_argument(share, event->value);
			continue;
		}
		if (!track->thread)
			*track = (struct trf_track){calls->track, calls->strand, calls->thread,
						    track->calls, .first = ticks};
		track->last = ticks;
		if (event->kind == TRF_CALL_ENTER)
			has_memory = enter(share, calls, event, ticks);
		else if (event->kind == TRF_CALL_EXIT)
			has_memory = leave(drawing, share, calls, event, ticks);
		else
			has_memory =
				TRF_PUSH(&track->gaps,
					 (struct trf_sketched_gap){ticks, event->id, event->code});
	}
	share->last = track->last;
	return has_memory;
}

static enum trf_status join(void *context, void *own, struct trf_calls *calls,
			    struct trf_error *error)
{
	struct drawing *drawing = context;
	struct share *share = own, *whole = drawing->whole;

	(void)calls;
	if (share->track.thread) {
		if (!TRF_PUSH(&drawing->sketch->tracks, share->track))
			return trf_no_memory(error);
		share->track = (struct trf_track){0};
	}
	whole->last = TRF_MAX(whole->last, share->last);
	catch_up(drawing, whole);
	trf_grid_add_all(&whole->grid, &share->grid);
	trf_grid_free(&share->grid);
	share->grid = (struct trf_grid){0};
	TRF_EACH(call, &share->calls) {
		if (!is_long(drawing, call, whole->threshold))
			trf_grid_add_long_call(&whole->grid, call);
		else if (!TRF_PUSH(&whole->calls, *call))
			return trf_no_memory(error);
	}
	free(share->calls.items);
	share->calls = (trf_long_calls){0};
	return make_room(drawing, whole) ? TRF_OK : trf_no_memory(error);
}

static void free_track(struct trf_track *track)
{
	free(track->gaps.items);
	free(track->landmarks.items);
}

static void release(void *own)
{
	struct share *share = own;

	free(share->calls.items);
	free(share->open.items);
	trf_grid_free(&share->grid);
	free_track(&share->track);
}

enum trf_status trf_sketch_draw(const struct trf_sketch_plan *plan, struct trf_sketch *sketch,
				struct trf_error *error)
{
	struct share whole = {0};
	struct drawing drawing = {plan, plan->threshold, plan->shift, sketch, &whole};
	struct trf_calls_pass pass = {
		.trace = plan->trace,
		.filter = &(struct trf_filter){0},
		.ranges = plan->ranges,
		.options = plan->options,
		.ignores_strands = plan->ignores_strands,
		.sieve = &(struct trf_sieve){.below_ticks = UINT64_MAX},
		.context = &drawing,
		.state_size = sizeof(struct share),
		.take = take,
		.sift = sift,
		.join = join,
		.release = release,
	};

	*sketch = (struct trf_sketch){0};

	enum trf_status status = trf_calls_pass_run_with(&pass, plan->rider, error);
	catch_up(&drawing, &whole);
	if (status == TRF_OK && plan->most_calls)
		fit_calls(&drawing, &whole);
	if (status == TRF_OK && plan->most_cells)
		fit_cells(&drawing, &whole);
	trf_grid_tidy(&whole.grid, whole.grid.shift);
	sketch->threshold = whole.threshold;
	sketch->calls = whole.calls;
	sketch->grid = whole.grid;
	return status == TRF_OK && whole.grid.failed ? trf_no_memory(error) : status;
}

void trf_sketch_free(struct trf_sketch *sketch)
{
	TRF_EACH(track, &sketch->tracks)
		free_track(track);
	free(sketch->tracks.items);
	free(sketch->calls.items);
	trf_grid_free(&sketch->grid);
}

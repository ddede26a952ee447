/*
 * Which items a listing shows, and in what order: LLDB's `thread trace dump instructions`, and
 * more.
 */
#include "base/heap.h"
#include "base/options.h"
#include "index/index.h"
#include "query/range.h"
#include "recording/report.h"
#include "view/dump/plan.h"

static enum trf_status is_shown(struct trf_dump_plan *plan, struct trf_cursor *cursor,
				const struct trf_item *item, bool *shown)
{
	struct trf_dump *dump = &plan->dump;
	uint32_t cpu;

	*shown = plan->shows[item->kind] &&
		 (!dump->options.filter.has_cpu ||
		  (trf_cursor_cpu(cursor, &cpu) == TRF_OK && cpu == dump->options.filter.cpu));
	if (!*shown || !dump->options.function || item->kind != TRF_ITEM_INSTRUCTION)
		return TRF_OK;

	const struct trf_listed *listed =
		trf_listing_get(&dump->listing, cursor->chunk->layout, item);
	*shown = listed && listed->is_in_function;
	plan->has_met_function |= *shown;
	return listed ? TRF_OK : TRF_ERROR_MEMORY;
}

/* Up to the end of the window, of the range, or of the instructions in a row. */
static size_t plain_stretch(const struct trf_dump_plan *plan, const struct trf_dump_track *track)
{
	const struct trf_cursor *cursor = track->cursor;
	uint64_t id = cursor->position, at = id - cursor->window_id;
	uint64_t most = cursor->forwards
				? TRF_MIN(cursor->window_count - at, track->range.to_id - id)
				: TRF_MIN(at, id - track->range.from_id) + 1;
	ptrdiff_t step = cursor->forwards ? 1 : -1;
	size_t count = 1;

	most = TRF_MIN(most, plan->left);
	while (count < most && cursor->window[at + step * count].kind == TRF_ITEM_INSTRUCTION)
		count++;
	return count;
}

static void turn_to(struct trf_dump *dump, struct trf_dump_track *track)
{
	const struct trf_thread *thread = track->cursor->thread;

	if (dump->cursor == track->cursor)
		return;
	dump->cursor = track->cursor;
	dump->context = 0;
	dump->follows_error = false;
	if (!track->number)
		for (uint32_t i = 0; i <= thread->number; i++)
			track->number += thread->trace->threads.items[i]->space == thread->space;
	if (dump->options.style == TRF_DUMP_TEXT)
		trf_out_format(&dump->out, "thread #%u: tid = %" PRId64 "\n", track->number,
			       thread->tid);
}

static enum trf_status skip_hidden(const struct trf_dump_options *options,
				   struct trf_cursor *cursor)
{
	enum trf_status status =
		options->search ? trf_search_next(options->search, cursor) : TRF_OK;

	if (options->monitor && options->monitor->is_stopped)
		return TRF_ERROR_STOPPED;
	if (status != TRF_OK && status != TRF_ERROR_NO_ITEM)
		return status;
	return options->only_events ? trf_cursor_skip_instructions(cursor) : TRF_OK;
}

/* Writes the next item if it is shown, or a whole run of instructions if nothing filters them. */
static enum trf_status write_some(struct trf_dump_plan *plan, struct trf_dump_track *track)
{
	const struct trf_dump_options *options = &plan->dump.options;
	struct trf_cursor *cursor = track->cursor;
	bool shown;

	TRF_TRY(skip_hidden(options, cursor));
	if (!trf_dump_is_inside(track))
		return TRF_OK;
	TRF_TRY(trf_cursor_load(cursor));

	const struct trf_item *item = &cursor->window[cursor->position - cursor->window_id];
	bool is_plain = item->kind == TRF_ITEM_INSTRUCTION && !options->search &&
			!options->function && !plan->dump.is_merged;
	size_t count = is_plain ? plain_stretch(plan, track) : 1;

	TRF_TRY(is_shown(plan, cursor, item, &shown));
	if (shown) {
		turn_to(&plan->dump, track);
		TRF_TRY(trf_dump_items(&plan->dump, cursor->position, count));
	}
	plan->left -= shown && plan->counts[item->kind] ? count : 0;
	cursor->position += cursor->forwards ? (int64_t)count : -(int64_t)count;
	return TRF_OK;
}

enum trf_status trf_dump_rest(struct trf_dump_plan *plan, struct trf_dump_track *track)
{
	while (plan->left && trf_dump_is_inside(track) && !plan->dump.out.failure)
		TRF_TRY(write_some(plan, track));
	return TRF_OK;
}

static enum trf_status rank(const struct trf_dump_plan *plan, struct trf_dump_track *track)
{
	struct trf_cursor *cursor = track->cursor;
	double time_ns = 0;

	TRF_TRY(skip_hidden(&plan->dump.options, cursor));
	if (trf_dump_is_inside(track) && trf_cursor_time(cursor, &time_ns) == TRF_ERROR_MEMORY)
		return TRF_ERROR_MEMORY;
	track->rank = cursor->forwards ? time_ns : -time_ns;
	return TRF_OK;
}

static bool is_before(struct trf_dump_track *const *a, struct trf_dump_track *const *b)
{
	return (*a)->rank < (*b)->rank || ((*a)->rank == (*b)->rank && *a < *b);
}

static enum trf_status write_merged(struct trf_dump_plan *plan, struct trf_dump_track *tracks,
				    size_t count)
{
	for (struct trf_dump_track *track = tracks; track < tracks + count; track++) {
		TRF_TRY(rank(plan, track));
		if (trf_dump_is_inside(track) && !TRF_HEAP_PUSH(&plan->waiting, is_before, track))
			return TRF_ERROR_MEMORY;
	}
	while (plan->left && plan->waiting.count && !plan->dump.out.failure) {
		struct trf_dump_track *first = *plan->waiting.items;
		double now = first->rank;

		/* Items of one time stay together. */
		while (plan->left && trf_dump_is_inside(first) && first->rank == now) {
			TRF_TRY(write_some(plan, first));
			TRF_TRY(rank(plan, first));
		}
		TRF_HEAP_SETTLE(&plan->waiting, is_before, trf_dump_is_inside(first));
	}
	return TRF_OK;
}

static enum trf_status write_tracks(struct trf_dump_plan *plan, struct trf_dump_track *tracks,
				    size_t count)
{
	bool has_more = false;

	if (plan->dump.is_merged) {
		TRF_TRY(write_merged(plan, tracks, count));
	} else {
		turn_to(&plan->dump, tracks);
		TRF_TRY(trf_dump_in_pieces(plan, tracks));
		TRF_TRY(trf_dump_rest(plan, tracks));
	}
	for (struct trf_dump_track *track = tracks; track < tracks + count; track++) {
		struct trf_cursor *cursor = track->cursor;

		has_more |= trf_dump_is_inside(track);
		if (!trf_dump_is_inside(track))
			cursor->position =
				cursor->forwards ? (int64_t)cursor->thread->index.items : -1;
	}
	if (!has_more && plan->dump.options.style == TRF_DUMP_TEXT)
		trf_out_string(&plan->dump.out, "    no more data\n");
	return TRF_OK;
}

static enum trf_status prepare(struct trf_dump_track *track, struct trf_cursor *cursor,
			       const struct trf_dump *dump, struct trf_error *error)
{
	const struct trf_trace *trace = cursor->thread->trace;

	track->cursor = cursor;
	if (dump->is_merged && !dump->options.search &&
	    (!trace->timebase.multiplier || !trace->first_tsc))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no times to merge its threads by; choose one with %s",
				trace->path,
				TRF_WORDS(trace->modules.wording, TRF_REMEDY_CHOOSE_THREAD));
	TRF_TRY(trf_range_of(cursor->thread, &dump->options.filter, dump->options.monitor,
			     &track->range, error));
	if (trf_cursor_has_item(cursor) && cursor->forwards)
		cursor->position = TRF_MAX(cursor->position, (int64_t)track->range.from_id);
	else if (trf_cursor_has_item(cursor))
		cursor->position = TRF_MIN(cursor->position, (int64_t)track->range.to_id - 1);
	return TRF_OK;
}

static enum trf_status write_plan(struct trf_dump_plan *plan, struct trf_dump_track *tracks,
				  size_t count, struct trf_error *error)
{
	struct trf_dump *dump = &plan->dump;
	const struct trf_dump_options *options = &dump->options;

	dump->listing.options = options;
	dump->json = (struct trf_json_out){.out = &dump->out,
					   .pretty = options->style == TRF_DUMP_PRETTY_JSON};
	plan->left = options->count ? options->count : UINT64_MAX;
	plan->shows[TRF_ITEM_ERROR] = true;
	plan->shows[TRF_ITEM_EVENT] = options->events || options->only_events || options->search;
	plan->shows[TRF_ITEM_INSTRUCTION] = plan->counts[TRF_ITEM_INSTRUCTION] =
		!options->only_events;
	plan->counts[TRF_ITEM_EVENT] = options->only_events || options->search;
	plan->counts[TRF_ITEM_ERROR] = options->search;
	if (options->style != TRF_DUMP_TEXT)
		trf_json_begin(&dump->json, NULL, '[');

	struct trf_trace *trace = tracks->cursor->thread->trace;
	enum trf_status status = write_tracks(plan, tracks, count);
	if (status == TRF_OK && options->function && !options->only_events &&
	    !plan->has_met_function &&
	    !trf_report_no_function(trace, options->monitor, options->function))
		status = TRF_ERROR_MEMORY;
	if (options->style != TRF_DUMP_TEXT)
		trf_json_end(&dump->json, ']');
	free(plan->waiting.items);
	TRF_TRY(trf_out_finish(&dump->out, error));
	return status == TRF_OK ? TRF_OK
				: trf_fail(error, status, "%s: cannot read the items: %s",
					   trace->path, trf_status_text(status));
}

static enum trf_status write_dump(struct trf_cursor *const *cursors, size_t count, bool is_merged,
				  const struct trf_dump_options *options, FILE *stream,
				  struct trf_error *error)
{
	struct trf_dump_plan plan = {.dump = {.out.stream = stream, .is_merged = is_merged}};

	TRF_REQUIRE(cursors && count && stream, error);
	for (size_t i = 0; i < count; i++)
		TRF_REQUIRE(cursors[i], error);
	TRF_TAKE_OPTIONS(&plan.dump.options, options, error);

	struct trf_dump_track *tracks = calloc(count, sizeof(*tracks));
	enum trf_status status = tracks ? TRF_OK : trf_no_memory(error);
	for (size_t i = 0; i < count && status == TRF_OK; i++)
		status = prepare(&tracks[i], cursors[i], &plan.dump, error);
	if (status == TRF_OK)
		status = trf_wanted_init(&plan.dump.listing.function, plan.dump.options.function,
					 &cursors[0]->thread->trace->modules, error);
	if (status == TRF_OK)
		status = write_plan(&plan, tracks, count, error);
	trf_listing_free(&plan.dump.listing);
	free(tracks);
	return status;
}

enum trf_status trf_write_dump(struct trf_cursor *cursor, const struct trf_dump_options *options,
			       FILE *stream, struct trf_error *error)
{
	return write_dump(&cursor, 1, false, options, stream, error);
}

enum trf_status trf_write_merged_dump(struct trf_cursor *const *cursors, size_t count,
				      const struct trf_dump_options *options, FILE *stream,
				      struct trf_error *error)
{
	return write_dump(cursors, count, true, options, stream, error);
}

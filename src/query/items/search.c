/*
 * One pass notes the segments that can hold a match. A cursor then skips the others, and tests the
 * items of those one by one.
 */
#include "base/options.h"
#include "binary/elf/instruction.h"
#include "binary/space/describe.h"
#include "index/index.h"
#include "query/items/cursor.h"
#include "query/items/targets.h"
#include "query/range.h"
#include "recording/report.h"

enum { NO_MATCH = 1, MAY_MATCH = 2 };

struct trf_search {
	struct trf_targets targets;
	struct trf_search_options options;
	trf_ranges ranges;	 /* Empty unless the filter chooses. */
	struct trf_map segments; /* Those that may hold a match. */
	struct trf_layout layout;
	struct trf_map verdicts; /* By address, under that layout: whether any target has it. */
};

static uint64_t segment_key(struct trf_pt_segment segment)
{
	return trf_hash((uintptr_t)segment.buffer) + segment.offset;
}

static bool join(void *context, struct trf_thread *thread, struct trf_batch *batch,
		 bool follows_gap)
{
	struct trf_search *search = context;
	const struct trf_mark *marks = batch->marks.items;
	size_t mark = 0;

	(void)thread, (void)follows_gap;
	TRF_EACH(walked, &batch->chunks) {
		bool may_match = search->targets.has_code && walked->ran_watched;

		for (size_t end = mark + walked->mark_count; mark < end; mark++)
			TRF_EACH(target, &search->targets.all)
				may_match |= trf_target_has_mark(target, marks[mark].kind,
								 marks[mark].code);
		if (may_match && !trf_map_set(&search->segments, segment_key(walked->segment), 1))
			return false;
	}
	return true;
}

static void note_values(struct trf_search *search, struct trf_target *target,
			const struct trf_thread *thread, const trf_kept_list *list)
{
	TRF_EACH(kept, list)
		if (trf_target_has_values(&search->targets, target,
					  (struct trf_values_place){thread, kept}))
			search->targets.failed |= !trf_map_set(
				&search->segments,
				segment_key(trf_index_find(&thread->index, kept->id)->segment), 1);
}

/* The index has all values, so no walk is needed to tell which segments hold a match. */
static void find_values(struct trf_search *search, struct trf_target *target)
{
	struct trf_trace *trace = search->targets.trace;
	bool has_any = false;

	TRF_EACH(thread, &trace->threads) {
		const struct trf_kept_values *kept = &(*thread)->index.values;

		note_values(search, target, *thread, &kept->system_calls);
		if (target->has_value)
			note_values(search, target, *thread, &kept->calls);
		has_any |= kept->bytes.count;
	}
	if (target->kind == TRF_QUERY_FUNCTION && !target->is_seen)
		search->targets.failed |= !trf_query_warn(
			trace, search->options.monitor,
			"%s holds no values of a function '%s'; they are kept only if the recorder is asked to",
			trace->path, target->text);
	else if (!has_any && target->has_value)
		search->targets.failed |= !trf_query_warn(
			trace, search->options.monitor,
			"%s holds no values; only tracefold's own recorder keeps them",
			trace->path);
}

static enum trf_status make_pass(struct trf_search *search, struct trf_error *error)
{
	struct trf_trace *trace = search->targets.trace;
	struct trf_monitor *monitor = search->options.monitor;
	struct trf_sink sink = {.context = search,
				.monitor = monitor,
				.watch = search->targets.has_code ? &search->targets.watch : NULL,
				.join = join};

	if (!trf_trace_has_stream(trace, TRF_STREAM_ITEMS))
		return TRF_OK;
	if (trf_filter_is_set(&search->options.filter)) {
		TRF_TRY(trf_ranges_of(trace, &search->options.filter, monitor, &search->ranges,
				      error));
		sink.ranges = search->ranges.count ? &search->ranges : NULL;
	}
	TRF_TRY(trf_pass_run(trace, &sink, error));
	TRF_EACH(target, &search->targets.all)
		if (trf_target_needs_values(target))
			find_values(search, target);
		else if (target->kind == TRF_QUERY_FUNCTION &&
			 (!target->is_seen || !search->segments.count))
			search->targets.failed |=
				!trf_report_no_function(trace, monitor, target->text);
	return search->targets.failed ? trf_no_memory(error) : TRF_OK;
}

enum trf_status trf_search_open_any(struct trf_trace *trace, const struct trf_query *const *queries,
				    size_t count, const struct trf_search_options *options,
				    struct trf_search **out, struct trf_error *error)
{
	struct trf_search_options own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace && (queries || !count), error);
	TRF_TAKE_OPTIONS(&own, options, error);

	struct trf_search *search = calloc(1, sizeof(*search));
	if (!search)
		return trf_no_memory(error);
	search->targets.trace = trace;
	search->options = own;
	search->options.monitor = trf_monitor_of(trace, own.monitor);

	enum trf_status status = trf_targets_init(&search->targets, queries, count, error);
	if (status == TRF_OK)
		status = make_pass(search, error);
	if (status == TRF_OK)
		*out = search;
	else
		trf_search_close(search);
	return status;
}

enum trf_status trf_search_open(struct trf_trace *trace, const struct trf_query *query,
				struct trf_search **out, struct trf_error *error)
{
	return trf_search_open_any(trace, &query, 1, NULL, out, error);
}

void trf_search_close(struct trf_search *search)
{
	if (!search)
		return;
	trf_targets_free(&search->targets);
	trf_map_free(&search->segments);
	trf_map_free(&search->verdicts);
	free(search->ranges.items);
	free(search);
}

bool trf_search_matched(const struct trf_search *search, size_t index)
{
	return search && index < search->targets.all.count &&
	       search->targets.all.items[index].is_matched;
}

static bool may_match(struct trf_search *search, struct trf_layout layout, uint64_t address)
{
	if (!trf_layout_equal(layout, search->layout))
		trf_map_free(&search->verdicts);
	search->layout = layout;

	uint32_t verdict = trf_map_get(&search->verdicts, address);
	if (!verdict) {
		verdict = NO_MATCH;
		TRF_EACH(target, &search->targets.all)
			if (trf_target_has_address(&search->targets, target, layout, address))
				verdict = MAY_MATCH;
		search->targets.failed |= !trf_map_set(&search->verdicts, address, verdict);
	}
	return verdict == MAY_MATCH;
}

static bool loops_within(struct trf_search *search, struct trf_layout layout,
			 const struct trf_item *branch, uint64_t target)
{
	struct trf_place place = trf_layout_place(layout, branch->value);
	struct trf_code_at code = {place.module->binary.file.data + place.file_offset, branch->size,
				   branch->value, branch->code};
	struct trf_instruction decoded;
	struct trf_description from, to;

	if (!trf_code_decode(code, &decoded) ||
	    (decoded.flow != TRF_FLOW_JUMP && decoded.flow != TRF_FLOW_CONDITIONAL))
		return false;
	search->targets.failed |= !trf_describe(layout, branch->value, &from);
	search->targets.failed |= !trf_describe(layout, target, &to);
	return !search->targets.failed && from.symbol && to.symbol && from.module == to.module &&
	       from.symbol->owner == to.symbol->owner;
}

/* A line matches once for each visit, and a function when it is entered, not when it loops. */
static enum trf_status test_arrival(struct trf_search *search, struct trf_target *target,
				    struct trf_cursor *cursor, uint64_t address)
{
	int64_t position = cursor->position;
	struct trf_item before = {.kind = TRF_ITEM_EVENT};
	enum trf_status status = TRF_OK;

	while (status == TRF_OK && before.kind == TRF_ITEM_EVENT &&
	       before.code != TRF_EVENT_OMISSION && cursor->position-- > 0)
		status = trf_cursor_item(cursor, &before);
	cursor->position = position;
	if (status != TRF_OK || before.kind != TRF_ITEM_INSTRUCTION)
		return status;

	struct trf_layout layout = cursor->chunk->layout;
	target->is_matched = target->kind == TRF_QUERY_LINE
				     ? !may_match(search, layout, before.value) ||
					       !trf_target_has_address(&search->targets, target,
								       layout, before.value)
				     : !loops_within(search, layout, &before, address);
	return TRF_OK;
}

static enum trf_status test_item(struct trf_search *search, struct trf_cursor *cursor, bool *found)
{
	TRF_TRY(trf_cursor_load(cursor));

	struct trf_item item = cursor->window[cursor->position - cursor->window_id];
	struct trf_layout layout = cursor->chunk->layout;
	bool is_code = item.kind == TRF_ITEM_INSTRUCTION;

	if (is_code && !may_match(search, layout, item.value))
		return TRF_OK;

	struct trf_values_place values = {0};
	if (item.kind == TRF_ITEM_EVENT && trf_event_has_values(item.code))
		values = trf_values_of_item(cursor->thread, cursor->position);
	TRF_EACH(target, &search->targets.all) {
		target->is_matched = is_code ? trf_target_has_address(&search->targets, target,
								      layout, item.value)
					     : trf_target_has_mark(target, item.kind, item.code);
		target->is_matched |=
			values.kept && trf_target_has_values(&search->targets, target, values);
		if (is_code && target->is_matched && target->kind != TRF_QUERY_ADDRESS)
			TRF_TRY(test_arrival(search, target, cursor, item.value));
		*found |= target->is_matched;
	}
	return search->targets.failed ? TRF_ERROR_MEMORY : TRF_OK;
}

static struct trf_range range_for(const struct trf_search *search, struct trf_thread *thread)
{
	const trf_ranges *ranges = &search->ranges;
	size_t at =
		TRF_PARTITION(ranges->count, i, ranges->items[i].thread->number < thread->number);

	if (at < ranges->count && ranges->items[at].thread == thread)
		return ranges->items[at];
	return (struct trf_range){thread, .to_id = trf_filter_is_set(&search->options.filter)
							   ? 0
							   : thread->index.items};
}

/* Stops at a match, or else at @p past. */
static enum trf_status test_items(struct trf_search *search, struct trf_cursor *cursor,
				  int64_t past, bool *found)
{
	const struct trf_filter *filter = &search->options.filter;
	int step = cursor->forwards ? 1 : -1;
	uint32_t cpu;

	for (; cursor->position != past; cursor->position += step) {
		if (!search->targets.has_code)
			TRF_TRY(trf_cursor_skip_instructions(cursor));
		if ((cursor->position - past) * step >= 0)
			break;
		TRF_TRY(test_item(search, cursor, found));
		*found = *found && (!filter->has_cpu ||
				    (trf_cursor_cpu(cursor, &cpu) == TRF_OK && cpu == filter->cpu));
		if (*found)
			break;
	}
	return TRF_OK;
}

enum trf_status trf_search_next(struct trf_search *search, struct trf_cursor *cursor)
{
	if (!search || !cursor || cursor->thread->trace != search->targets.trace)
		return TRF_ERROR_ARGUMENT;
	if (!trf_cursor_has_item(cursor))
		return TRF_ERROR_NO_ITEM;

	const struct trf_index *index = &cursor->thread->index;
	struct trf_range range = range_for(search, cursor->thread);
	int64_t first = (int64_t)range.from_id, end = (int64_t)range.to_id;
	bool found = false;

	cursor->position = cursor->forwards ? TRF_MAX(cursor->position, first)
					    : TRF_MIN(cursor->position, end - 1);
	while (!found && cursor->position >= first && cursor->position < end) {
		const struct trf_chunk *chunk = trf_index_find(index, cursor->position);
		int64_t past = cursor->forwards ? TRF_MIN((int64_t)trf_chunk_end(index, chunk), end)
						: TRF_MAX((int64_t)chunk->first_id, first) - 1;

		if (search->options.monitor->is_stopped)
			return TRF_ERROR_STOPPED;
		if (chunk->segment.buffer &&
		    !trf_map_get(&search->segments, segment_key(chunk->segment)))
			cursor->position = past;
		TRF_TRY(test_items(search, cursor, past, &found));
	}
	if (!found)
		cursor->position = cursor->forwards ? (int64_t)index->items : -1;
	return found ? TRF_OK : TRF_ERROR_NO_ITEM;
}

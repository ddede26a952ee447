#include "query/profile/addresses.h"

#include "index/counts.h"
#include "query/items/cursor.h"
#include "query/range.h"

#include <string.h>

static enum trf_status count_instructions(struct trf_trace *trace, const struct trf_filter *filter,
					  trf_address_costs *costs, struct trf_error *error)
{
	trf_address_counts counts = {0};
	enum trf_status status = trf_trace_address_counts(trace, filter, &counts, error);

	TRF_EACH(count, &counts)
		if (status == TRF_OK &&
		    !TRF_PUSH(costs,
			      (struct trf_address_cost){count->module, count->vaddr, count->count}))
			status = trf_no_memory(error);
	free(counts.items);
	return status;
}

struct range_count {
	trf_address_costs *costs;
	struct trf_layout layout;
	struct trf_map known; /* By address in that layout: 1 + the place among the costs. */
};

static bool count_address(struct range_count *range, struct trf_layout layout, uint64_t address)
{
	if (!trf_layout_equal(layout, range->layout))
		trf_map_free(&range->known);
	range->layout = layout;

	uint32_t found = trf_map_get(&range->known, address);
	if (!found) {
		struct trf_place place = trf_layout_place(layout, address);
		struct trf_address_cost cost = {place.module, place.file_offset, 0};

		trf_binary_vaddr(&place.module->binary, place.file_offset, &cost.vaddr);
		if (!TRF_PUSH(range->costs, cost) ||
		    !trf_map_set(&range->known, address, found = range->costs->count))
			return false;
	}
	range->costs->items[found - 1].cost++;
	return true;
}

/* Counts of steps cannot be cut at an id, so a range is read item by item. */
static enum trf_status count_range(struct range_count *range, struct trf_thread *thread,
				   const struct trf_filter *filter, struct trf_error *error)
{
	struct trf_cursor *cursor;
	uint64_t id, end;
	uint32_t cpu;
	enum trf_status status = TRF_OK;

	TRF_TRY(trf_filter_ids(filter, thread, &id, &end, error));
	TRF_TRY(trf_cursor_open(thread, &cursor, error));
	trf_cursor_set_forwards(cursor, true);
	for (; status == TRF_OK && id < end && trf_cursor_go_to_id(cursor, id) == TRF_OK; id++) {
		if (filter->has_cpu &&
		    (trf_cursor_cpu(cursor, &cpu) != TRF_OK || cpu != filter->cpu))
			continue;
		status = trf_cursor_load(cursor);
		if (status == TRF_OK &&
		    cursor->window[id - cursor->window_id].kind == TRF_ITEM_INSTRUCTION &&
		    !count_address(range, cursor->chunk->layout,
				   cursor->window[id - cursor->window_id].value))
			status = TRF_ERROR_MEMORY;
	}
	trf_cursor_close(cursor);
	return trf_explain(error, status);
}

static enum trf_status count_ranges(struct trf_trace *trace, const struct trf_filter *filter,
				    trf_address_costs *costs, struct trf_error *error)
{
	struct range_count range = {.costs = costs};
	enum trf_status status = TRF_OK;

	TRF_EACH(thread, &trace->threads)
		if (status == TRF_OK &&
		    trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid))
			status = count_range(&range, *thread, filter, error);
	trf_map_free(&range.known);
	return status;
}

enum trf_status trf_trace_address_costs(struct trf_trace *trace,
					const struct trf_profile_options *options,
					trf_address_costs *costs, struct trf_error *error)
{
	bool is_pt =
		trace->buffers.count && !options->event && strcmp(options->metric, "samples") != 0;

	if (is_pt && strcmp(options->metric, "instructions") != 0)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a PT trace has costs by address in instructions, not in %s",
				options->metric);
	if (is_pt)
		return (trf_filter_has_range(&options->filter) ? count_ranges : count_instructions)(
			trace, &options->filter, costs, error);
	if (!trace->other || !trace->other->addresses)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has costs by function, but none by address", trace->path);
	pthread_mutex_lock(&trace->lock);
	enum trf_status status = trace->other->addresses(trace, options, costs, error);
	pthread_mutex_unlock(&trace->lock);
	return status;
}

#include "query/profile/addresses.h"

#include "index/counts.h"
#include "query/items/cursor.h"
#include "query/range.h"

#include <string.h>

static enum trf_status count_instructions(struct trf_trace *trace,
					  const struct trf_profile_options *options,
					  trf_address_costs *costs, struct trf_error *error)
{
	trf_address_counts counts = {0};
	enum trf_status status = trf_trace_address_counts(trace, options, &counts, error);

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
		if (!(found = TRF_MAP_PUSH(&range->known, address, range->costs, cost)))
			return false;
	}
	range->costs->items[found - 1].cost++;
	return true;
}

/* Counts of steps cannot be cut at an id, so a range is read item by item. */
static enum trf_status count_range(struct range_count *range, struct trf_range ids,
				   const struct trf_profile_options *options,
				   struct trf_error *error)
{
	const struct trf_filter *filter = &options->filter;
	struct trf_cursor *cursor;
	uint32_t cpu;
	enum trf_status status = TRF_OK;

	TRF_TRY(trf_cursor_open(ids.thread, &cursor, error));
	trf_cursor_set_forwards(cursor, true);
	for (uint64_t id = ids.from_id; status == TRF_OK && id < ids.to_id; id++) {
		trf_cursor_go_to_id(cursor, id);
		if (filter->has_cpu &&
		    (trf_cursor_cpu(cursor, &cpu) != TRF_OK || cpu != filter->cpu))
			continue;
		status = options->monitor->is_stopped ? TRF_ERROR_STOPPED : trf_cursor_load(cursor);
		if (status == TRF_OK &&
		    cursor->window[id - cursor->window_id].kind == TRF_ITEM_INSTRUCTION &&
		    !count_address(range, cursor->chunk->layout,
				   cursor->window[id - cursor->window_id].value))
			status = TRF_ERROR_MEMORY;
	}
	trf_cursor_close(cursor);
	return trf_explain(error, status);
}

static enum trf_status count_ranges(struct trf_trace *trace,
				    const struct trf_profile_options *options,
				    trf_address_costs *costs, struct trf_error *error)
{
	struct range_count count = {.costs = costs};
	trf_ranges ranges = {0};
	enum trf_status status =
		trf_ranges_of(trace, &options->filter, options->monitor, &ranges, error);

	TRF_EACH(range, &ranges)
		if (status == TRF_OK)
			status = count_range(&count, *range, options, error);
	trf_map_free(&count.known);
	free(ranges.items);
	return status;
}

enum trf_status trf_trace_address_costs(struct trf_trace *trace,
					const struct trf_profile_options *options,
					trf_address_costs *costs, struct trf_error *error)
{
	const struct trf_source *source = trf_source_of_metric(trace, options);
	struct trf_profile_options own = *options;

	own.monitor = trf_monitor_of(trace, own.monitor);
	if (source->kind->addresses)
		return source->kind->addresses(source->state, &own, costs, error);
	if (source->finest != TRF_STREAM_ITEMS)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has costs by function, but none by address", trace->path);
	if (strcmp(own.metric, "instructions") != 0)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a PT trace has costs by address in instructions, not in %s",
				own.metric);
	return (trf_filter_has_range(&own.filter) ? count_ranges
						  : count_instructions)(trace, &own, costs, error);
}

#include "query/profile/addresses.h"

#include "base/filter.h"
#include "query/prepare.h"
#include "query/range.h"

#include <string.h>

enum trf_status trf_trace_address_counts(struct trf_trace *trace,
					 const struct trf_profile_options *options,
					 trf_address_counts *counts, trf_branch_counts *branches,
					 struct trf_error *error)
{
	trf_ranges ranges = {0};

	if (!trf_filter_has_range(&options->filter))
		return trf_count_instructions(trace, options, NULL, counts, branches, error);

	enum trf_status status = trf_query_decode(trace, options->monitor, error);
	if (status == TRF_OK)
		status = trf_ranges_of(trace, &options->filter, options->monitor, &ranges, error);
	if (status == TRF_OK)
		status = trf_count_instructions(trace, options, &ranges, counts, branches, error);
	free(ranges.items);
	return status;
}

bool trf_address_costs_add(trf_address_costs *costs, const trf_address_counts *counts)
{
	TRF_EACH(count, counts)
		if (!TRF_PUSH(costs,
			      (struct trf_address_cost){count->module, count->vaddr, count->count}))
			return false;
	return true;
}

static enum trf_status count_instructions(struct trf_trace *trace,
					  const struct trf_profile_options *options,
					  trf_address_costs *costs, struct trf_error *error)
{
	trf_address_counts counts = {0};
	enum trf_status status = trf_trace_address_counts(trace, options, &counts, NULL, error);

	if (status == TRF_OK && !trf_address_costs_add(costs, &counts))
		status = trf_no_memory(error);
	free(counts.items);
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
	return count_instructions(trace, &own, costs, error);
}

#include "trace/addresses.h"

#include "trace/counts.h"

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

enum trf_status trf_trace_address_costs(struct trf_trace *trace,
					const struct trf_profile_options *options,
					trf_address_costs *costs, struct trf_error *error)
{
	bool is_pt =
		trace->streams.count && !options->event && strcmp(options->metric, "samples") != 0;

	if (is_pt && strcmp(options->metric, "instructions") != 0)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a PT trace has costs by address in instructions, not in %s",
				options->metric);
	if (is_pt)
		return count_instructions(trace, &options->filter, costs, error);
	if (!trace->other || !trace->other->addresses)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has costs by function, but none by address", trace->path);
	pthread_mutex_lock(&trace->lock);
	enum trf_status status = trace->other->addresses(trace, options, costs, error);
	pthread_mutex_unlock(&trace->lock);
	return status;
}

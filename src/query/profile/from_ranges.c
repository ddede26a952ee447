/* The exact profile of a range of a trace of items. It replays only that range, on all cores. */
#include "base/parallel.h"
#include "query/calls/ranges.h"
#include "query/profile/builders.h"
#include "query/profile/naming.h"
#include "query/range.h"
#include "stack/replay/fold.h"

#include <math.h>

enum { PARTS_AHEAD = 2 };

struct builder {
	struct trf_fold_rules rules;
	trf_ranges parts;
	struct trf_path_folder **folders; /* By worker. */
	struct trf_folded *results;
	size_t result_count;

	/* Of the thread that is being joined. */
	struct trf_pause pause;
	struct trf_charges charges;

	struct trf_naming naming;
	enum trf_status status;
	struct trf_error *error;
};

static bool work(void *context, unsigned worker, size_t task)
{
	struct builder *builder = context;
	struct trf_path_folder **folder = &builder->folders[worker];

	return (*folder || (*folder = trf_path_folder_create(&builder->rules))) &&
	       trf_fold(*folder, builder->parts.items[task],
			&builder->results[task % builder->result_count]);
}

static bool join(void *context, size_t task)
{
	struct builder *builder = context;
	const struct trf_range *part = &builder->parts.items[task];

	if (!trf_folded_join(&builder->results[task % builder->result_count], &builder->pause,
			     &builder->charges))
		return false;
	if (part->goes_on)
		return true;
	trf_tree_rest(&builder->charges.paths);
	builder->status =
		trf_naming_add(&builder->naming, part->thread, &builder->charges, builder->error);
	return builder->status == TRF_OK;
}

static enum trf_status run(struct builder *builder, struct trf_pool *pool,
			   struct trf_monitor *monitor)
{
	struct trf_tasks tasks = {.count = builder->parts.count,
				  .workers = trf_worker_count(pool, builder->parts.count),
				  .ahead = PARTS_AHEAD,
				  .progress = {monitor, "following calls"},
				  .context = builder,
				  .work = work,
				  .join = join};

	builder->result_count = (size_t)tasks.workers * PARTS_AHEAD;
	builder->results = calloc(builder->result_count, sizeof(*builder->results));
	builder->folders = calloc(tasks.workers, sizeof(*builder->folders));

	enum trf_status status = builder->results && builder->folders ? trf_tasks_run(pool, &tasks)
								      : TRF_ERROR_MEMORY;
	for (size_t i = 0; builder->results && i < builder->result_count; i++)
		trf_folded_free(&builder->results[i]);
	for (size_t i = 0; builder->folders && i < tasks.workers; i++)
		trf_path_folder_free(builder->folders[i]);
	free(builder->results);
	free(builder->folders);
	TRF_TRY(builder->status);
	return trf_explain(builder->error, status);
}

static enum trf_status plan(struct builder *builder, struct trf_trace *trace,
			    const struct trf_profile_options *options)
{
	trf_ranges whole = {0};
	enum trf_status status =
		trf_ranges_of(trace, &options->filter, options->monitor, &whole, builder->error);

	TRF_EACH(range, &whole) {
		/* The time up to the end belongs to the item that was running then. */
		range->to_id += builder->rules.timed && options->filter.to.kind == TRF_POINT_TIME &&
				range->to_id < range->thread->index.items;
		if (status == TRF_OK && range->from_id < range->to_id &&
		    !trf_range_cut(&builder->parts, *range, builder->rules.history))
			status = trf_no_memory(builder->error);
	}
	free(whole.items);
	return status;
}

static uint64_t ticks_at(const struct trf_trace *trace, struct trf_point point, uint64_t otherwise)
{
	double ns_per_tick = trf_ns_per_tick(&trace->timebase);

	if (point.kind != TRF_POINT_TIME || ns_per_tick <= 0)
		return otherwise;
	return trace->first_tsc +
	       (uint64_t)fmin(fmax(point.time_ns, 0) / ns_per_tick + 0.5, 0x1p62);
}

static enum trf_status build(struct builder *builder, struct trf_trace *trace,
			     const struct trf_profile_options *options, struct trf_error *error)
{
	const struct trf_filter *filter = &options->filter;
	const struct trf_history *history;

	TRF_TRY(trf_history_get(trace, options->inlines, options->monitor, &history, error));
	builder->rules = (struct trf_fold_rules){history,
						 builder->naming.timed,
						 ticks_at(trace, filter->from, 0),
						 ticks_at(trace, filter->to, UINT64_MAX),
						 filter->has_cpu,
						 filter->cpu};
	TRF_TRY(trf_naming_new_profile(trace, builder->naming.timed, &builder->naming.profile,
				       error));
	builder->naming.keeps_first_path = !builder->naming.timed;
	TRF_TRY(plan(builder, trace, options));
	TRF_TRY(run(builder, &trace->pool, options->monitor));
	trf_tree_rest(&builder->naming.profile->paths);
	return TRF_OK;
}

enum trf_status trf_profile_from_ranges(struct trf_trace *trace,
					const struct trf_profile_options *options,
					struct trf_profile **out, struct trf_error *error)
{
	struct builder builder = {
		.naming = {.trace = trace, .timed = trf_names_metric(options, "time")},
		.error = error};
	enum trf_status status = build(&builder, trace, options, error);

	free(builder.parts.items);
	trf_charges_free(&builder.charges);
	trf_naming_free(&builder.naming);
	return trf_profile_hand_over(builder.naming.profile, status, out);
}

#include "query/profile/call_sites.h"

#include "index/index.h"
#include "query/range.h"
#include "stack/replay/replay.h"

#include <string.h>

enum { UNDECIDED, OTHER, WANTED };

/* A site is twice the run that a call returns to, and 1 more if a handler interrupted that run. */
struct tally {
	struct trf_trace *trace;
	const struct trf_profile_options *options;
	const struct trf_history *history;
	struct trf_frame_name caller;
	uint8_t *verdicts; /* By function. */
	uint64_t *costs;   /* By site. */
	size_t site_count;

	struct trf_replay replay;
	TRF_VECTOR(uint32_t) depths; /* Where the stack has the wanted function. */
	uint64_t *charged;	     /* One of the costs, or NULL. */
	uint64_t id;		     /* The items before it have been dealt with. */
	bool is_on_cpu;
};

static bool decide(struct tally *tally, uint32_t function)
{
	struct trf_scope scope;

	if (!trf_scope_describe(&tally->trace->functions, function, &scope))
		return false;
	tally->verdicts[function] = !strcmp(scope.name, tally->caller.function) &&
						    !strcmp(scope.image, tally->caller.image)
					    ? WANTED
					    : OTHER;
	return true;
}

static inline void charge_up_to(struct tally *tally, uint64_t id)
{
	if (id <= tally->id)
		return;
	if (tally->charged && tally->is_on_cpu)
		*tally->charged += id - tally->id;
	tally->id = id;
}

/* Finds the site to charge, now that all but the first @p kept frames have changed. */
static inline bool follow_stack(struct tally *tally, size_t kept)
{
	const trf_open_calls *stack = &tally->replay.stack;

	while (tally->depths.count && *TRF_LAST(&tally->depths) >= kept)
		tally->depths.count--;
	for (; kept < stack->count; kept++) {
		uint32_t function = stack->items[kept].function;

		if ((!tally->verdicts[function] && !decide(tally, function)) ||
		    (tally->verdicts[function] == WANTED && !TRF_PUSH(&tally->depths, kept)))
			return false;
	}
	tally->charged = NULL;
	if (tally->depths.count && *TRF_LAST(&tally->depths) + 1 < stack->count) {
		const struct trf_open_call *callee = &stack->items[*TRF_LAST(&tally->depths) + 1];
		size_t site = 2 * (size_t)callee->link + callee->is_handler;

		tally->charged = &tally->costs[site < tally->site_count ? site : 0];
	}
	return true;
}

/* An event has an id, and is no instruction. */
static void pass_over(struct tally *tally, const struct trf_replay_step *step)
{
	const struct trf_filter *filter = &tally->options->filter;

	tally->id = TRF_MAX(tally->id, step->id + 1);
	if (step->item.kind == TRF_ITEM_EVENT && step->item.code == TRF_EVENT_CPU_CHANGED)
		tally->is_on_cpu = !filter->has_cpu || step->item.value == filter->cpu;
}

static enum trf_status tally_range(struct tally *tally, struct trf_range range)
{
	const struct trf_filter *filter = &tally->options->filter;
	const struct trf_stamp *cpu = trf_stamp_at(&range.thread->index.cpus, range.from_id);
	const struct trf_owner *owners = tally->history->table->graph.owners;
	struct trf_replay *replay = &tally->replay;
	struct trf_replay_step step;

	tally->id = range.from_id;
	tally->is_on_cpu = !filter->has_cpu || (cpu && cpu->value == filter->cpu);
	if (!trf_replay_start(replay, range, tally->history, false) || !follow_stack(tally, 0))
		return TRF_ERROR_MEMORY;
	while (!tally->options->monitor->is_stopped) {
		if (!trf_replay_next(replay, range.to_id, &step))
			return TRF_ERROR_MEMORY;
		charge_up_to(tally, step.kind == TRF_REPLAY_END ? range.to_id : step.id);
		if (step.kind == TRF_REPLAY_END)
			return TRF_OK;
		if (step.kind == TRF_REPLAY_ITEM)
			pass_over(tally, &step);
		else if (!follow_stack(tally, step.kept))
			return TRF_ERROR_MEMORY;

		struct trf_transfer_row plain = trf_replay_plain(replay, range.to_id);
		for (size_t i = 0; i < plain.count; i++) {
			charge_up_to(tally, plain.first_id + plain.transfers[i].cost);
			if (!follow_stack(tally, trf_replay_follow(&replay->stack, owners,
								   &plain.transfers[i])))
				return TRF_ERROR_MEMORY;
		}
	}
	return TRF_ERROR_STOPPED;
}

static struct trf_address_cost cost_of_site(const struct tally *tally, size_t site)
{
	struct trf_address_cost cost = {.cost = tally->costs[site]};

	if (site / 2 < TRF_FIRST_RUN)
		return cost;

	const struct trf_run *run = &tally->history->table->graph.runs[site / 2];
	const struct trf_image *image = &tally->trace->modules.images.items[run->image];
	const struct trf_binary *binary = trf_module_binary(image->module);
	if (binary &&
	    trf_binary_vaddr(binary, image->file_offset + run->offset - !(site % 2), &cost.vaddr))
		cost.module = image->module;
	return cost;
}

static enum trf_status tally_ranges(struct tally *tally, const trf_ranges *ranges,
				    trf_address_costs *costs)
{
	tally->site_count = 2 * (size_t)tally->history->table->graph.allocated + 1;
	tally->costs = calloc(tally->site_count, sizeof(*tally->costs));
	tally->verdicts = calloc(trf_functions_count(&tally->trace->functions), 1);
	if (!tally->costs || !tally->verdicts)
		return TRF_ERROR_MEMORY;
	TRF_EACH(range, ranges)
		if (range->from_id < range->to_id)
			TRF_TRY(tally_range(tally, *range));
	for (size_t site = 0; site < tally->site_count; site++)
		if (tally->costs[site] && !TRF_PUSH(costs, cost_of_site(tally, site)))
			return TRF_ERROR_MEMORY;
	return TRF_OK;
}

enum trf_status trf_trace_call_site_costs(struct trf_trace *trace,
					  const struct trf_profile_options *options,
					  struct trf_frame_name caller, trf_address_costs *costs,
					  struct trf_error *error)
{
	const struct trf_source *source = trf_source_of_metric(trace, options);
	struct trf_profile_options own = *options;
	struct tally tally = {trace, &own, .caller = caller};
	trf_ranges ranges = {0};

	own.monitor = trf_monitor_of(trace, own.monitor);
	own.inlines = false;
	if (source->kind->call_sites)
		return source->kind->call_sites(source->state, &own, caller, costs, error);
	if (source->finest != TRF_STREAM_ITEMS)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s does not say where its calls were made", trace->path);
	TRF_TRY(trf_history_get(trace, false, own.monitor, &tally.history, error));

	enum trf_status status = trf_ranges_of(trace, &own.filter, own.monitor, &ranges, error);
	if (status == TRF_OK)
		status = trf_explain(error, tally_ranges(&tally, &ranges, costs));
	trf_replay_free(&tally.replay);
	free(tally.depths.items);
	free(tally.verdicts);
	free(tally.costs);
	free(ranges.items);
	return status;
}

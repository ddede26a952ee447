#include "source/samples/result.h"

#include "profile/weights.h"
#include "recording/report.h"

#include <stdio.h>

/* An event, or with counters_apart one counter of it. */
struct group {
	char name[144];
	const struct trf_counter *counter;
	uint32_t metric;
	bool is_wanted;
};

/* How counters become metrics. */
struct plan {
	const struct trf_profile_options *options;
	struct trf_collector *collector;
	TRF_VECTOR(struct group) groups;
	uint32_t *group_of_counter; /* 1 + its index; 0 for a counter without samples. */
	struct group *chosen;	    /* NULL if there are no samples at all. */
	bool is_weighted;	    /* The chosen group's own metric was asked for. */
};

static void free_plan(struct plan *plan)
{
	free(plan->groups.items);
	free(plan->group_of_counter);
}

/* The kinds of core are apart only for a user who names one of them. */
static const char *event_of(const struct trf_profile_options *options,
			    const struct trf_counter *counter)
{
	bool is_apart = options->counters_apart ||
			(options->event && strchr(options->event, '/')) ||
			(options->metric && strchr(options->metric, '/'));

	return *counter->common_name && !is_apart ? counter->common_name : counter->name;
}

static bool group_counters(struct plan *plan)
{
	const trf_counters *counters = plan->collector->counters;

	plan->group_of_counter = calloc(counters->count + 1, sizeof(uint32_t));
	if (!plan->group_of_counter)
		return false;
	TRF_EACH(stream, &plan->collector->streams)
		plan->group_of_counter[stream->counter] = 1;

	struct trf_map by_name = {0};
	bool has_memory = true;
	for (size_t i = 0; has_memory && i < counters->count; i++) {
		struct group group = {.counter = &counters->items[i]};

		if (!plan->group_of_counter[i])
			continue;
		snprintf(group.name, sizeof(group.name),
			 plan->options->counters_apart && !group.counter->has_periods ? "%s.%zu"
										      : "%s",
			 event_of(plan->options, group.counter), i);

		uint64_t key = trf_hash_text(group.name, 0);
		uint32_t found = TRF_MAP_FIND(&by_name, key, known,
					      !strcmp(plan->groups.items[known].name, group.name));
		if (!found)
			found = TRF_MAP_PUSH(&by_name, key, &plan->groups, group);
		plan->group_of_counter[i] = found;
		has_memory = found;
	}
	trf_map_free(&by_name);
	return has_memory;
}

/* An event may be named without its modifiers: cycles for cycles:u. */
static bool is_named(const struct group *group, const char *name)
{
	size_t length = strlen(name);

	return !strcmp(group->name, name) || !strcmp(group->counter->name, name) ||
	       (!strncmp(group->name, name, length) && group->name[length] == ':');
}

static enum trf_status refuse_name(const struct plan *plan, bool is_metric, struct trf_error *error)
{
	char names[512] = "";

	TRF_EACH(group, &plan->groups)
		snprintf(strchr(names, 0), sizeof(names) - strlen(names), ", %s", group->name);
	if (is_metric)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no metric '%s'; it has: samples, period%s",
				plan->collector->resolver.trace->path, plan->options->metric,
				names);
	return trf_fail(error, TRF_ERROR_UNAVAILABLE,
			"%s has no samples of an event '%s'; it has: %s",
			plan->collector->resolver.trace->path, plan->options->event, names + 2);
}

static enum trf_status make_plan(struct plan *plan, struct trf_error *error)
{
	const char *event = plan->options->event, *metric = plan->options->metric;
	const struct group *exact = NULL;

	if (!trf_collector_flush(plan->collector) || !group_counters(plan))
		return trf_no_memory(error);
	if (plan->collector->has_missed_time)
		return trf_fail(
			error, TRF_ERROR_UNAVAILABLE,
			"%s: a range of samples takes times with a unit, and a recording with a clock of known frequency",
			plan->collector->resolver.trace->path);
	plan->is_weighted = metric && strcmp(metric, "samples") != 0;
	if (!plan->is_weighted || !strcmp(metric, "period"))
		metric = NULL;
	TRF_EACH(group, &plan->groups)
		if (event && !strcmp(group->name, event))
			exact = group;

	bool has_event = false;
	TRF_EACH(group, &plan->groups) {
		group->is_wanted = exact ? group == exact : !event || is_named(group, event);
		has_event |= group->is_wanted;
		if (group->is_wanted && (!plan->chosen ? !metric || is_named(group, metric)
						       : metric && !strcmp(group->name, metric)))
			plan->chosen = group;
	}
	return plan->chosen || !plan->groups.count ? TRF_OK : refuse_name(plan, has_event, error);
}

static struct group *group_of(const struct plan *plan, const struct trf_sample_stream *stream)
{
	return &plan->groups.items[plan->group_of_counter[stream->counter] - 1];
}

static uint64_t weight(const struct group *group, struct trf_sum sum)
{
	return group->counter->has_periods ? sum.period : sum.samples;
}

static bool add_metric(const struct plan *plan, struct group *group, struct trf_profile *profile)
{
	const char *unit = plan->options->counters_apart ? TRF_UNIT_COUNTER : TRF_UNIT_SAMPLES;

	group->metric = profile->metrics.count;
	return trf_profile_add_metric(profile, group->name,
				      group->counter->has_periods ? TRF_UNIT_EVENTS : unit);
}

/* `samples` is the first or the second, and the chosen group's metric is the other of the two. */
static bool add_metrics(struct plan *plan, struct trf_profile *profile)
{
	struct group *chosen = plan->chosen;

	if ((chosen && plan->is_weighted && !add_metric(plan, chosen, profile)) ||
	    !trf_profile_add_metric(profile, "samples", "count") ||
	    (chosen && !plan->is_weighted && !add_metric(plan, chosen, profile)))
		return false;
	TRF_EACH(group, &plan->groups)
		if (group->is_wanted && group != chosen && !add_metric(plan, group, profile))
			return false;
	return true;
}

static enum trf_status add_cost(struct trf_profile *profile, struct trf_map *blocks,
				const struct trf_thread *thread, uint32_t metric, uint32_t path,
				uint64_t value, struct trf_error *error)
{
	uint64_t key = trf_pair(thread->number, metric);
	uint32_t block = trf_map_get(blocks, key);

	if (!block && (!trf_profile_add_block(profile, thread->pid, thread->tid, metric) ||
		       !trf_map_set(blocks, key, block = profile->blocks.count)))
		return trf_no_memory(error);
	return trf_profile_add_cost(profile, &profile->blocks.items[block - 1], path, value, error);
}

static struct trf_sum sum_of(const struct trf_sample_tallies *tallies, size_t index, bool is_delta)
{
	struct trf_sum sum = tallies->all.items[index].sum;

	if (is_delta && index < tallies->marks.count) {
		sum.samples -= tallies->marks.items[index].samples;
		sum.period -= tallies->marks.items[index].period;
	}
	return sum;
}

/* @p paths has the profile's number for each of the collector's paths; NULL if they are equal. */
static enum trf_status add_costs(struct plan *plan, struct trf_profile *profile,
				 const uint32_t *paths, bool is_delta, struct trf_error *error)
{
	const struct trf_sample_tallies *tallies = &plan->collector->paths;
	enum trf_status status = add_metrics(plan, profile) ? TRF_OK : trf_no_memory(error);
	struct trf_map blocks = {0};

	for (size_t i = 0; status == TRF_OK && i < tallies->all.count; i++) {
		const struct trf_sample_tally *tally = &tallies->all.items[i];
		const struct trf_sample_stream *stream =
			&plan->collector->streams.items[tally->stream];
		const struct group *group = group_of(plan, stream);
		struct trf_sum sum = sum_of(tallies, i, is_delta);
		uint32_t path = paths ? paths[tally->place] : tally->place;

		if (!sum.samples || !group->is_wanted)
			continue;
		status = add_cost(profile, &blocks, stream->thread, group->metric, path,
				  weight(group, sum), error);
		if (status == TRF_OK && group == plan->chosen)
			status = add_cost(profile, &blocks, stream->thread, plan->is_weighted, path,
					  sum.samples, error);
	}
	trf_map_free(&blocks);
	return status;
}

/* Copies the paths that have costs, and all functions, which so keep their numbers. */
static bool copy_paths(const struct trf_collector *collector, bool is_delta,
		       struct trf_profile *profile, uint32_t *paths)
{
	const struct trf_profile *own = collector->resolver.profile;
	const struct trf_node *nodes = own->paths.nodes.items;
	uint32_t number;

	TRF_EACH(function, &own->functions)
		if (!trf_profile_function(profile, function->name, function->image, &number))
			return false;
	for (size_t i = 0; i < collector->paths.all.count; i++)
		if (sum_of(&collector->paths, i, is_delta).samples)
			for (uint32_t path = collector->paths.all.items[i].place;
			     path && !paths[path]; path = nodes[path].parent)
				paths[path] = 1;
	for (size_t path = 1; path < own->paths.nodes.count; path++)
		if (paths[path] &&
		    !(paths[path] = trf_tree_child(&profile->paths, paths[nodes[path].parent],
						   nodes[path].function)))
			return false;
	return true;
}

enum trf_status trf_collector_snapshot(struct trf_collector *collector,
				       const struct trf_profile_options *options, bool is_delta,
				       struct trf_profile **out, struct trf_error *error)
{
	struct plan plan = {.options = options, .collector = collector};
	enum trf_status status = make_plan(&plan, error);
	struct trf_profile *profile = trf_profile_create();
	uint32_t *paths = calloc(collector->resolver.profile->paths.nodes.count, sizeof(*paths));

	if (status == TRF_OK)
		status = profile && paths && copy_paths(collector, is_delta, profile, paths)
				 ? add_costs(&plan, profile, paths, is_delta, error)
				 : trf_no_memory(error);
	free(paths);
	free_plan(&plan);
	return trf_profile_hand_over(profile, status, out);
}

bool trf_collector_mark(struct trf_collector *collector)
{
	struct trf_sample_tallies *tallies = &collector->paths;

	if (!trf_collector_flush(collector) || !TRF_RESERVE(&tallies->marks, tallies->all.count))
		return false;
	tallies->marks.count = 0;
	TRF_EACH(tally, &tallies->all)
		tallies->marks.items[tallies->marks.count++] = tally->sum;
	return true;
}

enum trf_status trf_collector_addresses(struct trf_collector *collector,
					const struct trf_profile_options *options,
					trf_address_costs *costs, struct trf_error *error)
{
	struct plan plan = {.options = options, .collector = collector};
	enum trf_status status = make_plan(&plan, error);

	for (size_t i = 0; status == TRF_OK && i < collector->addresses.all.count; i++) {
		const struct trf_sample_tally *tally = &collector->addresses.all.items[i];
		const struct trf_sample_stream *stream = &collector->streams.items[tally->stream];
		struct trf_address_cost cost = collector->sites.items[tally->place];

		if (!plan.chosen || group_of(&plan, stream) != plan.chosen ||
		    !trf_filter_has_thread(&options->filter, stream->thread->pid,
					   stream->thread->tid))
			continue;
		cost.cost = plan.is_weighted ? weight(plan.chosen, tally->sum) : tally->sum.samples;
		if (!TRF_PUSH(costs, cost))
			status = trf_no_memory(error);
	}
	free_plan(&plan);
	return status;
}

static bool warn_of_other_events(struct trf_trace *trace, const struct plan *plan)
{
	const struct trf_profile_options *options = plan->options;
	char names[512] = "";

	if (options->event || plan->groups.count < 2 ||
	    (options->counters_apart && !plan->chosen->counter->has_periods) ||
	    (plan->is_weighted && strcmp(options->metric, "period") != 0))
		return true;
	TRF_EACH(group, &plan->groups)
		if (group != plan->chosen)
			snprintf(strchr(names, 0), sizeof(names) - strlen(names), ", %s",
				 group->name);
	return trf_query_warn(
		trace, options->monitor, "`samples` counts %s alone; %s chooses another: %s",
		plan->chosen->name, TRF_WORDS(trace->modules.wording, TRF_REMEDY_CHOOSE_EVENT),
		names + 2);
}

static enum trf_status profile_samples(void *state, const struct trf_profile_options *options,
				       struct trf_profile **out, struct trf_error *error)
{
	struct trf_samples *samples = state;
	struct trf_trace *trace = samples->trace;
	struct plan plan = {.options = options,
			    .collector = trf_collector_create(trace, samples->counters, options)};
	enum trf_status status = plan.collector ? samples->pass(samples, plan.collector, error)
						: trf_no_memory(error);

	if (status == TRF_OK)
		status = make_plan(&plan, error);
	if (status == TRF_OK)
		status = add_costs(&plan, plan.collector->resolver.profile, NULL, false, error);
	if (status == TRF_OK && !(trf_report_modules(trace) && warn_of_other_events(trace, &plan)))
		status = trf_no_memory(error);
	if (status == TRF_OK) {
		*out = plan.collector->resolver.profile;
		plan.collector->resolver.profile = NULL;
	}
	trf_collector_free(plan.collector);
	free_plan(&plan);
	return status;
}

/*
 * With no @p caller, the addresses are those that the samples hit. With no @p costs, the pass only
 * finds out which binaries the samples need.
 */
static enum trf_status count_call_sites(void *state, const struct trf_profile_options *options,
					struct trf_frame_name caller, trf_address_costs *costs,
					struct trf_error *error)
{
	struct trf_samples *samples = state;
	struct trf_collector *collector =
		trf_collector_create(samples->trace, samples->counters, options);

	if (!collector ||
	    (caller.function && !trf_profile_function(collector->resolver.profile, caller.function,
						      caller.image, &collector->caller))) {
		trf_collector_free(collector);
		return trf_no_memory(error);
	}
	collector->seeks_caller = caller.function;
	collector->keeps_paths = false;
	collector->keeps_addresses = costs;

	enum trf_status status = samples->pass(samples, collector, error);
	if (status == TRF_OK && costs)
		status = trf_collector_addresses(collector, options, costs, error);
	trf_collector_free(collector);
	return status;
}

static enum trf_status count_addresses(void *state, const struct trf_profile_options *options,
				       trf_address_costs *costs, struct trf_error *error)
{
	return count_call_sites(state, options, (struct trf_frame_name){0}, costs, error);
}

static enum trf_status check(void *samples, struct trf_monitor *monitor, struct trf_error *error)
{
	TRF_TRY(count_addresses(samples, &(struct trf_profile_options){.monitor = monitor}, NULL,
				error));
	return trf_report_modules(((struct trf_samples *)samples)->trace) ? TRF_OK
									  : trf_no_memory(error);
}

static void free_samples(void *samples)
{
	((struct trf_samples *)samples)->free(samples);
}

void trf_samples_add_source(struct trf_samples *samples, bool has_addresses)
{
	static const struct trf_source_kind by_function = {.profile = profile_samples,
							   .free = free_samples},
					    by_address = {.profile = profile_samples,
							  .addresses = count_addresses,
							  .call_sites = count_call_sites,
							  .check = check,
							  .free = free_samples};

	trf_trace_add_source(samples->trace, has_addresses ? &by_address : &by_function, samples,
			     TRF_STREAM_PATHS);
}

/* Adding profiles together, and merging many inputs as they are loaded in parallel. */
#include "profile/merge.h"

#include "base/filter.h"
#include "base/options.h"
#include "base/parallel.h"
#include "binary/symbols/name.h"
#include "profile/conditions.h"
#include "profile/rows.h"

/* For each function, path and metric of the source, its number in the sum. */
struct numbers {
	uint32_t *functions, *paths, *metrics;
};

static bool is_taken(const struct trf_profile *source, const struct trf_merge_rule *rule,
		     uint32_t metric)
{
	const struct trf_metric *candidate = &source->metrics.items[metric];

	return rule->only ? rule->only == candidate : !candidate->is_refused;
}

static bool add_function(struct trf_profile *profile, const struct trf_function *function,
			 const struct trf_merge_rule *rule, uint32_t *number)
{
	char *name = strdup(function->name),
	     *image = strdup(rule->ignore_images ? "" : function->image);
	bool has_memory = name && image;

	if (has_memory) {
		if (rule->drops_clones)
			trf_name_drop_clone(name);
		if (rule->by_stack) {
			trf_name_drop_pid(name);
			trf_name_drop_pid(image);
		}
		if (rule->kinship)
			trf_kinship_rename(rule->kinship, name, image);
		has_memory = trf_profile_function(profile, name, image, number);
	}
	free(name);
	free(image);
	return has_memory;
}

static bool add_names(struct trf_profile *profile, const struct trf_profile *source,
		      const struct trf_merge_rule *rule, const struct numbers *numbers)
{
	for (size_t i = 0; i < source->functions.count; i++) {
		const struct trf_function *function =
			&source->functions.items[rule->stand_ins ? rule->stand_ins[i] : i];

		if (!add_function(profile, function, rule, &numbers->functions[i]))
			return false;
		if (rule->keeps_xray_ids)
			profile->functions.items[numbers->functions[i]].xray_id = function->xray_id;
	}
	TRF_EACH(file, &source->files)
		if (!trf_profile_add_file(profile, file->image, file->path))
			return false;
	TRF_EACH(comment, &source->comments)
		if (!trf_profile_add_comment(profile, "", *comment))
			return false;
	return true;
}

/* Counts with and without decimals are one metric. */
static enum trf_status add_metric(struct trf_profile *profile, const char *name, const char *unit,
				  uint32_t *number, struct trf_error *error)
{
	for (*number = 0; trf_is_count(unit) && *number < profile->metrics.count; ++*number) {
		const struct trf_metric *known = &profile->metrics.items[*number];

		if (!strcmp(known->name, name) && trf_is_count(known->unit))
			return trf_has_decimals(unit)
				       ? trf_profile_allow_decimals(profile, *number, error)
				       : TRF_OK;
	}
	return trf_profile_get_metric(profile, name, unit, number) ? TRF_OK : trf_no_memory(error);
}

static bool add_paths(struct trf_profile *profile, const struct trf_profile *source,
		      const struct numbers *numbers)
{
	for (size_t path = 1; path < source->paths.nodes.count; path++) {
		const struct trf_node *node = &source->paths.nodes.items[path];

		numbers->paths[path] = trf_tree_child(&profile->paths, numbers->paths[node->parent],
						      numbers->functions[node->function]);
		if (!numbers->paths[path])
			return false;
	}
	return true;
}

static enum trf_status add_costs(struct trf_profile *profile, const struct trf_profile *source,
				 const struct trf_merge_rule *rule, const struct numbers *numbers,
				 struct trf_error *error)
{
	const struct trf_metric *metrics = source->metrics.items;

	for (uint32_t i = 0; i < source->metrics.count; i++)
		if (is_taken(source, rule, i))
			TRF_TRY(add_metric(profile,
					   rule->metric_name ? rule->metric_name : metrics[i].name,
					   metrics[i].unit, &numbers->metrics[i], error));
	TRF_EACH(block, &source->blocks) {
		if (!is_taken(source, rule, block->metric) ||
		    !trf_filter_has_thread(rule->filter, block->pid, block->tid))
			continue;

		struct trf_block *copy = trf_profile_add_block(
			profile, rule->by_stack ? -1 : block->pid, rule->by_stack ? -1 : block->tid,
			numbers->metrics[block->metric]);
		if (!copy || !TRF_RESERVE(&copy->costs, trf_block_size(block)))
			return trf_no_memory(error);

		bool is_scaled = trf_has_decimals(profile->metrics.items[copy->metric].unit) &&
				 !trf_has_decimals(metrics[block->metric].unit);
		TRF_EACH_COST(cost, block)
		{
			uint64_t value = cost->value;

			if (is_scaled && __builtin_mul_overflow(value, TRF_MILLION, &value))
				value = UINT64_MAX;
			TRF_TRY(trf_profile_add_cost(profile, copy, numbers->paths[cost->path],
						     value, error));
		}
	}
	return TRF_OK;
}

enum trf_status trf_profile_absorb(struct trf_profile *profile, const struct trf_profile *source,
				   const struct trf_merge_rule *rule, struct trf_error *error)
{
	size_t paths = source->paths.nodes.count, functions = source->functions.count;
	uint32_t *all = calloc(paths + functions + source->metrics.count, sizeof(*all));

	if (!all)
		return trf_no_memory(error);
	if (!profile->wording)
		profile->wording = source->wording;

	struct numbers numbers = {all + paths, all, all + paths + functions};
	enum trf_status status =
		add_names(profile, source, rule, &numbers) && add_paths(profile, source, &numbers)
			? add_costs(profile, source, rule, &numbers, error)
			: trf_no_memory(error);
	free(all);
	return status;
}

struct loaded {
	struct trf_profile *profile;
	struct trf_error *failure;
};

struct merger {
	struct trf_merge_rule rule;
	struct trf_profile *sum;
	size_t entries, entries_when_compacted;

	struct trf_merge_source source;
	struct loaded *loaded;
	enum trf_status status;
	struct trf_error *error;
};

static bool add_rows(struct trf_profile *to, const struct trf_rows *rows, size_t *entries)
{
	for (uint32_t metric = 0; metric < rows->profile->metrics.count; metric++) {
		struct trf_block *block =
			trf_profile_add_block(to, rows->thread.pid, rows->thread.tid, metric);

		if (!block)
			return false;
		for (size_t i = 0; i < rows->count; i++) {
			struct trf_cost cost = {rows->paths[i],
						trf_row(rows, rows->paths[i])[metric]};

			if (cost.value && !TRF_PUSH(&block->costs, cost))
				return false;
		}
		*entries += block->costs.count;
	}
	return true;
}

/* Leaves one entry for each thread, metric and path. */
static bool compact(struct merger *merger)
{
	struct trf_profile *spare = trf_profile_create();
	struct trf_rows rows;
	bool has_memory = trf_rows_init(&rows, merger->sum) && spare;

	for (merger->entries = 0; has_memory && trf_rows_next(&rows);)
		has_memory = add_rows(spare, &rows, &merger->entries);
	if (has_memory) {
		__typeof__(spare->blocks) old = merger->sum->blocks;

		merger->sum->blocks = spare->blocks;
		spare->blocks = old;
	}
	merger->entries_when_compacted = merger->entries;
	trf_rows_free(&rows);
	trf_profile_free(spare);
	return has_memory;
}

/* Compacting only once the entries have multiplied keeps both time and memory in proportion. */
static enum trf_status add(struct merger *merger, const struct trf_profile *profile,
			   struct trf_error *error)
{
	enum { SLACK = 1 << 16 };

	TRF_REQUIRE(profile, error);
	if (!trf_note_unlike_inputs(merger->sum, profile))
		return trf_no_memory(error);
	TRF_TRY(trf_profile_absorb(merger->sum, profile, &merger->rule, error));
	TRF_EACH(block, &profile->blocks)
		merger->entries += trf_block_size(block);
	return merger->entries < 3 * merger->entries_when_compacted + SLACK || compact(merger)
		       ? TRF_OK
		       : trf_no_memory(error);
}

static enum trf_status begin(struct merger *merger, const struct trf_merge_options *options,
			     struct trf_profile **out, struct trf_error *error)
{
	struct trf_merge_options own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_TAKE_OPTIONS(&own, options, error);
	merger->rule.by_stack = own.by_stack;
	merger->rule.ignore_images = own.ignore_images;
	return trf_profile_new(&merger->sum, error);
}

enum trf_status trf_profile_merge(const struct trf_profile *const *profiles, size_t count,
				  const struct trf_merge_options *options, struct trf_profile **out,
				  struct trf_error *error)
{
	struct merger merger = {0};
	enum trf_status status = begin(&merger, options, out, error);

	for (size_t i = 0; status == TRF_OK && i < count; i++)
		status = add(&merger, profiles ? profiles[i] : NULL, error);
	return trf_profile_hand_over(merger.sum, status, out);
}

/*
 * A failure is kept until its input is joined, so that which is reported does not depend on timing.
 */
static bool load(void *context, unsigned worker, size_t index)
{
	struct merger *merger = context;
	struct loaded *loaded = &merger->loaded[index];
	struct trf_error error = {0};

	(void)worker;
	error.status = merger->source.load(merger->source.context, index, &loaded->profile, &error);
	if (error.status == TRF_OK)
		return true;
	if ((loaded->failure = malloc(sizeof(error))))
		*loaded->failure = error;
	return loaded->failure;
}

static bool join(void *context, size_t index)
{
	struct merger *merger = context;
	struct loaded *loaded = &merger->loaded[index];

	merger->status = loaded->failure ? trf_fail(merger->error, loaded->failure->status, "%s",
						    loaded->failure->message)
					 : add(merger, loaded->profile, merger->error);
	trf_profile_free(loaded->profile);
	loaded->profile = NULL;
	return merger->status == TRF_OK;
}

static enum trf_status add_source(struct merger *merger, const struct trf_merge_source *source,
				  struct trf_error *error)
{
	TRF_TAKE_OPTIONS(&merger->source, source, error);
	TRF_REQUIRE(merger->source.load, error);

	size_t count = merger->source.count;
	struct trf_pool pool = {.jobs = merger->source.jobs};
	struct trf_tasks tasks = {.count = count,
				  .workers = trf_worker_count(&pool, count),
				  .context = merger,
				  .work = load,
				  .join = join};
	if (!(merger->loaded = calloc(count + 1, sizeof(*merger->loaded))))
		return trf_no_memory(error);

	enum trf_status status = trf_tasks_run(&pool, &tasks);
	trf_pool_free(&pool);
	if (merger->status == TRF_OK)
		merger->status = trf_explain(error, status);
	for (size_t i = 0; i < count; i++) {
		trf_profile_free(merger->loaded[i].profile);
		free(merger->loaded[i].failure);
	}
	free(merger->loaded);
	return merger->status;
}

enum trf_status trf_profile_merge_source(const struct trf_merge_source *source,
					 const struct trf_merge_options *options,
					 struct trf_profile **out, struct trf_error *error)
{
	struct merger merger = {.error = error};
	enum trf_status status = begin(&merger, options, out, error);

	if (status == TRF_OK)
		status = add_source(&merger, source, error);
	return trf_profile_hand_over(merger.sum, status, out);
}

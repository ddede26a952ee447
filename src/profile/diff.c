/* Comparing two profiles, by merging them into one tree with a cost for each side. */
#include "base/options.h"
#include "binary/space/wanted.h"
#include "profile/conditions.h"
#include "profile/instances.h"
#include "profile/merge.h"
#include "profile/weights.h"

#include <math.h>
#include <stdio.h>

static const char *const SIDES[] = {"before", "after"};

/* The result, and the name of the metric, which the joint profile does not hold. */
struct owned_diff {
	struct trf_diff diff;
	char *metric;
	struct trf_profile *unpaired; /* Holds the names before, if any instances are paired. */
	struct trf_error unfairness; /* Why the sides are not alike, unless its status is TRF_OK. */
};

static const struct trf_metric *counterpart(const struct trf_profile *profile,
					    const struct trf_metric *metric)
{
	TRF_EACH(other, &profile->metrics)
		if (!strcmp(other->name, metric->name) &&
		    (!strcmp(other->unit, metric->unit) ||
		     (trf_is_count(other->unit) && trf_is_count(metric->unit))))
			return other;
	return NULL;
}

static enum trf_status choose_metric(const struct trf_profile *before,
				     const struct trf_profile *after, const char *name,
				     const struct trf_metric *chosen[2], struct trf_error *error)
{
	uint32_t first, other;

	TRF_TRY(trf_profile_find_metric(before, name, &first, error));
	TRF_TRY(trf_profile_find_metric(after, name, &other, error));
	for (size_t i = first; i < (name ? first + 1 : before->metrics.count); i++) {
		chosen[TRF_BEFORE] = &before->metrics.items[i];
		if ((chosen[TRF_AFTER] = counterpart(after, chosen[TRF_BEFORE])))
			return TRF_OK;
	}
	return trf_fail(
		error, TRF_ERROR_UNAVAILABLE,
		"one profile has %s (%s) and the other %s (%s), which cannot be compared; choose a metric that both have",
		before->metrics.items[first].name, before->metrics.items[first].unit,
		after->metrics.items[other].name, after->metrics.items[other].unit);
}

static enum trf_status add_side(struct trf_diff *diff, int side, const bool *outermost,
				struct trf_error *error)
{
	struct trf_function_cost *costs = NULL;
	struct trf_weights weights;
	enum trf_status status =
		trf_weights_init(&weights, diff->profile, SIDES[side], NULL, error);

	if (status == TRF_OK && !(costs = trf_function_costs(diff->profile, &weights, outermost)))
		status = trf_no_memory(error);
	for (size_t i = 0; costs && i < diff->function_count; i++) {
		diff->functions[i].costs.self[side] = costs[i].self;
		diff->functions[i].costs.inclusive[side] = costs[i].inclusive;
	}
	for (size_t path = 0; costs && path < diff->profile->paths.nodes.count; path++) {
		diff->paths[path].self[side] = weights.self[path];
		diff->paths[path].inclusive[side] = weights.inclusive[path];
	}
	trf_weights_free(&weights);
	free(costs);
	return status;
}

static enum trf_status join_sides(struct trf_profile *joint,
				  const struct trf_profile *const profiles[2],
				  const struct trf_metric *const metrics[2], bool ignore_images,
				  struct trf_error *error)
{
	struct trf_kinship kinship;
	enum trf_status status =
		trf_kinship_init(&kinship, profiles) ? TRF_OK : trf_no_memory(error);

	for (int side = TRF_BEFORE; status == TRF_OK && side <= TRF_AFTER; side++) {
		struct trf_merge_rule rule = {.by_stack = true,
					      .ignore_images = ignore_images,
					      .kinship = &kinship,
					      .only = metrics[side],
					      .metric_name = SIDES[side]};

		status = trf_profile_absorb(joint, profiles[side], &rule, error);
	}
	trf_kinship_free(&kinship);
	for (int side = TRF_BEFORE; status == TRF_OK && side <= TRF_AFTER; side++)
		if (trf_has_decimals(metrics[!side]->unit))
			status = trf_profile_allow_decimals(joint, side, error);
	return status;
}

/* Fills in the functions and paths from the joint profile. */
static enum trf_status find_costs(struct trf_diff *diff, struct trf_error *error)
{
	free(diff->functions);
	free(diff->paths);
	diff->function_count = diff->profile->functions.count;
	diff->functions = calloc(diff->function_count + 1, sizeof(*diff->functions));
	diff->paths = calloc(diff->profile->paths.nodes.count, sizeof(*diff->paths));
	if (!diff->functions || !diff->paths)
		return trf_no_memory(error);
	for (size_t i = 0; i < diff->function_count; i++)
		diff->functions[i].name =
			(struct trf_frame_name){diff->profile->functions.items[i].name,
						diff->profile->functions.items[i].image};

	bool *outermost = trf_paths_outermost(diff->profile);
	enum trf_status status = TRF_OK;
	for (int side = TRF_BEFORE; status == TRF_OK && side <= TRF_AFTER; side++)
		status = add_side(diff, side, outermost, error);
	free(outermost);
	return status;
}

/* Makes the joint profile again, with each function under the name of its successor. */
static enum trf_status join_instances(struct owned_diff *owned, const uint32_t *successors,
				      struct trf_error *error)
{
	struct trf_diff *diff = &owned->diff;
	const struct trf_function *functions = diff->profile->functions.items;

	owned->unpaired = diff->profile;
	TRF_TRY(trf_profile_new(&diff->profile, error));
	diff->profile->wording = owned->unpaired->wording;
	TRF_TRY(trf_profile_absorb(diff->profile, owned->unpaired,
				   &(struct trf_merge_rule){.stand_ins = successors}, error));
	TRF_TRY(find_costs(diff, error));
	for (uint32_t i = 0, number; i < owned->unpaired->functions.count; i++) {
		const struct trf_function *successor = &functions[successors[i]];

		if (successors[i] == i)
			continue;
		if (!trf_profile_function(diff->profile, successor->name, successor->image,
					  &number))
			return trf_no_memory(error);
		diff->functions[number].name_before = functions[i].name;
	}
	return TRF_OK;
}

static enum trf_status pair_instances(struct owned_diff *owned, const struct trf_diff *model,
				      struct trf_error *error)
{
	uint32_t *successors = trf_pair_instances(&owned->diff, model), first = 0;

	if (!successors)
		return trf_no_memory(error);
	while (first < owned->diff.function_count && successors[first] == first)
		first++;

	enum trf_status status = first < owned->diff.function_count
					 ? join_instances(owned, successors, error)
					 : TRF_OK;
	free(successors);
	return status;
}

static enum trf_status build(struct owned_diff *owned, const struct trf_profile *const profiles[2],
			     const struct trf_diff_options *options, struct trf_error *error)
{
	struct trf_diff *diff = &owned->diff;
	const struct trf_metric *metrics[2];

	TRF_TRY(choose_metric(profiles[0], profiles[1], options->metric, metrics, error));
	trf_check_sides(profiles, metrics, &owned->unfairness);
	TRF_TRY(trf_profile_new(&diff->profile, error));
	diff->profile->wording = profiles[0]->wording;
	TRF_TRY(join_sides(diff->profile, profiles, metrics, options->ignore_images, error));
	TRF_TRY(find_costs(diff, error));
	if (!options->exact_names)
		TRF_TRY(pair_instances(owned, options->paired_like, error));
	if (!(owned->metric = strdup(metrics[0]->name)))
		return trf_no_memory(error);

	const struct trf_metric *sides = diff->profile->metrics.items;
	diff->metric = (struct trf_metric_name){owned->metric, sides->unit};
	diff->scale = options->normalise && sides[TRF_BEFORE].total && sides[TRF_AFTER].total
			      ? (double)sides[TRF_BEFORE].total / (double)sides[TRF_AFTER].total
			      : 1;
	return TRF_OK;
}

enum trf_status trf_diff_profiles(const struct trf_profile *before, const struct trf_profile *after,
				  const struct trf_diff_options *options, struct trf_diff **out,
				  struct trf_error *error)
{
	struct trf_diff_options own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(before && after, error);
	TRF_TAKE_OPTIONS(&own, options, error);

	struct owned_diff *owned = calloc(1, sizeof(*owned));
	if (!owned)
		return trf_no_memory(error);

	enum trf_status status =
		build(owned, (const struct trf_profile *[]){before, after}, &own, error);
	memcpy(owned->diff.names, own.names, sizeof(own.names));
	if (status == TRF_OK)
		*out = &owned->diff;
	else
		trf_diff_free(&owned->diff);
	return status;
}

void trf_diff_free(struct trf_diff *diff)
{
	if (!diff)
		return;
	trf_profile_free(diff->profile);
	free(diff->paths);
	free(diff->functions);
	free(((struct owned_diff *)diff)->metric);
	trf_profile_free(((struct owned_diff *)diff)->unpaired);
	free(diff);
}

static bool add_costs_inside(const struct trf_diff *diff, const struct trf_wanted *wanted,
			     uint64_t costs[2])
{
	const struct trf_tree *tree = &diff->profile->paths;
	bool *is_inside = calloc(tree->nodes.count + diff->function_count, sizeof(*is_inside));

	if (!is_inside)
		return false;

	bool *is_wanted = is_inside + tree->nodes.count;
	for (size_t i = 0; i < diff->function_count; i++) {
		const struct trf_function_change *function = &diff->functions[i];

		is_wanted[i] =
			trf_wanted_matches(wanted, function->name.function, function->name.image) ||
			trf_wanted_matches(wanted, function->name_before, function->name.image);
	}
	is_inside[TRF_ROOT_PATH] = !wanted->name;
	for (uint32_t path = 1; path < tree->nodes.count; path++) {
		struct trf_node node = tree->nodes.items[path];

		is_inside[path] = is_inside[node.parent] || is_wanted[node.function];
		for (int side = TRF_BEFORE; is_inside[path] && side <= TRF_AFTER; side++)
			costs[side] += diff->paths[path].self[side];
	}
	free(is_inside);
	return true;
}

enum trf_status trf_diff_costs(const struct trf_diff *diff, const char *function, uint64_t costs[2],
			       struct trf_error *error)
{
	struct trf_wanted wanted;

	TRF_REQUIRE(diff && costs, error);
	costs[TRF_BEFORE] = costs[TRF_AFTER] = 0;

	enum trf_status status = trf_wanted_init(&wanted, function, NULL, error);
	if (status == TRF_OK && !add_costs_inside(diff, &wanted, costs))
		status = trf_no_memory(error);
	trf_wanted_free(&wanted);
	if (status == TRF_OK && function && !costs[TRF_BEFORE] && !costs[TRF_AFTER])
		return trf_profile_refuse_function(diff->profile, "neither profile has a", function,
						   error);
	return status;
}

enum trf_status trf_diff_check(const struct trf_diff *diff, const char *function,
			       struct trf_error *error)
{
	uint64_t costs[2];

	TRF_REQUIRE(diff, error);

	const struct trf_error *unfairness = &((const struct owned_diff *)diff)->unfairness;
	if (unfairness->status != TRF_OK)
		return trf_fail(error, unfairness->status, "%s", unfairness->message);
	TRF_TRY(trf_diff_costs(diff, function, costs, error));
	for (int side = TRF_BEFORE; side <= TRF_AFTER; side++)
		if (!costs[side])
			return trf_fail(
				error, TRF_ERROR_UNAVAILABLE,
				"the %s profile has no function '%s': it did not run, has another name, or was inlined where no DWARF says so",
				side ? "second" : "first", function);
	return TRF_OK;
}

enum trf_status trf_diff_gate(const struct trf_diff *diff, const char *function,
			      double limit_percent, struct trf_verdict *verdict,
			      struct trf_error *error)
{
	TRF_REQUIRE(diff && verdict, error);
	*verdict = (struct trf_verdict){.outcome = TRF_GATE_UNCHECKED,
					.function = function,
					.limit_percent = limit_percent};

	enum trf_status status = trf_diff_check(diff, function, &verdict->cause);
	if (status == TRF_ERROR_UNAVAILABLE || status == TRF_ERROR_NO_ITEM)
		return TRF_OK;
	if (status != TRF_OK)
		return trf_fail(error, status, "%s", verdict->cause.message);
	TRF_TRY(trf_diff_costs(diff, function, verdict->costs, error));
	verdict->percent = trf_diff_percent(diff, verdict->costs);
	verdict->outcome = verdict->percent <= limit_percent ? TRF_GATE_PASSED : TRF_GATE_FAILED;
	return TRF_OK;
}

double trf_diff_percent(const struct trf_diff *diff, const uint64_t costs[2])
{
	long double before = costs[TRF_BEFORE];

	if (!costs[TRF_BEFORE])
		return costs[TRF_AFTER] ? INFINITY : 0;
	return (double)(100 * (diff->scale * (long double)costs[TRF_AFTER] - before) / before);
}

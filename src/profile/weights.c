#include "profile/weights.h"

#include "base/filter.h"
#include "base/options.h"

#include <string.h>

static void add_up(struct trf_weights *weights, const struct trf_profile *profile)
{
	size_t count = profile->paths.nodes.count;

	memcpy(weights->inclusive, weights->self, count * sizeof(*weights->self));
	for (uint32_t path = count; --path;)
		weights->inclusive[profile->paths.nodes.items[path].parent] +=
			weights->inclusive[path];
}

/* The costs by path of the only block that is chosen, or NULL. */
static const uint64_t *find_sole_costs(const struct trf_profile *profile, uint32_t metric,
				       const struct trf_filter *filter)
{
	const struct trf_block *sole = NULL;

	TRF_EACH(block, &profile->blocks) {
		if (block->metric != metric ||
		    !trf_filter_has_thread(filter, block->pid, block->tid))
			continue;
		if (sole)
			return NULL;
		sole = block;
	}
	return sole && sole->by_path.count == profile->paths.nodes.count ? sole->by_path.items
									 : NULL;
}

static bool make_own_self(struct trf_weights *weights, const struct trf_profile *profile)
{
	if (!weights->own_self)
		weights->own_self = calloc(profile->paths.nodes.count, sizeof(*weights->own_self));
	return weights->own_self;
}

enum trf_status trf_weights_load(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error)
{
	uint32_t index;

	TRF_TRY(trf_profile_find_metric(profile, metric, &index, error));
	TRF_TRY(trf_check_filter(filter, error));

	const uint64_t *sole = find_sole_costs(profile, index, filter);
	if (!sole && !make_own_self(weights, profile))
		return trf_no_memory(error);
	if (!sole)
		TRF_TRY(trf_profile_self_costs(profile, metric, filter, weights->own_self, error));
	weights->self = sole ? sole : weights->own_self;
	weights->metric = &profile->metrics.items[index];
	add_up(weights, profile);
	return TRF_OK;
}

enum trf_status trf_weights_init(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error)
{
	*weights = (struct trf_weights){
		.inclusive = calloc(profile->paths.nodes.count, sizeof(uint64_t))};
	return weights->inclusive ? trf_weights_load(weights, profile, metric, filter, error)
				  : trf_no_memory(error);
}

void trf_weights_free(struct trf_weights *weights)
{
	free(weights->own_self);
	free(weights->inclusive);
}

bool trf_weights_focus(struct trf_weights *weights, const struct trf_profile *profile,
		       uint32_t function)
{
	uint64_t *holds = weights->inclusive; /* Borrowed, as these are added up again below. */

	if (!make_own_self(weights, profile))
		return false;
	holds[TRF_ROOT_PATH] = weights->own_self[TRF_ROOT_PATH] = 0;
	for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
		struct trf_node node = profile->paths.nodes.items[path];

		holds[path] = holds[node.parent] | (node.function == function);
		weights->own_self[path] = weights->self[path] * holds[path];
	}
	weights->self = weights->own_self;
	add_up(weights, profile);
	return true;
}

bool trf_children_init(struct trf_children *children, const struct trf_profile *profile,
		       const struct trf_weights *weights, uint64_t least)
{
	size_t count = profile->paths.nodes.count;

	*children = (struct trf_children){calloc(count, sizeof(uint32_t)),
					  calloc(count, sizeof(uint32_t))};
	if (!children->first || !children->next)
		return false;
	for (uint32_t path = count; --path;) {
		uint32_t parent = profile->paths.nodes.items[path].parent;

		if (weights && weights->inclusive[path] <= least)
			continue;
		children->next[path] = children->first[parent];
		children->first[parent] = path;
	}
	return true;
}

void trf_children_free(struct trf_children *children)
{
	free(children->first);
	free(children->next);
}

bool *trf_paths_outermost(const struct trf_profile *profile)
{
	const struct trf_node *nodes = profile->paths.nodes.items;
	size_t count = profile->paths.nodes.count;
	struct trf_children children;
	uint32_t *open = calloc(profile->functions.count + 1, sizeof(*open));
	bool *outermost = trf_children_init(&children, profile, NULL, 0) && open
				  ? calloc(count, sizeof(*outermost))
				  : NULL;

	for (uint32_t path = outermost ? *children.first : 0; path;) {
		uint32_t next = children.first[path];

		outermost[path] = !open[nodes[path].function]++;
		for (; !next && path; path = nodes[path].parent) {
			open[nodes[path].function]--;
			next = children.next[path];
		}
		path = next;
	}
	trf_children_free(&children);
	free(open);
	return outermost;
}

struct trf_function_cost *trf_function_costs(const struct trf_profile *profile,
					     const struct trf_weights *weights,
					     const bool *outermost)
{
	struct trf_function_cost *costs =
		outermost ? calloc(profile->functions.count + 1, sizeof(*costs)) : NULL;

	for (uint32_t path = 1; costs && path < profile->paths.nodes.count; path++) {
		struct trf_function_cost *sum = &costs[profile->paths.nodes.items[path].function];

		sum->self += weights->self[path];
		sum->inclusive += weights->inclusive[path] * outermost[path];
	}
	return costs;
}

const struct trf_metric *trf_metric_event(const struct trf_profile *profile,
					  const struct trf_metric *metric)
{
	TRF_EACH(event, &profile->metrics)
		if ((event == metric || !strcmp(metric->name, "samples")) &&
		    (!strcmp(event->unit, TRF_UNIT_EVENTS) ||
		     !strcmp(event->unit, TRF_UNIT_SAMPLES) ||
		     !strcmp(event->unit, TRF_UNIT_COUNTER)))
			return event;
	return NULL;
}

int trf_function_order(const struct trf_profile *profile, uint32_t a, uint32_t b)
{
	const struct trf_function *left = &profile->functions.items[a];
	const struct trf_function *right = &profile->functions.items[b];
	int order = strcmp(left->name, right->name);

	return order ? order : strcmp(left->image, right->image);
}

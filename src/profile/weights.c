#include "profile/weights.h"

#include <string.h>

static void add_up(struct trf_weights *weights, const struct trf_profile *profile)
{
	size_t count = profile->paths.nodes.count;

	memcpy(weights->inclusive, weights->self, count * sizeof(*weights->self));
	memset(weights->first_child, 0, count * sizeof(*weights->first_child));
	for (uint32_t path = count; --path;) {
		uint32_t parent = profile->paths.nodes.items[path].parent;

		if (!weights->inclusive[path])
			continue;
		weights->inclusive[parent] += weights->inclusive[path];
		weights->next_sibling[path] = weights->first_child[parent];
		weights->first_child[parent] = path;
	}
}

enum trf_status trf_weights_load(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error)
{
	uint32_t index;

	TRF_TRY(trf_profile_find_metric(profile, metric, &index, error));
	TRF_TRY(trf_profile_self_costs(profile, metric, filter, weights->self, error));
	weights->metric = &profile->metrics.items[index];
	add_up(weights, profile);
	return TRF_OK;
}

enum trf_status trf_weights_init(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error)
{
	size_t count = profile->paths.nodes.count;

	*weights = (struct trf_weights){
		.self = calloc(count, sizeof(uint64_t)),
		.inclusive = calloc(count, sizeof(uint64_t)),
		.first_child = calloc(count, sizeof(uint32_t)),
		.next_sibling = calloc(count, sizeof(uint32_t)),
	};
	if (!weights->self || !weights->inclusive || !weights->first_child ||
	    !weights->next_sibling)
		return trf_no_memory(error);
	return trf_weights_load(weights, profile, metric, filter, error);
}

void trf_weights_free(struct trf_weights *weights)
{
	free(weights->self);
	free(weights->inclusive);
	free(weights->first_child);
	free(weights->next_sibling);
}

void trf_weights_focus(struct trf_weights *weights, const struct trf_profile *profile,
		       uint32_t function)
{
	/* Borrowed, as the children are linked again below. */
	uint32_t *holds = weights->first_child;

	holds[TRF_ROOT_PATH] = weights->self[TRF_ROOT_PATH] = 0;
	for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
		struct trf_node node = profile->paths.nodes.items[path];

		holds[path] = holds[node.parent] | (node.function == function);
		weights->self[path] *= holds[path];
	}
	add_up(weights, profile);
}

bool *trf_paths_outermost(const struct trf_profile *profile)
{
	const struct trf_node *nodes = profile->paths.nodes.items;
	size_t count = profile->paths.nodes.count;
	struct {
		uint32_t child, sibling;
	} *links = calloc(count, sizeof(*links));
	uint32_t *open = calloc(profile->functions.count + 1, sizeof(*open));
	bool *outermost = links && open ? calloc(count, sizeof(*outermost)) : NULL;

	for (uint32_t path = count; outermost && --path;) {
		links[path].sibling = links[nodes[path].parent].child;
		links[nodes[path].parent].child = path;
	}
	for (uint32_t path = outermost ? links->child : 0; path;) {
		uint32_t next = links[path].child;

		outermost[path] = !open[nodes[path].function]++;
		for (; !next && path; path = nodes[path].parent) {
			open[nodes[path].function]--;
			next = links[path].sibling;
		}
		path = next;
	}
	free(links);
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

#include "profile/weights.h"

#include <string.h>

enum trf_status trf_weights_init(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error)
{
	size_t count = profile->paths.nodes.count;
	uint32_t index;

	*weights = (struct trf_weights){
		.self = calloc(count, sizeof(uint64_t)),
		.inclusive = calloc(count, sizeof(uint64_t)),
		.first_child = calloc(count, sizeof(uint32_t)),
		.next_sibling = calloc(count, sizeof(uint32_t)),
	};
	if (!weights->self || !weights->inclusive || !weights->first_child ||
	    !weights->next_sibling)
		return trf_no_memory(error);
	TRF_TRY(trf_profile_find_metric(profile, metric, &index, error));
	TRF_TRY(trf_profile_self_costs(profile, metric, filter, weights->self, error));
	weights->metric = &profile->metrics.items[index];
	for (uint32_t path = count; --path;) {
		uint32_t parent = profile->paths.nodes.items[path].parent;

		weights->inclusive[path] += weights->self[path];
		if (!weights->inclusive[path])
			continue;
		weights->inclusive[parent] += weights->inclusive[path];
		weights->next_sibling[path] = weights->first_child[parent];
		weights->first_child[parent] = path;
	}
	weights->inclusive[TRF_ROOT_PATH] += weights->self[TRF_ROOT_PATH];
	return TRF_OK;
}

void trf_weights_free(struct trf_weights *weights)
{
	free(weights->self);
	free(weights->inclusive);
	free(weights->first_child);
	free(weights->next_sibling);
}

int trf_path_order(const struct trf_profile *profile, uint32_t a, uint32_t b)
{
	const struct trf_function *left = trf_path_function(profile, a);
	const struct trf_function *right = trf_path_function(profile, b);
	int order = strcmp(left->name, right->name);

	return order ? order : strcmp(left->image, right->image);
}

#include "profile/chains.h"

static int by_falling_name(const void *left, const void *right, void *profile)
{
	const struct trf_chain *a = left, *b = right;

	return trf_path_order(profile, b->path, a->path);
}

static int by_falling_cost(const void *left, const void *right)
{
	const struct trf_chain *a = left, *b = right;

	return a->cost != b->cost ? TRF_ORDER(b->cost, a->cost) : TRF_ORDER(a->rank, b->rank);
}

bool trf_chains_find(const struct trf_profile *profile, const struct trf_weights *weights,
		     double threshold_percent, trf_chains *chains)
{
	uint64_t total = weights->inclusive[TRF_ROOT_PATH];
	trf_chains pending = {0};
	bool has_memory = TRF_PUSH(&pending, (struct trf_chain){.path = TRF_ROOT_PATH});

	while (has_memory && pending.count) {
		struct trf_chain chain = pending.items[--pending.count];
		size_t first = pending.count;

		for (uint32_t child = weights->first_child[chain.path]; child && has_memory;
		     child = weights->next_sibling[child])
			if (trf_is_above(weights->inclusive[child], total, threshold_percent))
				has_memory = TRF_PUSH(
					&pending,
					(struct trf_chain){child, 0,
							   chain.cost + weights->self[child]});
		qsort_r(pending.items + first, pending.count - first, sizeof(chain),
			by_falling_name, (void *)profile);
		chain.rank = chains->count;
		if (has_memory && pending.count == first && chain.path != TRF_ROOT_PATH)
			has_memory = TRF_PUSH(chains, chain);
	}
	free(pending.items);
	TRF_SORT(chains, by_falling_cost);
	return has_memory;
}

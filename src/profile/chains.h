/*
 * The critical call chains: the paths that cost more than a threshold and have no callee that does.
 * This is pmcstat's walk, on a true tree, so every chain was really run and its figure is its own.
 */
#ifndef TRF_PROFILE_CHAINS_H
#define TRF_PROFILE_CHAINS_H

#include "profile/weights.h"

struct trf_chain {
	uint32_t path;
	uint32_t rank; /* Settles ties, by the names along the chain. */
	uint64_t cost; /* The self costs of all its frames. */
};

typedef TRF_VECTOR(struct trf_chain) trf_chains;

static inline bool trf_is_above(uint64_t cost, uint64_t total, double threshold_percent)
{
	return 100 * (long double)cost > threshold_percent * (long double)total;
}

/* Heaviest first. False if memory ran out. */
bool trf_chains_find(const struct trf_profile *profile, const struct trf_weights *weights,
		     double threshold_percent, trf_chains *chains);

#endif

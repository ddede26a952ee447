/*
 * The critical call chains: the paths that cost more than a threshold and have no callee that does.
 * This is pmcstat's walk, on a true tree, so every chain was really run and its figure is its own.
 */
#ifndef TRF_PROFILE_CHAINS_H
#define TRF_PROFILE_CHAINS_H

#include "profile/weights.h"

enum { TRF_NO_FUNCTION = UINT32_MAX };

/* A frame of one or more chains. Link 0 stands before every chain's first. */
struct trf_link {
	uint32_t caller, function;
	uint64_t self;
};

struct trf_chain {
	uint32_t link; /* Its last. Links are numbered by the names along their chains. */
	uint64_t cost; /* The self costs of all its frames. */
};

struct trf_chains {
	TRF_VECTOR(struct trf_link) links;
	TRF_VECTOR(struct trf_chain) all; /* Heaviest first. */
};

static inline bool trf_is_above(uint64_t cost, uint64_t total, double threshold_percent)
{
	return 100 * (long double)cost > threshold_percent * (long double)total;
}

/*
 * Replaces what @p chains holds. Unless @p first is TRF_NO_FUNCTION, chains start at that function,
 * and are merged whoever called it; that takes trf_paths_outermost(). False if memory ran out.
 */
bool trf_chains_find(const struct trf_profile *profile, const struct trf_weights *weights,
		     double threshold_percent, uint32_t first, const bool *outermost,
		     struct trf_chains *chains);
void trf_chains_free(struct trf_chains *chains);

#endif

/* Adding one profile, or a part of it, to another. */
#ifndef TRF_PROFILE_MERGE_H
#define TRF_PROFILE_MERGE_H

#include "profile/kinship.h"

#include <tracefold/combine.h>

/* Zeroed, it takes everything. */
struct trf_merge_rule {
	bool by_stack, ignore_images, keeps_xray_ids;
	bool drops_clones; /* The names may be symbols, as other tools write them. */
	const struct trf_kinship *kinship; /* Or NULL. */
	const uint32_t *stand_ins;	   /* Or NULL. By function, the one whose name it takes. */
	const struct trf_filter *filter;
	const struct trf_metric *only; /* One of the source's, or NULL. */
	const char *metric_name;       /* What that one is to be called, or NULL. */
};

enum trf_status trf_profile_absorb(struct trf_profile *profile, const struct trf_profile *source,
				   const struct trf_merge_rule *rule, struct trf_error *error);

#endif

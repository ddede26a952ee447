/* A profile's tree in one metric, arranged to be walked from the root down. */
#ifndef TRF_PROFILE_WEIGHTS_H
#define TRF_PROFILE_WEIGHTS_H

#include "profile/profile.h"

/* Each array is by path. Paths that cost nothing are no one's children; 0 ends a list. */
struct trf_weights {
	const struct trf_metric *metric;
	uint64_t *self, *inclusive;
	uint32_t *first_child, *next_sibling;
};

/* Release @p weights with trf_weights_free(), whether this fails or not. */
enum trf_status trf_weights_init(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error);
void trf_weights_free(struct trf_weights *weights);

/* By name, then by image. Function numbers depend on the order of decoding, so they will not do. */
int trf_path_order(const struct trf_profile *profile, uint32_t a, uint32_t b);

#endif

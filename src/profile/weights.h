/* The costs of a profile's paths in one metric, and the lists to walk them from the root down. */
#ifndef TRF_PROFILE_WEIGHTS_H
#define TRF_PROFILE_WEIGHTS_H

#include "profile/profile.h"

/* Each array is by path. */
struct trf_weights {
	const struct trf_metric *metric;
	const uint64_t *self; /* The profile's own, if it has them in this form. */
	uint64_t *inclusive;
	uint64_t *own_self;
};

/* Release @p weights with trf_weights_free(), whether this fails or not. */
enum trf_status trf_weights_init(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error);
void trf_weights_free(struct trf_weights *weights);

/* Loads another metric or other threads into weights of the same profile. */
enum trf_status trf_weights_load(struct trf_weights *weights, const struct trf_profile *profile,
				 const char *metric, const struct trf_filter *filter,
				 struct trf_error *error);

/* Drops the costs of the stacks that do not hold @p function. False if memory ran out. */
bool trf_weights_focus(struct trf_weights *weights, const struct trf_profile *profile,
		       uint32_t function);

/* Both are by path; 0 ends a list. */
struct trf_children {
	uint32_t *first, *next;
};

/*
 * Lists the paths that cost more than @p least in all, or every path if @p weights is NULL. Only
 * those take memory. False if it ran out; free @p children even so.
 */
bool trf_children_init(struct trf_children *children, const struct trf_profile *profile,
		       const struct trf_weights *weights, uint64_t least);
void trf_children_free(struct trf_children *children);

/*
 * By path, whether no caller is the same function, so that recursion is counted once. The caller
 * frees it. NULL if memory ran out.
 */
bool *trf_paths_outermost(const struct trf_profile *profile);

struct trf_function_cost {
	uint64_t self, inclusive;
};

/* By function. The caller frees it. NULL if memory ran out, or if @p outermost is NULL. */
struct trf_function_cost *trf_function_costs(const struct trf_profile *profile,
					     const struct trf_weights *weights,
					     const bool *outermost);

/* The units of a sampled event's metric: its periods, its samples, or one counter's samples. */
#define TRF_UNIT_EVENTS "events"
#define TRF_UNIT_SAMPLES "samples"
#define TRF_UNIT_COUNTER "counter_samples" /* The name ends with a dot and its number. */

/* The event that @p metric is about, or NULL. `samples` counts those of the first event. */
const struct trf_metric *trf_metric_event(const struct trf_profile *profile,
					  const struct trf_metric *metric);

/* By name, then by image. Function numbers depend on the order of decoding, so they will not do. */
int trf_function_order(const struct trf_profile *profile, uint32_t a, uint32_t b);

#endif

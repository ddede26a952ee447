/*
 * The profiles of a viewer's selections. The page asks several questions about each, often at once,
 * so the last few are kept. The whole one always is, and one thread's is weighed from it.
 */
#ifndef TRF_VIEW_HTML_PROFILES_H
#define TRF_VIEW_HTML_PROFILES_H

#include "base/once.h"
#include "profile/weights.h"

struct trf_kept_profile {
	const struct trf_profile *profile;
	struct trf_weights weights;
	struct trf_monitor warnings; /* What making it had to say. */

	struct trf_filter filter;
	struct trf_profile *own; /* NULL if the profile is the whole one. */
	struct trf_once made;
	size_t users, bytes;
};

/* Start from a zeroed one, and set the first two. */
struct trf_profiles {
	struct trf_trace *trace;
	const struct trf_profile_options *part;
	struct trf_kept_profile whole;
	pthread_mutex_t lock;
	TRF_VECTOR(struct trf_kept_profile *) recent; /* The last was asked for last. */
};

/*
 * The profile of @p filter, which is no wider than the part's. It is made by the first to ask; if
 * that query is stopped, the next takes over. On success, give it back with trf_profiles_release().
 */
enum trf_status trf_profiles_get(struct trf_profiles *profiles, const struct trf_filter *filter,
				 struct trf_monitor *monitor, struct trf_kept_profile **out,
				 struct trf_error *error);

/* Accepts NULL for @p kept. */
void trf_profiles_release(struct trf_profiles *profiles, struct trf_kept_profile *kept);
void trf_profiles_free(struct trf_profiles *profiles);

#endif

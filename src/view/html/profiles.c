#include "view/html/profiles.h"

#include "base/filter.h"
#include "query/profile/extras.h"

/* Beside the whole profile and those in use. The newest is kept whatever its size. */
enum { MOST_KEPT = 8, MOST_BYTES = 64 << 20 };

static bool is_same_point(const struct trf_point *a, const struct trf_point *b)
{
	return a->kind == b->kind && (a->kind != TRF_POINT_ID || a->id == b->id) &&
	       (a->kind != TRF_POINT_TIME || a->time_ns == b->time_ns);
}

static bool is_same_range(const struct trf_filter *a, const struct trf_filter *b)
{
	return is_same_point(&a->from, &b->from) && is_same_point(&a->to, &b->to);
}

/* A selection changes only the thread and the range. */
static bool is_same_selection(const struct trf_filter *a, const struct trf_filter *b)
{
	return a->has_tid == b->has_tid && (!a->has_tid || a->tid == b->tid) && is_same_range(a, b);
}

static size_t bytes_of(const struct trf_kept_profile *kept)
{
	enum { WEIGHTS_PATH_BYTES = 16, TREE_PATH_BYTES = 24, FUNCTION_BYTES = 128 };
	size_t paths = kept->profile->paths.nodes.count, bytes = paths * WEIGHTS_PATH_BYTES;

	if (!kept->own)
		return bytes;
	TRF_EACH(block, &kept->own->blocks)
		bytes += trf_block_size(block) * sizeof(*block->costs.items);
	return bytes + paths * TREE_PATH_BYTES + kept->own->functions.count * FUNCTION_BYTES;
}

static void empty(struct trf_kept_profile *kept)
{
	trf_weights_free(&kept->weights);
	trf_profile_free(kept->own);
	kept->weights = (struct trf_weights){0};
	kept->own = NULL;
}

static enum trf_status fold(const struct trf_profiles *profiles, struct trf_kept_profile *kept,
			    const struct trf_filter *filter, struct trf_monitor *monitor,
			    struct trf_error *error)
{
	struct trf_profile_options options = *profiles->part;
	const char *warning;

	options.filter = *filter;
	options.monitor = monitor;
	TRF_TRY(trf_profile_with_extras(
		profiles->trace, &options,
		&(struct trf_profile_extras){.wants_history = !filter->has_cpu}, &kept->own,
		error));
	kept->profile = kept->own;
	for (size_t i = 0; (warning = trf_monitor_warning(monitor, i)); i++)
		if (!trf_query_warn(profiles->trace, &kept->warnings, "%s", warning))
			return trf_no_memory(error);
	return TRF_OK;
}

/* With @p shared, no pass is needed: the filter picks threads of that profile. */
static enum trf_status make(const struct trf_profiles *profiles, struct trf_kept_profile *kept,
			    const struct trf_profile *shared, const struct trf_filter *filter,
			    struct trf_monitor *monitor, struct trf_error *error)
{
	TRF_TRY(trf_once_begin(&kept->made, monitor, error));
	if (kept->made.value)
		return TRF_OK;
	kept->profile = shared;

	enum trf_status status = shared ? TRF_OK : fold(profiles, kept, filter, monitor, error);
	if (status == TRF_OK)
		status = trf_weights_init(&kept->weights, kept->profile, NULL,
					  shared ? filter : NULL, error);
	if (status == TRF_OK)
		kept->bytes = bytes_of(kept);
	else
		empty(kept);
	trf_once_end(&kept->made, status == TRF_OK ? kept : NULL, NULL);
	return status;
}

static void drop(struct trf_kept_profile *kept)
{
	empty(kept);
	trf_monitor_clear(&kept->warnings);
	free(kept);
}

static void remove_at(struct trf_profiles *profiles, size_t place)
{
	struct trf_kept_profile **at = &profiles->recent.items[place];

	memmove(at, at + 1, (--profiles->recent.count - place) * sizeof(*at));
}

/* Call it with the lock held. */
static void trim(struct trf_profiles *profiles)
{
	size_t count = 0, bytes = 0;

	for (size_t i = profiles->recent.count; i--;) {
		struct trf_kept_profile *kept = profiles->recent.items[i];
		bool is_made = kept->made.value;

		bytes += is_made ? kept->bytes : 0;
		count++;
		if (kept->users ||
		    (is_made && (count == 1 || (count <= MOST_KEPT && bytes <= MOST_BYTES))))
			continue;
		count -= !is_made;
		remove_at(profiles, i);
		drop(kept);
	}
}

/* Finds or adds the selection's place, as the newest. NULL if memory ran out. */
static struct trf_kept_profile *claim(struct trf_profiles *profiles,
				      const struct trf_filter *filter)
{
	struct trf_kept_profile *kept = NULL;

	pthread_mutex_lock(&profiles->lock);
	for (size_t i = 0; !kept && i < profiles->recent.count; i++) {
		if (is_same_selection(&profiles->recent.items[i]->filter, filter)) {
			kept = profiles->recent.items[i];
			remove_at(profiles, i);
		}
	}
	if (!kept && (kept = calloc(1, sizeof(*kept))))
		kept->filter = *filter;
	if (kept && TRF_PUSH(&profiles->recent, kept)) {
		kept->users++;
		trim(profiles);
	} else {
		free(kept); /* It is a new one: an old one has just left its room. */
		kept = NULL;
	}
	pthread_mutex_unlock(&profiles->lock);
	return kept;
}

enum trf_status trf_profiles_get(struct trf_profiles *profiles, const struct trf_filter *filter,
				 struct trf_monitor *monitor, struct trf_kept_profile **out,
				 struct trf_error *error)
{
	const struct trf_filter *all = &profiles->part->filter;
	bool is_shared = is_same_range(filter, all);

	*out = NULL;
	if (is_shared)
		TRF_TRY(make(profiles, &profiles->whole, NULL, all, monitor, error));
	if (is_same_selection(filter, all)) {
		*out = &profiles->whole;
		return TRF_OK;
	}

	struct trf_kept_profile *kept = claim(profiles, filter);
	if (!kept)
		return trf_no_memory(error);

	enum trf_status status = make(profiles, kept, is_shared ? profiles->whole.profile : NULL,
				      filter, monitor, error);
	if (status == TRF_OK)
		*out = kept;
	else
		trf_profiles_release(profiles, kept);
	return status;
}

void trf_profiles_release(struct trf_profiles *profiles, struct trf_kept_profile *kept)
{
	if (!kept || kept == &profiles->whole)
		return;
	pthread_mutex_lock(&profiles->lock);
	kept->users--;
	trim(profiles);
	pthread_mutex_unlock(&profiles->lock);
}

void trf_profiles_free(struct trf_profiles *profiles)
{
	TRF_EACH(kept, &profiles->recent)
		drop(*kept);
	free(profiles->recent.items);
	empty(&profiles->whole);
	trf_monitor_clear(&profiles->whole.warnings);
}

/* The public calls that build a profile by hand and take one apart. */
#include "base/options.h"
#include "profile/rows.h"

enum trf_status trf_profile_new(struct trf_profile **out, struct trf_error *error)
{
	TRF_REQUIRE(out, error);
	return (*out = trf_profile_create()) ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_profile_inclusive_costs(const struct trf_profile *profile, const char *metric,
					    const struct trf_filter *filter, uint64_t *costs,
					    struct trf_error *error)
{
	TRF_TRY(trf_profile_self_costs(profile, metric, filter, costs, error));
	for (size_t path = profile->paths.nodes.count; --path;)
		costs[profile->paths.nodes.items[path].parent] += costs[path];
	return TRF_OK;
}

enum trf_status trf_profile_intern_path(struct trf_profile *profile,
					const struct trf_frame_name *frames, size_t count,
					uint32_t *path, struct trf_error *error)
{
	TRF_REQUIRE(profile && (frames || !count) && path, error);
	for (*path = TRF_ROOT_PATH; count--;) {
		const struct trf_frame_name *frame = &frames[count];
		uint32_t function;

		TRF_REQUIRE(frame->function, error);
		if (!trf_profile_function(profile, frame->function,
					  frame->image ? frame->image : "", &function) ||
		    !(*path = trf_tree_child(&profile->paths, *path, function)))
			return trf_no_memory(error);
	}
	return TRF_OK;
}

enum trf_status trf_profile_expand_path(const struct trf_profile *profile, uint32_t path,
					struct trf_frame_name *frames, size_t capacity,
					size_t *count)
{
	if (path >= trf_profile_path_count(profile) || (!frames && capacity) || !count)
		return TRF_ERROR_ARGUMENT;
	for (*count = 0; path; path = profile->paths.nodes.items[path].parent, ++*count) {
		const struct trf_function *function = trf_path_function(profile, path);

		if (*count < capacity)
			frames[*count] = (struct trf_frame_name){function->name, function->image};
	}
	return TRF_OK;
}

struct trf_metric_name trf_profile_metric(const struct trf_profile *profile, size_t index)
{
	if (!profile || index >= profile->metrics.count)
		return (struct trf_metric_name){0};
	return (struct trf_metric_name){profile->metrics.items[index].name,
					profile->metrics.items[index].unit};
}

const char *trf_profile_comment(const struct trf_profile *profile, size_t index)
{
	return profile && index < profile->comments.count ? profile->comments.items[index] : NULL;
}

enum trf_status trf_profile_add(struct trf_profile *profile, struct trf_thread_id thread,
				struct trf_metric_name metric, uint32_t path, uint64_t cost,
				struct trf_error *error)
{
	uint32_t index;

	TRF_REQUIRE(profile && metric.name && metric.unit, error);
	if (path == TRF_ROOT_PATH || path >= profile->paths.nodes.count)
		return trf_fail(error, TRF_ERROR_ARGUMENT, "path %u cannot have a cost", path);
	if (!trf_profile_get_metric(profile, metric.name, metric.unit, &index))
		return trf_no_memory(error);
	return trf_profile_append(profile, thread.pid, thread.tid, index, path, cost, error);
}

enum trf_status trf_profile_add_entries(struct trf_profile *profile, struct trf_thread_id thread,
					const char *time_unit,
					const struct trf_block_entry *entries, size_t count,
					struct trf_error *error)
{
	const struct trf_metric_name time = {"time", time_unit}, calls = {"calls", "count"};

	TRF_REQUIRE(entries || !count, error);
	for (; count--; entries++) {
		TRF_TRY(trf_profile_add(profile, thread, time, entries->path, entries->self_time,
					error));
		TRF_TRY(trf_profile_add(profile, thread, calls, entries->path, entries->count,
					error));
	}
	return TRF_OK;
}

enum trf_status trf_profile_threads(const struct trf_profile *profile,
				    struct trf_thread_id *threads, size_t capacity, size_t *count,
				    struct trf_error *error)
{
	struct trf_rows rows;

	TRF_REQUIRE(profile && (threads || !capacity) && count, error);

	bool has_memory = trf_rows_init(&rows, profile);
	for (*count = 0; has_memory && trf_rows_next(&rows); ++*count)
		if (*count < capacity)
			threads[*count] = rows.thread;
	trf_rows_free(&rows);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_profile_entries(const struct trf_profile *profile, struct trf_thread_id thread,
				    struct trf_block_entry *entries, size_t capacity, size_t *count,
				    struct trf_error *error)
{
	TRF_REQUIRE(profile && (entries || !capacity) && count, error);

	size_t paths = profile->paths.nodes.count;
	uint64_t *calls = calloc(3 * paths, sizeof(*calls));
	if (!calls)
		return trf_no_memory(error);

	uint64_t *self = calls + paths, *inclusive = self + paths;
	struct trf_filter filter = {
		.has_pid = true, .has_tid = true, .pid = thread.pid, .tid = thread.tid};

	/* A metric that the profile lacks leaves its costs at 0. */
	trf_profile_self_costs(profile, "calls", &filter, calls, NULL);
	trf_profile_self_costs(profile, "time", &filter, self, NULL);
	trf_profile_inclusive_costs(profile, "time", &filter, inclusive, NULL);
	*count = 0;
	for (uint32_t path = 1; path < paths; path++)
		if ((calls[path] || inclusive[path]) && (*count)++ < capacity)
			entries[*count - 1] = (struct trf_block_entry){path, calls[path],
								       self[path], inclusive[path]};
	free(calls);
	return TRF_OK;
}

/* Building a profile: its functions, metrics, comments and costs. */
#include "profile/profile.h"

#include "base/filter.h"
#include "base/options.h"
#include "binary/symbols/nearest.h"

#include <stdio.h>

struct trf_profile *trf_profile_create(void)
{
	struct trf_profile *profile = calloc(1, sizeof(*profile));

	if (profile && trf_tree_init(&profile->paths))
		return profile;
	trf_profile_free(profile);
	return NULL;
}

void trf_profile_free(struct trf_profile *profile)
{
	if (!profile)
		return;
	TRF_EACH(function, &profile->functions)
		free(function->name);
	free(profile->functions.items);
	trf_map_free(&profile->function_index);
	trf_tree_free(&profile->paths);
	TRF_EACH(metric, &profile->metrics)
		free(metric->name);
	free(profile->metrics.items);
	TRF_EACH(block, &profile->blocks) {
		free(block->costs.items);
		free(block->by_path.items);
	}
	free(profile->blocks.items);
	TRF_EACH(comment, &profile->comments)
		free(*comment);
	free(profile->comments.items);
	trf_map_free(&profile->comment_index);
	TRF_EACH(file, &profile->files)
		free(file->image);
	free(profile->files.items);
	trf_map_free(&profile->file_index);
	free(profile);
}

enum trf_status trf_profile_hand_over(struct trf_profile *profile, enum trf_status status,
				      struct trf_profile **out)
{
	if (status == TRF_OK)
		*out = profile;
	else
		trf_profile_free(profile);
	return status;
}

static char *copy_pair(const char *first, const char *second, const char **second_copy)
{
	size_t first_size = strlen(first) + 1, second_size = strlen(second) + 1;
	char *copy = malloc(first_size + second_size);

	if (copy)
		*second_copy = memcpy(mempcpy(copy, first, first_size), second, second_size);
	return copy;
}

bool trf_profile_function(struct trf_profile *profile, const char *name, const char *image,
			  uint32_t *function)
{
	uint64_t key = trf_hash_bytes(name, strlen(name), trf_hash_bytes(image, strlen(image), 0));
	struct trf_function added = {0};
	const struct trf_function *known = profile->functions.items;
	uint32_t found =
		TRF_MAP_FIND(&profile->function_index, key, i,
			     !strcmp(known[i].name, name) && !strcmp(known[i].image, image));

	*function = found ? found - 1 : profile->functions.count;
	if (found)
		return true;
	added.name = copy_pair(name, image, &added.image);
	if (added.name && TRF_PUSH(&profile->functions, added))
		return trf_map_set(&profile->function_index, key, *function + 1);
	free(added.name);
	return false;
}

bool trf_profile_add_metric(struct trf_profile *profile, const char *name, const char *unit)
{
	struct trf_metric added = {0};

	added.name = copy_pair(name, unit, &added.unit);
	if (added.name && TRF_PUSH(&profile->metrics, added))
		return true;
	free(added.name);
	return false;
}

bool trf_profile_get_metric(struct trf_profile *profile, const char *name, const char *unit,
			    uint32_t *metric)
{
	for (*metric = 0; *metric < profile->metrics.count; ++*metric)
		if (!strcmp(profile->metrics.items[*metric].name, name) &&
		    !strcmp(profile->metrics.items[*metric].unit, unit))
			return true;
	return trf_profile_add_metric(profile, name, unit);
}

enum trf_status trf_profile_allow_decimals(struct trf_profile *profile, uint32_t metric,
					   struct trf_error *error)
{
	struct trf_metric *whole = &profile->metrics.items[metric], fine = *whole;

	if (strcmp(whole->unit, "count") != 0)
		return TRF_OK;
	if (whole->total > INT64_MAX / TRF_MILLION)
		return trf_fail(error, TRF_ERROR_INPUT, "the sum of %s passes 2^63 millionths",
				whole->name);
	if (!(fine.name = copy_pair(whole->name, TRF_UNIT_MILLIONTHS, &fine.unit)))
		return trf_no_memory(error);
	free(whole->name);
	*whole = fine;
	whole->total *= TRF_MILLION;
	TRF_EACH(block, &profile->blocks) {
		if (block->metric != metric)
			continue;
		TRF_EACH(cost, &block->costs)
			cost->value *= TRF_MILLION;
		TRF_EACH(value, &block->by_path)
			*value *= TRF_MILLION;
	}
	return TRF_OK;
}

bool trf_profile_has_comment(const struct trf_profile *profile, const char *comment)
{
	uint64_t key = trf_hash_bytes(comment, strlen(comment), 0);

	return TRF_MAP_FIND(&profile->comment_index, key, i,
			    !strcmp(profile->comments.items[i], comment));
}

bool trf_profile_add_comment(struct trf_profile *profile, const char *mark, const char *text)
{
	char *comment;

	if (asprintf(&comment, "%s%s", mark, text) < 0)
		return false;

	uint64_t key = trf_hash_bytes(comment, strlen(comment), 0);
	bool is_known = TRF_MAP_FIND(&profile->comment_index, key, i,
				     !strcmp(profile->comments.items[i], comment));
	if (!is_known && TRF_PUSH(&profile->comments, comment))
		return trf_map_set(&profile->comment_index, key, profile->comments.count);
	free(comment);
	return is_known;
}

/* NULL if there is none, and then @p key is a free one for it. */
static const char *find_file(const struct trf_profile *profile, const char *image, uint64_t *key)
{
	*key = trf_hash_bytes(image, strlen(image), 0);

	uint32_t found = TRF_MAP_FIND(&profile->file_index, *key, i,
				      !strcmp(profile->files.items[i].image, image));
	return found ? profile->files.items[found - 1].path : NULL;
}

const char *trf_profile_file(const struct trf_profile *profile, const char *image)
{
	const char *path = find_file(profile, image, &(uint64_t){0});

	return path ? path : image;
}

bool trf_profile_add_file(struct trf_profile *profile, const char *image, const char *path)
{
	uint64_t key;
	struct trf_image_file added = {0};

	if (find_file(profile, image, &key))
		return true;
	added.image = copy_pair(image, path, &added.path);
	if (added.image && TRF_PUSH(&profile->files, added))
		return trf_map_set(&profile->file_index, key, profile->files.count);
	free(added.image);
	return false;
}

struct trf_block *trf_profile_add_block(struct trf_profile *profile, int64_t pid, int64_t tid,
					uint32_t metric)
{
	return TRF_PUSH(&profile->blocks,
			(struct trf_block){.pid = pid, .tid = tid, .metric = metric})
		       ? TRF_LAST(&profile->blocks)
		       : NULL;
}

enum trf_status trf_profile_add_cost(struct trf_profile *profile, struct trf_block *block,
				     uint32_t path, uint64_t value, struct trf_error *error)
{
	struct trf_metric *metric = &profile->metrics.items[block->metric];

	if (value > INT64_MAX - metric->total)
		return trf_fail(error, TRF_ERROR_INPUT, "the sum of %s passes 2^63", metric->name);
	if (block->by_path.count)
		block->by_path.items[path] += value;
	else if (value && !TRF_PUSH(&block->costs, (struct trf_cost){path, value}))
		return trf_no_memory(error);
	metric->total += value;
	return TRF_OK;
}

enum trf_status trf_profile_append(struct trf_profile *profile, int64_t pid, int64_t tid,
				   uint32_t metric, uint32_t path, uint64_t value,
				   struct trf_error *error)
{
	size_t count = profile->blocks.count;
	struct trf_block *block = NULL;

	if (!value)
		return TRF_OK;
	for (size_t back = 1; !block && back <= TRF_MIN(count, profile->metrics.count); back++) {
		block = &profile->blocks.items[count - back];
		if (block->pid != pid || block->tid != tid || block->metric != metric ||
		    block->by_path.count)
			block = NULL;
	}
	if (!block && !(block = trf_profile_add_block(profile, pid, tid, metric)))
		return trf_no_memory(error);
	return trf_profile_add_cost(profile, block, path, value, error);
}

static bool is_called(const struct trf_metric *metric, const char *name)
{
	size_t length = strlen(metric->name);

	return !strncmp(name, metric->name, length) &&
	       (!name[length] || (name[length] == '/' && !strcmp(name + length + 1, metric->unit)));
}

enum trf_status trf_profile_find_metric(const struct trf_profile *profile, const char *name,
					uint32_t *metric, struct trf_error *error)
{
	char names[512] = "";

	for (*metric = 0; *metric < profile->metrics.count; ++*metric) {
		const char *other = profile->metrics.items[*metric].name;
		size_t length = strlen(names);

		if (!name || is_called(&profile->metrics.items[*metric], name))
			return TRF_OK;
		snprintf(names + length, sizeof(names) - length, "%s%s", length ? ", " : "", other);
	}
	return trf_fail(error, TRF_ERROR_UNAVAILABLE, "the profile has no metric '%s'; it has: %s",
			name ? name : "", *names ? names : "none");
}

enum trf_status trf_profile_refuse_function(const struct trf_profile *profile, const char *lead,
					    const char *name, struct trf_error *error)
{
	struct trf_nearest nearest = {.wanted = name, .wording = profile->wording};

	TRF_EACH(function, &profile->functions)
		trf_nearest_offer(&nearest, function->name);
	return trf_fail(error, TRF_ERROR_NO_ITEM, "%s function '%s'; %s", lead, name,
			trf_nearest_advice(&nearest));
}

uint32_t trf_profile_path_count(const struct trf_profile *profile)
{
	return profile ? profile->paths.nodes.count : 0;
}

enum trf_status trf_profile_path_end(const struct trf_profile *profile, uint32_t path,
				     struct trf_path_end *end)
{
	if (!end || path == TRF_ROOT_PATH || path >= trf_profile_path_count(profile))
		return TRF_ERROR_ARGUMENT;

	const struct trf_function *function = trf_path_function(profile, path);
	*end = (struct trf_path_end){profile->paths.nodes.items[path].parent, function->name,
				     .image = function->image};
	return TRF_OK;
}

enum trf_status trf_profile_self_costs(const struct trf_profile *profile, const char *metric,
				       const struct trf_filter *filter, uint64_t *costs,
				       struct trf_error *error)
{
	uint32_t wanted;

	TRF_REQUIRE(profile && costs, error);
	TRF_TRY(trf_check_filter(filter, error));
	TRF_TRY(trf_profile_find_metric(profile, metric, &wanted, error));
	memset(costs, 0, profile->paths.nodes.count * sizeof(*costs));
	TRF_EACH(block, &profile->blocks)
		if (block->metric == wanted &&
		    trf_filter_has_thread(filter, block->pid, block->tid))
			TRF_EACH_COST(cost, block)
	costs[cost->path] += cost->value;
	return TRF_OK;
}

#include "profile/hiding.h"

#include "binary/symbols/short_name.h"

#include <fnmatch.h>

/* "std" matches std::sort and "libc" matches libc.so.6, but neither matches a longer word. */
static bool matches(const char *pattern, const char *text, const char *separators)
{
	size_t length = strlen(pattern);

	if (length && !strncmp(pattern, text, length) &&
	    (strchr(separators, text[length]) || strchr(separators, pattern[length - 1])))
		return true;
	return strpbrk(pattern, "*?") && !fnmatch(pattern, text, 0);
}

bool trf_hiding_match(const struct trf_profile *profile, const char *pattern, bool *hidden,
		      bool *has_match)
{
	*has_match = false;
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct trf_function *function = &profile->functions.items[i];
		char *bare = trf_name_at_detail(function->name, TRF_NAME_BARE);

		if (!bare)
			return false;
		/*
		 * Only the full name has a Go package's path, but in C++ it may start with a type.
		 */
		if (matches(pattern, function->image, ".-") || matches(pattern, bare, ":.@ ") ||
		    !strcmp(pattern, function->name) ||
		    (!strchr(function->name, ':') && matches(pattern, function->name, "./")))
			*has_match = hidden[i] = true;
		free(bare);
	}
	return true;
}

static bool add_paths(struct trf_profile *profile, const struct trf_profile *whole,
		      const bool *hidden, uint32_t *paths)
{
	if (!trf_tree_init(&profile->paths))
		return false;
	for (uint32_t path = 1; path < whole->paths.nodes.count; path++) {
		struct trf_node node = whole->paths.nodes.items[path];

		if (hidden[node.function])
			paths[path] = paths[node.parent];
		else if (!(paths[path] = trf_tree_child(&profile->paths, paths[node.parent],
							node.function)))
			return false;
	}
	return true;
}

static bool add_costs(struct trf_profile *profile, const struct trf_profile *whole,
		      const uint32_t *paths)
{
	uint32_t rest = trf_tree_child(&profile->paths, TRF_ROOT_PATH, whole->functions.count);

	trf_tree_rest(&profile->paths);
	TRF_EACH(block, &whole->blocks) {
		struct trf_block *own =
			trf_profile_add_block(profile, block->pid, block->tid, block->metric);

		if (!own || !TRF_RESERVE(&own->costs, trf_block_size(block)))
			return false;
		TRF_EACH_COST(cost, block)
		own->costs.items[own->costs.count++] =
			(struct trf_cost){paths[cost->path] ?: rest, cost->value};
	}
	return rest;
}

struct trf_profile *trf_hiding_apply(const struct trf_profile *whole, const bool *hidden)
{
	struct trf_profile *profile = calloc(1, sizeof(*profile));
	uint32_t *paths = calloc(whole->paths.nodes.count, sizeof(*paths));
	bool has_memory = profile && paths;

	TRF_EACH(function, &whole->functions)
		has_memory = has_memory && TRF_PUSH(&profile->functions, *function);
	if (has_memory) {
		profile->wording = whole->wording;
		profile->metrics = whole->metrics;
		has_memory = TRF_PUSH(&profile->functions,
				      (struct trf_function){(char *)"[hidden]", .image = ""}) &&
			     add_paths(profile, whole, hidden, paths) &&
			     add_costs(profile, whole, paths);
	}
	free(paths);
	if (has_memory)
		return profile;
	trf_hiding_free(profile);
	return NULL;
}

void trf_hiding_free(struct trf_profile *profile)
{
	if (!profile)
		return;
	TRF_EACH(block, &profile->blocks)
		free(block->costs.items);
	free(profile->blocks.items);
	free(profile->functions.items);
	trf_tree_free(&profile->paths);
	free(profile);
}

#include "profile/extent.h"

/* Both must be passed. A large program has more frames than that, but in shallow stacks. */
enum { MOST_FRAMES = 1 << 28, MOST_MEAN_DEPTH = 1000 };

static void add_stack(struct trf_extent *extent, uint32_t depth)
{
	extent->stacks++;
	extent->frames += depth;
	extent->deepest = TRF_MAX(extent->deepest, depth);
}

bool trf_extent_measure(const struct trf_profile *profile, const struct trf_weights *weights,
			bool is_by_thread, struct trf_extent *extent)
{
	uint32_t *depths = calloc(profile->paths.nodes.count, sizeof(*depths));

	*extent = (struct trf_extent){0};
	if (!depths)
		return false;
	for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
		depths[path] = depths[profile->paths.nodes.items[path].parent] + 1;
		if (!is_by_thread && weights->self[path])
			add_stack(extent, depths[path]);
	}
	TRF_EACH(block, &profile->blocks)
		if (is_by_thread && &profile->metrics.items[block->metric] == weights->metric)
			TRF_EACH_COST(cost, block)
	add_stack(extent, depths[cost->path]);
	free(depths);
	return true;
}

bool trf_extent_is_too_deep(const struct trf_extent *extent)
{
	return extent->frames > MOST_FRAMES && extent->frames / extent->stacks > MOST_MEAN_DEPTH;
}

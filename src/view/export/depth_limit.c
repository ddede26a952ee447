/* A format that spells out every stack grows with the square of a recursion's depth. */
#include "view/export/export.h"

/* Both must be passed. A large program has more frames than that, but in shallow stacks. */
enum { MOST_FRAMES = 1 << 28, MOST_MEAN_DEPTH = 1000 };

struct extent {
	uint64_t stacks, frames;
	uint32_t deepest;
};

static void add_stack(struct extent *extent, uint32_t depth)
{
	extent->stacks++;
	extent->frames += depth;
	extent->deepest = TRF_MAX(extent->deepest, depth);
}

static struct extent measure(const struct trf_export *export, bool is_by_thread, uint32_t *depths)
{
	const struct trf_profile *profile = export->profile;
	struct extent extent = {0};

	for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
		depths[path] = depths[profile->paths.nodes.items[path].parent] + 1;
		if (!is_by_thread && export->weights.self[path])
			add_stack(&extent, depths[path]);
	}
	TRF_EACH(block, &profile->blocks)
		if (is_by_thread &&
		    &profile->metrics.items[block->metric] == export->weights.metric)
			TRF_EACH(cost, &block->costs)
				add_stack(&extent, depths[cost->path]);
	return extent;
}

enum trf_status trf_export_check_depth(const struct trf_export *export, bool is_by_thread,
				       struct trf_error *error)
{
	if (export->options.max_bytes == UINT64_MAX || !export->weights.metric)
		return TRF_OK;

	uint32_t *depths = calloc(export->profile->paths.nodes.count, sizeof(*depths));
	if (!depths)
		return trf_no_memory(error);

	struct extent extent = measure(export, is_by_thread, depths);
	free(depths);
	if (extent.frames <= MOST_FRAMES || extent.frames / extent.stacks <= MOST_MEAN_DEPTH)
		return TRF_OK;
	return trf_fail(
		error, TRF_ERROR_UNSUPPORTED,
		"the format %s spells out every stack, and these are up to %" PRIu32
		" deep, with %" PRIu64
		" frames in all; choose a shorter range, or callgrind, dot or html, or write it all the same with %s",
		export->options.format, extent.deepest, extent.frames,
		TRF_WORDS(export->profile->wording, TRF_REMEDY_NO_SIZE_LIMIT));
}

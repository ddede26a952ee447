#include "view/diff/recursions.h"

enum { LONGEST_CYCLE = 16 };

/* The length of the shortest cycle that @p frames end with twice, or 0. */
static size_t cycle_at_end(const struct trf_diff_frame *frames, size_t count)
{
	for (size_t length = 1; length <= LONGEST_CYCLE && 2 * length <= count; length++) {
		size_t same = 0;

		while (same < length && frames[count - 1 - same].function ==
						frames[count - 1 - same - length].function)
			same++;
		if (same == length)
			return length;
	}
	return 0;
}

void trf_fold_frames(trf_diff_frames *frames)
{
	size_t kept = 0;

	TRF_EACH(frame, frames) {
		frames->items[kept++] = *frame;

		size_t cycle = cycle_at_end(frames->items, kept);
		kept -= cycle;
		for (size_t i = kept; i < kept + cycle; i++)
			frames->items[i - cycle].count += frames->items[i].count;
	}
	frames->count = kept;
}

/* Where a node of @p tree folds to: itself, or the end of the first of two equal cycles. */
static uint32_t fold_node(const struct trf_tree *tree, uint32_t node)
{
	struct trf_diff_frame frames[2 * LONGEST_CYCLE];
	size_t first = TRF_COUNT(frames);

	for (uint32_t at = node; at && first; at = tree->nodes.items[at].parent)
		frames[--first].function = tree->nodes.items[at].function;
	for (size_t cycle = cycle_at_end(frames + first, TRF_COUNT(frames) - first); cycle; cycle--)
		node = tree->nodes.items[node].parent;
	return node;
}

static bool fold_paths(const struct trf_diff *diff, struct trf_tree *tree,
		       struct trf_folded_path *folded)
{
	const struct trf_tree *paths = &diff->profile->paths;
	struct place {
		uint32_t node, depth;
	} *places = calloc(paths->nodes.count, sizeof(*places));
	uint32_t path = 1;

	for (; places && path < paths->nodes.count; path++) {
		struct place above = places[paths->nodes.items[path].parent];
		uint32_t node = trf_tree_child(tree, above.node, paths->nodes.items[path].function);

		if (!node)
			break;
		places[path] = (struct place){fold_node(tree, node), above.depth + 1};

		struct trf_folded_path *sum = &folded[places[path].node];
		const struct trf_change *costs = &diff->paths[path];
		for (int side = TRF_BEFORE; side <= TRF_AFTER; side++)
			sum->costs.self[side] += costs->self[side];
		if (places[path].depth > sum->depth &&
		    (costs->inclusive[TRF_BEFORE] || costs->inclusive[TRF_AFTER])) {
			sum->deepest = path;
			sum->depth = places[path].depth;
		}
	}

	bool has_memory = places && path == paths->nodes.count;
	free(places);
	return has_memory;
}

struct trf_folded_path *trf_fold_recursions(const struct trf_diff *diff, size_t *count)
{
	struct trf_folded_path *folded = calloc(diff->profile->paths.nodes.count, sizeof(*folded));
	struct trf_tree tree;

	if (!trf_tree_init(&tree) || !folded || !fold_paths(diff, &tree, folded)) {
		free(folded);
		trf_tree_free(&tree);
		return NULL;
	}
	*count = tree.nodes.count;
	for (size_t node = *count - 1; node; node--) {
		struct trf_change *costs = &folded[node].costs;

		for (int side = TRF_BEFORE; side <= TRF_AFTER; side++) {
			costs->inclusive[side] += costs->self[side];
			folded[tree.nodes.items[node].parent].costs.inclusive[side] +=
				costs->inclusive[side];
		}
	}
	trf_tree_free(&tree);
	return folded;
}

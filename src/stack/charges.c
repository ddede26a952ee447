#include "stack/charges.h"

#include <string.h>

enum { PREFETCH_DISTANCE = 16 };

static bool remember(struct trf_charges *charges, uint32_t frame, uint32_t node)
{
	return node && trf_map_set(&charges->nodes_by_frame, frame, node);
}

static bool find_node(struct trf_charges *charges, const struct trf_frames *frames, uint32_t frame,
		      uint32_t *node)
{
	charges->scratch.count = *node = 0;
	for (; frame && !(*node = trf_map_get(&charges->nodes_by_frame, frame));
	     frame = trf_frame(frames, frame)->parent) {
		enum trf_frame_kind kind = trf_frame(frames, frame)->kind;

		if (kind == TRF_FRAME_FLOOR || kind == TRF_FRAME_BET) {
			*node = trf_tree_add_blank(&charges->paths);
			if (!remember(charges, frame, *node) ||
			    !TRF_PUSH(&charges->blanks, (struct trf_blank){*node, frame}))
				return false;
			break;
		}
		if (kind != TRF_FRAME_ALIAS && !TRF_PUSH(&charges->scratch, frame))
			return false;
	}
	while (charges->scratch.count) {
		frame = charges->scratch.items[--charges->scratch.count];
		*node = trf_tree_child(&charges->paths, *node,
				       trf_frame(frames, frame)->owner.scope);
		if (!remember(charges, frame, *node))
			return false;
	}
	return true;
}

/* Leaves the path of each node in the scratch. */
static bool graft(struct trf_charges *charges, uint32_t base, const struct trf_piece_node *nodes,
		  size_t count)
{
	struct trf_tree *paths = &charges->paths;

	if (!TRF_RESERVE(&charges->scratch, count))
		return false;

	uint32_t *grafted = charges->scratch.items;
	for (size_t i = 0; i < count; i++) {
		const struct trf_piece_node *ahead =
			&nodes[TRF_MIN(i + PREFETCH_DISTANCE, count - 1)];

		if (ahead->parent < i)
			trf_tree_prefetch(paths, grafted[ahead->parent], ahead->scope);
		grafted[i] = trf_tree_child(
			paths, nodes[i].parent == TRF_PIECE_BASE ? base : grafted[nodes[i].parent],
			nodes[i].scope);
		if (!grafted[i])
			return false;
	}
	return true;
}

/* Gives each node a cost. */
static bool extend(trf_node_costs *costs, const struct trf_tree *paths)
{
	size_t known = costs->count, total = paths->nodes.count;

	if (!TRF_RESERVE(costs, total))
		return false;
	memset(costs->items + known, 0, (total - known) * sizeof(uint64_t));
	costs->count = total;
	return true;
}

bool trf_charges_add(struct trf_charges *charges, const struct trf_frames *frames, uint32_t base,
		     const struct trf_piece_node *nodes, size_t count)
{
	if (charges->is_muted || !count)
		return true;
	if ((!charges->paths.nodes.count && !trf_tree_init(&charges->paths)) ||
	    !find_node(charges, frames, base, &base) || !graft(charges, base, nodes, count) ||
	    !extend(&charges->costs, &charges->paths))
		return false;
	for (size_t i = 0; i < count; i++)
		charges->costs.items[charges->scratch.items[i]] += nodes[i].cost;
	return true;
}

bool trf_charges_add_seconds(struct trf_charges *charges, const uint64_t *seconds, size_t count)
{
	if (charges->is_muted)
		return true;
	if (!extend(&charges->seconds, &charges->paths))
		return false;
	for (size_t i = 0; i < count; i++)
		charges->seconds.items[charges->scratch.items[i]] += seconds[i];
	return true;
}

bool trf_charges_add_callee(struct trf_charges *charges, uint32_t node, uint32_t scope,
			    uint64_t cost)
{
	uint32_t callee = trf_tree_child(&charges->paths, charges->scratch.items[node], scope);

	if (!callee || (callee == charges->costs.count && !TRF_PUSH(&charges->costs, 0)))
		return false;
	charges->costs.items[callee] += cost;
	return true;
}

bool trf_charges_finish(struct trf_charges *charges, const struct trf_frames *frames)
{
	for (size_t i = 0; i < charges->blanks.count; i++) {
		struct trf_blank blank = charges->blanks.items[i];
		const struct trf_frame *frame = trf_frame(frames, blank.frame);
		struct trf_node node = {
			.function = frame->kind < TRF_FRAME_FLOOR ? frame->owner.scope : TRF_BLANK};

		if (!find_node(charges, frames, frame->parent, &node.parent))
			return false;
		charges->paths.nodes.items[blank.node] = node;
	}
	trf_tree_rest(&charges->paths);
	trf_map_free(&charges->nodes_by_frame);
	return true;
}

void trf_charges_free(struct trf_charges *charges)
{
	trf_tree_free(&charges->paths);
	trf_map_free(&charges->nodes_by_frame);
	free(charges->costs.items);
	free(charges->seconds.items);
	free(charges->blanks.items);
	free(charges->scratch.items);
	*charges = (struct trf_charges){0};
}

#include "base/tree.h"

#include "base/pages.h"

enum { PREFETCH_DISTANCE = 16 };

bool trf_tree_init(struct trf_tree *tree)
{
	*tree = (struct trf_tree){0};
	return TRF_PUSH(&tree->nodes, (struct trf_node){0});
}

void trf_tree_rest(struct trf_tree *tree)
{
	if (!tree->slots)
		return;
	free(tree->slots);
	tree->slots = NULL;
	tree->mask = 0;
}

void trf_tree_free(struct trf_tree *tree)
{
	free(tree->nodes.items);
	free(tree->slots);
	*tree = (struct trf_tree){0};
}

/*
 * Finds the slot of @p node, or the free one for it. A slot holds a node's number and its @p mark.
 */
static inline uint32_t *probe(const struct trf_tree *tree, struct trf_node node, uint32_t *mark)
{
	uint64_t hash = trf_node_hash(node);
	uint32_t at = hash >> 32 & tree->mask;

	*mark = hash >> 32 & ~tree->mask;
	for (uint32_t held; (held = tree->slots[at]); at = (at + 1) & tree->mask)
		if ((held ^ *mark) <= tree->mask &&
		    tree->nodes.items[held ^ *mark].parent == node.parent &&
		    tree->nodes.items[held ^ *mark].function == node.function)
			break;
	return &tree->slots[at];
}

static void enter(struct trf_tree *tree, uint32_t node)
{
	uint32_t mark, *slot = probe(tree, tree->nodes.items[node], &mark);

	*slot = mark | node;
}

static bool make_index(struct trf_tree *tree)
{
	const struct trf_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count, size = 8;

	while (size < 2 * count)
		size *= 2;
	trf_tree_rest(tree);
	if (!(tree->slots = calloc(size, sizeof(*tree->slots))))
		return false;
	trf_pages_prefer_huge(tree->slots, size * sizeof(*tree->slots));
	tree->mask = size - 1;
	for (size_t node = 1; node < count; node++) {
		struct trf_node ahead = nodes[TRF_MIN(node + PREFETCH_DISTANCE, count - 1)];

		trf_tree_prefetch(tree, ahead.parent, ahead.function);
		if (nodes[node].function != TRF_BLANK)
			enter(tree, node);
	}
	return true;
}

static uint32_t add(struct trf_tree *tree, struct trf_node node)
{
	/* An index that is five eighths full is made anew, twice as large. */
	if (tree->nodes.count > (tree->mask + (size_t)1) / 8 * 5)
		trf_tree_rest(tree);
	return tree->nodes.count < INT32_MAX && TRF_PUSH(&tree->nodes, node) ? tree->nodes.count - 1
									     : 0;
}

uint32_t trf_tree_child(struct trf_tree *tree, uint32_t parent, uint32_t function)
{
	struct trf_node node = {parent, function};
	uint32_t mark;

	if (!tree->slots && !make_index(tree))
		return 0;

	uint32_t *slot = probe(tree, node, &mark);
	if (*slot)
		return *slot ^ mark;

	uint32_t added = add(tree, node);
	if (added && tree->slots)
		*slot = mark | added;
	return added;
}

uint32_t trf_tree_append(struct trf_tree *tree, uint32_t parent, uint32_t function)
{
	trf_tree_rest(tree);
	return add(tree, (struct trf_node){parent, function});
}

uint32_t trf_tree_add_blank(struct trf_tree *tree)
{
	return add(tree, (struct trf_node){0, TRF_BLANK});
}

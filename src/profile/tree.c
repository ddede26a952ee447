#include "profile/tree.h"

bool trf_tree_init(struct trf_tree *tree)
{
	*tree = (struct trf_tree){0};
	return TRF_PUSH(&tree->nodes, (struct trf_node){0}) && trf_map_reserve(&tree->children, 1);
}

void trf_tree_free(struct trf_tree *tree)
{
	free(tree->nodes.items);
	trf_map_free(&tree->children);
	*tree = (struct trf_tree){0};
}

uint32_t trf_tree_add(struct trf_tree *tree, uint32_t parent, uint32_t function)
{
	return tree->nodes.count < INT32_MAX &&
			       TRF_PUSH(&tree->nodes, (struct trf_node){parent, function})
		       ? tree->nodes.count - 1
		       : 0;
}

uint32_t trf_tree_child(struct trf_tree *tree, uint32_t parent, uint32_t function)
{
	uint64_t key = trf_pair(parent, function);
	uint32_t node = trf_map_get(&tree->children, key);

	if (node)
		return node;
	node = trf_tree_add(tree, parent, function);
	return node && trf_map_set(&tree->children, key, node) ? node : 0;
}

/* A tree with one node for each (parent, function). Node 0 is the root. */
#ifndef TRF_PROFILE_TREE_H
#define TRF_PROFILE_TREE_H

#include "base/map.h"
#include "base/vector.h"

struct trf_node {
	uint32_t parent, function;
};

struct trf_tree {
	TRF_VECTOR(struct trf_node) nodes;
	struct trf_map children;
};

/* False if memory ran out. */
bool trf_tree_init(struct trf_tree *tree);
void trf_tree_free(struct trf_tree *tree);

/* Adds a node that no look-up finds. Both return 0 if memory, or node numbers, ran out. */
uint32_t trf_tree_add(struct trf_tree *tree, uint32_t parent, uint32_t function);

/* The child, added if new. */
uint32_t trf_tree_child(struct trf_tree *tree, uint32_t parent, uint32_t function);

#endif

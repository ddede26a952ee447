/* A tree with one node for each (parent, function). Node 0 is the root. */
#ifndef TRF_BASE_TREE_H
#define TRF_BASE_TREE_H

#include "base/map.h"
#include "base/vector.h"

/* The function of a node that no look-up finds. */
enum { TRF_BLANK = UINT32_MAX };

struct trf_node {
	uint32_t parent, function;
};

struct trf_tree {
	TRF_VECTOR(struct trf_node) nodes;

	/*
	 * Paths run to millions, so a slot holds no key: only a node, and in the bits that nodes do
	 * not need, more of its hash. NULL until there is a look-up.
	 */
	uint32_t *slots;
	uint32_t mask;
};

/* False if memory ran out. */
bool trf_tree_init(struct trf_tree *tree);
void trf_tree_free(struct trf_tree *tree);

/* Frees the index of children. The next look-up builds it again. */
void trf_tree_rest(struct trf_tree *tree);

/* The child, added if new. All three return 0 if memory, or node numbers, ran out. */
uint32_t trf_tree_child(struct trf_tree *tree, uint32_t parent, uint32_t function);

/* Adds a child that is known to be new, and drops the index. */
uint32_t trf_tree_append(struct trf_tree *tree, uint32_t parent, uint32_t function);

/* Adds a child of the root that no look-up finds. */
uint32_t trf_tree_add_blank(struct trf_tree *tree);

static inline uint64_t trf_node_hash(struct trf_node node)
{
	uint64_t hash = trf_hash(trf_pair(node.parent, node.function));

	return trf_hash(hash ^ hash >> 32);
}

/*
 * For a look-up that is soon to come. GCC drops a call that only prefetches, unless it is inlined
 * first.
 */
static inline __attribute__((always_inline)) void
trf_tree_prefetch(const struct trf_tree *tree, uint32_t parent, uint32_t function)
{
	if (tree->slots)
		__builtin_prefetch(
			&tree->slots[trf_node_hash((struct trf_node){parent, function}) >> 32 &
				     tree->mask]);
}

#endif

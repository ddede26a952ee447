/*
 * Copies one tree into an empty one, where some of its nodes may turn out to be the same path. Few
 * do, and a path that only one node has led to cannot have a child twice. So its children are
 * added with no look-up, and millions of paths need no index.
 */
#ifndef TRF_QUERY_PROFILE_PATH_MAKER_H
#define TRF_QUERY_PROFILE_PATH_MAKER_H

#include "base/tree.h"

struct trf_path_maker {
	struct trf_tree *tree;
	size_t most_paths;
	uint8_t *kinds;		 /* By path. NULL once every child is looked up in the tree. */
	struct trf_map children; /* Those that may be asked for again, by parent and function. */
	uint64_t scanned;
};

/* For copying @p nodes nodes. With 0, or a tree that is not empty, every child is looked up. */
void trf_path_maker_init(struct trf_path_maker *maker, struct trf_tree *tree, size_t nodes);

/* Says that @p path may be asked for a child that it has already. False if memory ran out. */
bool trf_path_maker_share(struct trf_path_maker *maker, uint32_t path);

/* As trf_tree_child(). A function @p has_namesakes if siblings of the first tree can share it. */
uint32_t trf_path_maker_child(struct trf_path_maker *maker, uint32_t parent, uint32_t function,
			      bool has_namesakes);

/* Every child is looked up from then on. */
void trf_path_maker_free(struct trf_path_maker *maker);

#endif

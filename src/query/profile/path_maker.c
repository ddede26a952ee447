#include "query/profile/path_maker.h"

/* Sharing a path takes a scan for its children. An index costs about as much as this many scans. */
enum { MOST_SCANS = 32 };

enum kind {
	SOLE,
	SHARED,		 /* Its children are in the map. */
	UNDER_NAMESAKES, /* So are theirs, all the way down, which saves the scans. */
};

void trf_path_maker_init(struct trf_path_maker *maker, struct trf_tree *tree, size_t nodes)
{
	*maker = (struct trf_path_maker){.tree = tree, .most_paths = nodes};
	if (nodes && tree->nodes.count == 1)
		maker->kinds = calloc(nodes, sizeof(*maker->kinds));
}

bool trf_path_maker_share(struct trf_path_maker *maker, uint32_t path)
{
	const struct trf_node *nodes = maker->tree->nodes.items;
	size_t count = maker->tree->nodes.count;

	if (!maker->kinds || maker->kinds[path] != SOLE)
		return true;
	maker->kinds[path] = SHARED;
	for (size_t child = path + 1; child < count; child++)
		if (nodes[child].parent == path &&
		    !trf_map_set(&maker->children, trf_pair(path, nodes[child].function), child))
			return false;
	maker->scanned += count - path;
	if (maker->scanned > MOST_SCANS * (uint64_t)maker->most_paths)
		trf_path_maker_free(maker);
	return true;
}

uint32_t trf_path_maker_child(struct trf_path_maker *maker, uint32_t parent, uint32_t function,
			      bool has_namesakes)
{
	if (!maker->kinds)
		return trf_tree_child(maker->tree, parent, function);
	if (maker->kinds[parent] == SOLE && !has_namesakes)
		return trf_tree_append(maker->tree, parent, function);

	uint64_t key = trf_pair(parent, function);
	uint32_t child = trf_map_get(&maker->children, key);
	if (child)
		return trf_path_maker_share(maker, child) ? child : 0;
	child = trf_tree_append(maker->tree, parent, function);
	if (!child || !trf_map_set(&maker->children, key, child))
		return 0;
	if (has_namesakes || maker->kinds[parent] == UNDER_NAMESAKES)
		maker->kinds[child] = UNDER_NAMESAKES;
	/* The tree's own index takes less memory for each path than the map does. */
	if (maker->children.count > maker->most_paths / 4)
		trf_path_maker_free(maker);
	return child;
}

void trf_path_maker_free(struct trf_path_maker *maker)
{
	free(maker->kinds);
	maker->kinds = NULL;
	trf_map_free(&maker->children);
}

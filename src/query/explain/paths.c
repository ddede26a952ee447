/*
 * Which paths make the difference. Each path's own difference goes to the deepest of its callers,
 * or itself, that differs by a noticeable share; so the listed parts never overlap.
 */
#include "query/explain/explanation.h"

#include <string.h>

enum { NOTICEABLE_PERCENT = 5, MOST_PARTS = 8 };

struct share {
	uint32_t node;
	uint64_t ticks[TRF_SIDES], calls[TRF_SIDES];
	int64_t excess; /* Of the slower call. */
};

typedef TRF_VECTOR(struct share) shares;

static int64_t excess_of(const struct trf_explanation *own, const uint64_t ticks[TRF_SIDES])
{
	return (int64_t)(ticks[trf_slower_side(own)] - ticks[!trf_slower_side(own)]);
}

static bool is_noticeable(const struct trf_explanation *own, const uint64_t ticks[TRF_SIDES])
{
	int64_t excess = excess_of(own, ticks);

	return excess > 0 &&
	       excess >= excess_of(own, own->costs.items[1].inclusive) / (100 / NOTICEABLE_PERCENT);
}

static void add_up(struct trf_explanation *own)
{
	struct trf_path_costs *costs = own->costs.items;

	for (size_t node = own->costs.count; node-- > 1;)
		for (unsigned side = 0; side < TRF_SIDES; side++) {
			costs[node].inclusive[side] += costs[node].self[side];
			costs[own->tree.nodes.items[node].parent].inclusive[side] +=
				costs[node].inclusive[side];
		}
}

static int by_excess(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return a->excess != b->excess ? TRF_ORDER(b->excess, a->excess)
				      : TRF_ORDER(a->node, b->node);
}

/* The frames end at @p node, and are at most @p most. */
static bool add_part(struct trf_explanation *own, trf_explained_parts *parts,
		     const struct share *share, size_t most)
{
	const struct trf_node *nodes = own->tree.nodes.items;
	size_t count = 0;

	for (uint32_t node = share->node; node && count < most; node = nodes[node].parent)
		count++;

	const char **frames = calloc(count + 1, sizeof(*frames));
	struct trf_explained_part part = {frames, .frame_count = count};
	memcpy(part.ticks, share->ticks, sizeof(part.ticks));
	memcpy(part.calls, share->calls, sizeof(part.calls));
	if (!frames || !TRF_PUSH(parts, part)) {
		free(frames);
		return false;
	}
	for (uint32_t node = share->node; count; node = nodes[node].parent) {
		struct trf_function_info info;

		if (trf_calls_function(own->names, nodes[node].function, &info) != TRF_OK)
			return false;
		frames[--count] = info.name;
	}
	return true;
}

static void add_to(const struct trf_explanation *own, struct share *share, uint32_t node,
		   bool counts_calls)
{
	for (unsigned side = 0; side < TRF_SIDES; side++) {
		share->ticks[side] += own->costs.items[node].self[side];
		share->calls[side] += counts_calls ? own->costs.items[node].calls[side] : 0;
	}
	share->excess = excess_of(own, share->ticks);
}

static bool list_paths(struct trf_explanation *own, shares *all)
{
	uint32_t *places = calloc(own->costs.count, sizeof(*places));
	bool has_memory = places;

	for (uint32_t node = 1; has_memory && node < own->costs.count; node++) {
		bool has_own = node == 1 || is_noticeable(own, own->costs.items[node].inclusive);

		places[node] = has_own ? all->count : places[own->tree.nodes.items[node].parent];
		has_memory = !has_own || TRF_PUSH(all, (struct share){.node = node});
		if (has_memory)
			add_to(own, &all->items[places[node]], node, has_own);
	}
	free(places);
	TRF_SORT(all, by_excess);
	if (all->count && all->items->excess > 0)
		own->heaviest = all->items->node;
	TRF_EACH(share, all)
		if (has_memory && own->paths.count < MOST_PARTS &&
		    (share->node == own->heaviest || is_noticeable(own, share->ticks)))
			has_memory = add_part(own, &own->paths, share, SIZE_MAX);
	return has_memory;
}

/* The time around a system call that no clock reading explains is too small to list. */
static bool list_waits(struct trf_explanation *own, shares *all)
{
	struct trf_map by_function = {0};
	bool has_memory = true;

	for (uint32_t node = 1; has_memory && node < own->costs.count; node++) {
		if (!trf_is_wait(own, node))
			continue;

		uint32_t place = TRF_MAP_INTERN(&by_function, own->tree.nodes.items[node].function,
						all, (struct share){.node = node});
		has_memory = place;
		if (place)
			add_to(own, &all->items[place - 1], node, true);
	}
	trf_map_free(&by_function);
	TRF_SORT(all, by_excess);
	TRF_EACH(share, all)
		if (has_memory &&
		    (trf_is_system_call(own->tree.nodes.items[share->node].function) ||
		     is_noticeable(own, share->ticks)))
			has_memory = add_part(own, &own->waits, share, 1);
	return has_memory;
}

bool trf_list_parts(struct trf_explanation *own)
{
	shares paths = {0}, waits = {0};

	add_up(own);

	bool has_memory = list_paths(own, &paths) && list_waits(own, &waits);
	free(paths.items);
	free(waits.items);
	return has_memory;
}

#include "profile/inversion.h"

bool trf_inversion_init(struct trf_inversion *inversion, const struct trf_profile *profile,
			const struct trf_weights *sides, unsigned side_count)
{
	size_t count = profile->paths.nodes.count;

	*inversion = (struct trf_inversion){
		profile,
		sides,
		side_count,
		.stacks = calloc(count, sizeof(*inversion->stacks)),
		.spare = calloc(count, sizeof(*inversion->spare)),
		.place_of = calloc(profile->functions.count + 1, sizeof(*inversion->place_of)),
	};
	if (!inversion->stacks || !inversion->spare || !inversion->place_of)
		return false;
	for (uint32_t path = 1; path < count; path++) {
		if (sides->self[path] || sides[side_count - 1].self[path])
			inversion->stacks[inversion->root.end++] =
				(struct trf_inverted_stack){path, path};
		for (unsigned side = 0; side < side_count; side++)
			inversion->root.costs[side] += sides[side].self[path];
	}
	return true;
}

void trf_inversion_free(struct trf_inversion *inversion)
{
	free(inversion->stacks);
	free(inversion->spare);
	free(inversion->place_of);
}

/* A counting sort. It is stable, so the profile is read in rising order. */
bool trf_inversion_split(struct trf_inversion *inversion, struct trf_inverted_frame frame,
			 trf_inverted_frames *callers)
{
	const struct trf_node *nodes = inversion->profile->paths.nodes.items;
	uint32_t *place_of = inversion->place_of;
	size_t before = callers->count, count = 0;

	if (!TRF_RESERVE(callers, before + 1 +
					  TRF_MIN(frame.end - frame.first,
						  inversion->profile->functions.count)))
		return false;

	struct trf_inverted_frame *found = callers->items + before;
	for (uint32_t i = frame.first; i < frame.end; i++) {
		struct trf_inverted_stack stack = inversion->stacks[i];
		uint32_t function = nodes[stack.at].function;

		if (stack.at == TRF_ROOT_PATH)
			continue;
		if (!place_of[function]) {
			callers->items[callers->count++] =
				(struct trf_inverted_frame){.function = function};
			place_of[function] = callers->count - before;
		}

		struct trf_inverted_frame *caller = &found[place_of[function] - 1];
		caller->end++;
		for (unsigned side = 0; side < inversion->side_count; side++)
			caller->costs[side] += inversion->sides[side].self[stack.leaf];
		inversion->spare[count++] = stack;
	}
	for (size_t i = 0, first = frame.first; i < callers->count - before; i++) {
		uint32_t size = found[i].end;

		found[i].first = found[i].end = first;
		first += size;
	}
	for (size_t i = 0; i < count; i++) {
		struct trf_node node = nodes[inversion->spare[i].at];

		inversion->stacks[found[place_of[node.function] - 1].end++] =
			(struct trf_inverted_stack){inversion->spare[i].leaf, node.parent};
	}
	for (size_t i = 0; i < callers->count - before; i++)
		place_of[found[i].function] = 0;
	return true;
}

#include "profile/chains.h"

/* The paths that one link stands for: a single one, unless chains start below the root. */
struct group {
	uint32_t caller, function;
	uint32_t first_path; /* The others follow in walk->next_in_group. */
	uint64_t self, inclusive;
	uint64_t callers_cost;
};

struct walk {
	const struct trf_profile *profile;
	const struct trf_weights *weights;
	double threshold_percent;
	struct trf_chains *chains;
	struct trf_children children;
	TRF_VECTOR(struct group) pending;
	uint32_t *next_in_group; /* By path. */
	uint32_t *group_of;	 /* By function: 1 + its index among the pending, while it forms. */
};

static int by_falling_name(const void *left, const void *right, void *profile)
{
	const struct group *a = left, *b = right;

	return trf_function_order(profile, b->function, a->function);
}

static int by_falling_cost(const void *left, const void *right)
{
	const struct trf_chain *a = left, *b = right;

	return a->cost != b->cost ? TRF_ORDER(b->cost, a->cost) : TRF_ORDER(a->link, b->link);
}

static bool join_group(struct walk *walk, uint32_t path, uint32_t caller, uint64_t callers_cost)
{
	uint32_t function = walk->profile->paths.nodes.items[path].function;
	uint32_t *index = &walk->group_of[function];

	if (!*index) {
		if (!TRF_PUSH(&walk->pending,
			      (struct group){caller, function, .callers_cost = callers_cost}))
			return false;
		*index = walk->pending.count;
	}

	struct group *group = &walk->pending.items[*index - 1];
	if (group->first_path)
		walk->next_in_group[path] = group->first_path;
	group->first_path = path;
	group->self += walk->weights->self[path];
	group->inclusive += walk->weights->inclusive[path];
	return true;
}

/* Ends the groups from @p first on, and drops those that are not above the threshold. */
static void keep_hot(struct walk *walk, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < walk->pending.count; i++) {
		struct group group = walk->pending.items[i];

		walk->group_of[group.function] = 0;
		if (trf_is_above(group.inclusive, walk->weights->inclusive[TRF_ROOT_PATH],
				 walk->threshold_percent))
			walk->pending.items[kept++] = group;
	}
	walk->pending.count = kept;
	if (kept - first > 1)
		qsort_r(walk->pending.items + first, kept - first, sizeof(struct group),
			by_falling_name, (void *)walk->profile);
}

static bool visit(struct walk *walk, struct group group)
{
	struct trf_chain chain = {walk->chains->links.count, group.callers_cost + group.self};
	size_t first = walk->pending.count;
	uint32_t path = group.first_path;

	if (!TRF_PUSH(&walk->chains->links,
		      (struct trf_link){group.caller, group.function, group.self}))
		return false;
	do {
		for (uint32_t child = walk->children.first[path]; child;
		     child = walk->children.next[child])
			if (!join_group(walk, child, chain.link, chain.cost))
				return false;
	} while ((path = walk->next_in_group[path]));
	keep_hot(walk, first);
	return walk->pending.count > first || !chain.link || TRF_PUSH(&walk->chains->all, chain);
}

static bool start_at(struct walk *walk, uint32_t function, const bool *outermost)
{
	for (uint32_t path = 1; path < walk->profile->paths.nodes.count; path++)
		if (walk->profile->paths.nodes.items[path].function == function &&
		    outermost[path] && walk->weights->inclusive[path] &&
		    !join_group(walk, path, 0, 0))
			return false;
	keep_hot(walk, 0);
	return TRF_PUSH(&walk->chains->links, (struct trf_link){0});
}

bool trf_chains_find(const struct trf_profile *profile, const struct trf_weights *weights,
		     double threshold_percent, uint32_t first, const bool *outermost,
		     struct trf_chains *chains)
{
	struct walk walk = {
		profile,
		weights,
		threshold_percent,
		chains,
		.next_in_group = calloc(profile->paths.nodes.count, sizeof(uint32_t)),
		.group_of = calloc(profile->functions.count + 1, sizeof(uint32_t)),
	};

	chains->links.count = chains->all.count = 0;

	/* Paths far below the threshold matter only where they are merged. */
	long double least = first == TRF_NO_FUNCTION ? weights->inclusive[TRF_ROOT_PATH] *
							       (long double)threshold_percent / 100
						     : 0;
	bool has_memory =
		walk.next_in_group && walk.group_of &&
		trf_children_init(&walk.children, profile, weights, (uint64_t)least / 2) &&
		(first == TRF_NO_FUNCTION ? visit(&walk, (struct group){0})
					  : start_at(&walk, first, outermost));
	while (has_memory && walk.pending.count)
		has_memory = visit(&walk, walk.pending.items[--walk.pending.count]);
	trf_children_free(&walk.children);
	free(walk.pending.items);
	free(walk.next_in_group);
	free(walk.group_of);
	TRF_SORT(&chains->all, by_falling_cost);
	return has_memory;
}

void trf_chains_free(struct trf_chains *chains)
{
	free(chains->links.items);
	free(chains->all.items);
}

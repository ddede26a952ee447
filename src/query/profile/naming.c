#include "query/profile/naming.h"

enum { PREFETCH_DISTANCE = 16 };

struct trf_scope_name {
	bool is_known, is_compared;
	bool has_namesakes; /* As the two destructors of a class have. */
	uint32_t function;  /* The profile's number for it. */
};

bool trf_naming_add_metric(const struct trf_trace *trace, bool timed, struct trf_profile *profile)
{
	const char *time_unit = trace->timebase.multiplier ? "nanoseconds" : "ticks";

	return trf_profile_add_metric(profile, timed ? "time" : "instructions",
				      timed ? time_unit : "count");
}

enum trf_status trf_naming_new_profile(const struct trf_trace *trace, bool timed,
				       struct trf_profile **out, struct trf_error *error)
{
	TRF_TRY(trf_profile_new(out, error));
	return trf_naming_add_metric(trace, timed, *out) ? TRF_OK : trf_no_memory(error);
}

static bool learn_name(struct trf_naming *naming, uint32_t number)
{
	struct trf_scope_name *name = &naming->names[number];
	struct trf_scope scope;

	if (name->is_known)
		return true;
	name->is_known =
		trf_scope_describe(&naming->trace->functions, number, &scope) &&
		trf_profile_function(naming->profile, scope.name, scope.image, &name->function);
	return name->is_known;
}

/* An inlined copy adds a frame for each function that it lies in. Returns 0 if memory ran out. */
static uint32_t add_path(struct trf_naming *naming, uint32_t path, uint32_t scope)
{
	struct trf_inline_chain *chain = &naming->chain;

	if (!trf_inline_chain_list(chain, &naming->trace->functions, scope))
		return 0;
	TRF_EACH(each, &chain->scopes)
		if (!learn_name(naming, *each))
			return 0;
	size_t left = chain->scopes.count;
	do {
		const struct trf_scope_name *name = &naming->names[chain->scopes.items[--left]];

		path = trf_path_maker_child(&naming->maker, path, name->function,
					    name->has_namesakes);
	} while (path && left);
	return path;
}

/* Such a node may have the path of another (stack/charges.h). */
static bool was_blank(const struct trf_charges *charges, uint32_t node)
{
	size_t found = TRF_COUNT_UP_TO(&charges->blanks, node, node);

	return found && charges->blanks.items[found - 1].node == node;
}

/*
 * A caller that was learnt late comes after its callees, and an alias is its parent: so go up to a
 * node that has its path already, and come down again. @p paths holds 1 + each node's path.
 */
static bool find_path(struct trf_naming *naming, const struct trf_charges *charges, uint32_t *paths,
		      uint32_t node)
{
	const struct trf_tree *tree = &charges->paths;
	const uint32_t CLIMBED = (uint32_t)1 << 31;
	uint32_t from = 0;

	for (; !paths[node]; node = tree->nodes.items[node].parent) {
		paths[node] = CLIMBED | from;
		from = node;
	}
	for (uint32_t path = paths[node] - 1; from;) {
		uint32_t scope = tree->nodes.items[from].function, below = paths[from] ^ CLIMBED;

		if (naming->maker.kinds && was_blank(charges, from) &&
		    !trf_path_maker_share(&naming->maker, path))
			return false;
		if (scope != TRF_BLANK && !(path = add_path(naming, path, scope)))
			return false;
		paths[from] = path + 1;
		from = below;
	}
	return true;
}

/* Finds the path of each node that has a cost in @p costs. */
static bool find_paths(struct trf_naming *naming, const struct trf_charges *charges,
		       const trf_node_costs *costs, uint32_t *paths)
{
	paths[0] = 1 + TRF_ROOT_PATH;
	for (uint32_t node = 1; node < costs->count; node++) {
		struct trf_node ahead =
			charges->paths.nodes
				.items[TRF_MIN(node + PREFETCH_DISTANCE, costs->count - 1)];

		if (naming->maker.kinds)
			__builtin_prefetch(&paths[ahead.parent]);
		else if (ahead.function != TRF_BLANK)
			trf_tree_prefetch(&naming->profile->paths, paths[ahead.parent] - 1,
					  naming->names[ahead.function].function);
		if ((costs->items[node] || (node == 1 && naming->keeps_first_path)) &&
		    !find_path(naming, charges, paths, node))
			return false;
	}
	return true;
}

static enum trf_status add_costs(struct trf_naming *naming, const struct trf_thread *thread,
				 const trf_node_costs *costs, uint32_t metric,
				 const uint32_t *paths, struct trf_error *error)
{
	const struct trf_timebase *timebase = &naming->trace->timebase;
	size_t path_count = naming->profile->paths.nodes.count;
	bool timed = metric ? naming->is_second_timed : naming->timed;
	struct trf_block *block =
		trf_profile_add_block(naming->profile, thread->pid, thread->tid, metric);

	if (!block)
		return trf_no_memory(error);
	if (costs->count * sizeof(struct trf_cost) > path_count * sizeof(uint64_t)) {
		if (!(block->by_path.items = calloc(path_count, sizeof(uint64_t))))
			return trf_no_memory(error);
		block->by_path.count = block->by_path.capacity = path_count;
	}
	for (uint32_t node = 1; node < costs->count; node++) {
		uint64_t cost = costs->items[node];

		if (!cost)
			continue;
		if (timed && timebase->multiplier)
			cost = (uint64_t)TRF_MIN((double)cost * trf_ns_per_tick(timebase) + 0.5,
						 0x1p63);
		TRF_TRY(trf_profile_add_cost(naming->profile, block, paths[node] - 1, cost, error));
	}
	return TRF_OK;
}

/* Marks the scopes of @p tree that share a name. False if one is inlined, or memory ran out. */
static bool find_namesakes(struct trf_naming *naming, const struct trf_tree *tree)
{
	struct trf_map by_name = {0};
	bool is_found = true;

	for (size_t node = 1; is_found && node < tree->nodes.count; node++) {
		uint32_t number = tree->nodes.items[node].function;
		struct trf_scope scope;

		if (number == TRF_BLANK || naming->names[number].is_compared)
			continue;
		naming->names[number].is_compared = true;
		is_found = trf_scope_describe(&naming->trace->functions, number, &scope) &&
			   !scope.parent;
		if (!is_found)
			break;

		uint64_t key = trf_hash_bytes(scope.name, strlen(scope.name),
					      trf_hash_bytes(scope.image, strlen(scope.image), 0));
		uint32_t other = trf_map_get(&by_name, key);
		if (other)
			naming->names[number].has_namesakes =
				naming->names[other - 1].has_namesakes = true;
		else
			is_found = trf_map_set(&by_name, key, number + 1);
	}
	trf_map_free(&by_name);
	return is_found;
}

enum trf_status trf_naming_add(struct trf_naming *naming, const struct trf_thread *thread,
			       struct trf_charges *charges, struct trf_error *error)
{
	if (!charges->costs.count)
		return TRF_OK;
	if (!naming->names)
		naming->names = calloc(trf_functions_count(&naming->trace->functions),
				       sizeof(*naming->names));

	bool is_copy = naming->names && !naming->profile->blocks.count &&
		       find_namesakes(naming, &charges->paths);
	trf_path_maker_init(&naming->maker, &naming->profile->paths,
			    is_copy ? charges->paths.nodes.count : 0);

	uint32_t *paths = calloc(charges->paths.nodes.count, sizeof(*paths));
	bool has_seconds = naming->profile->metrics.count > 1;
	bool has_memory = paths && naming->names &&
			  find_paths(naming, charges, &charges->costs, paths) &&
			  (!has_seconds || find_paths(naming, charges, &charges->seconds, paths));

	/* These go before the costs are copied, when memory is at its peak. */
	trf_path_maker_free(&naming->maker);
	trf_tree_free(&charges->paths);

	enum trf_status status =
		has_memory ? add_costs(naming, thread, &charges->costs, 0, paths, error)
			   : trf_no_memory(error);
	if (status == TRF_OK && has_seconds)
		status = add_costs(naming, thread, &charges->seconds, 1, paths, error);
	free(paths);
	trf_charges_free(charges);
	return status;
}

void trf_naming_free(struct trf_naming *naming)
{
	free(naming->names);
	trf_inline_chain_free(&naming->chain);
}

#include "profile/outline.h"

#include "profile/start_up.h"

/* A recursion shows which functions it has within so many frames. */
enum { FRAMES_SURVEYED = 1024 };

/* Where a path's callers leave the recursion of one branch, and after how many frames. */
struct trf_exit_memo {
	uint32_t branch, path, frames;
};

/* All start-up frames count as one function, which comes after the profile's. */
static uint32_t function_at(const struct trf_outline *outline, uint32_t path)
{
	return outline->start_up && outline->start_up[path]
		       ? outline->profile->functions.count
		       : outline->profile->paths.nodes.items[path].function;
}

static uint32_t parent_of(const struct trf_outline *outline, uint32_t path)
{
	return outline->profile->paths.nodes.items[path].parent;
}

static bool is_shown(const struct trf_outline *outline, uint64_t cost)
{
	return cost && 100 * (long double)cost >=
			       outline->threshold_percent *
				       (long double)outline->weights->inclusive[TRF_ROOT_PATH];
}

bool trf_outline_goes_on(const struct trf_outline *outline, const struct trf_branch *branch)
{
	return is_shown(outline, branch->cost - branch->self) && branch->function_count;
}

static bool add_lead(struct trf_outline *outline, uint32_t path, uint64_t cost)
{
	return TRF_PUSH(&outline->leads, (struct trf_lead){path, function_at(outline, path), cost});
}

static bool is_member(const struct trf_outline *outline, const struct trf_recursion *recursion,
		      uint32_t path)
{
	return path &&
	       trf_recursion_place(recursion, function_at(outline, path)) < recursion->count;
}

/* The next frame of a typical stack: the caller, or the heaviest callee. */
static uint32_t typical_next(const struct trf_outline *outline, uint32_t path)
{
	const struct trf_weights *weights = outline->weights;

	if (outline->is_inverted)
		return parent_of(outline, path);

	uint32_t heaviest = outline->children.first[path];
	for (uint32_t child = heaviest; child; child = outline->children.next[child])
		if (weights->inclusive[child] > weights->inclusive[heaviest])
			heaviest = child;
	return heaviest;
}

/* Goes by the stack at the middle of the branch's cost, so that a rare one changes nothing. */
static bool find_recursion(struct trf_outline *outline, const struct trf_branch *branch,
			   struct trf_recursion *recursion)
{
	const struct trf_lead *lead = &outline->leads.items[branch->first_lead];
	size_t most = outline->recurs[lead->function] ? FRAMES_SURVEYED : 1;

	for (uint64_t sum = lead->cost; most > 1 && sum < branch->cost / 2; sum += lead->cost)
		lead++;
	outline->frames.count = 0;
	for (uint32_t path = lead->path; path; path = typical_next(outline, path)) {
		if (!TRF_PUSH(&outline->frames, function_at(outline, path)))
			return false;
		if (outline->frames.count == most)
			break;
	}
	trf_recursion_find(outline->frames.items, outline->frames.count, recursion);
	return true;
}

/* Replaces the branch's leads with the callees outside its recursion. */
static bool follow_callees(struct trf_outline *outline, struct trf_branch *branch,
			   const struct trf_recursion *recursion)
{
	const struct trf_weights *weights = outline->weights;
	size_t first = outline->leads.count;

	outline->frames.count = 0;
	for (uint32_t i = branch->first_lead; i < branch->end_lead; i++)
		if (!TRF_PUSH(&outline->frames, outline->leads.items[i].path))
			return false;
	/* A level at a time, to count how deep it goes. */
	for (size_t i = 0, level_end = 0; i < outline->frames.count; i++) {
		uint32_t path = outline->frames.items[i];

		if (i == level_end) {
			level_end = outline->frames.count;
			branch->frames++;
		}
		branch->self += weights->self[path];
		for (uint32_t child = outline->children.first[path]; child;
		     child = outline->children.next[child])
			if (is_member(outline, recursion, child)
				    ? !TRF_PUSH(&outline->frames, child)
				    : !add_lead(outline, child, weights->inclusive[child]))
				return false;
	}
	branch->first_lead = first;
	branch->end_lead = outline->leads.count;
	return true;
}

/* A deep recursion has a lead at every level, so the way out is remembered for each path on it. */
static struct trf_exit_memo find_exit(struct trf_outline *outline, uint32_t branch,
				      const struct trf_recursion *recursion, uint32_t path)
{
	struct trf_exit_memo *exits = outline->exits, found = {branch, path, 0};

	for (; is_member(outline, recursion, found.path); found.frames++) {
		if (exits[found.path].branch == branch)
			break;
		found.path = parent_of(outline, found.path);
	}

	uint32_t climbed = found.frames;
	if (exits[found.path].branch == branch) {
		found.frames += exits[found.path].frames;
		found.path = exits[found.path].path;
	}
	for (uint32_t i = 0; i < climbed; i++, path = parent_of(outline, path))
		exits[path] = (struct trf_exit_memo){branch, found.path, found.frames - i};
	return found;
}

/* Moves the branch's leads, in place, to the callers outside its recursion. */
static void follow_callers(struct trf_outline *outline, struct trf_branch *branch,
			   const struct trf_recursion *recursion)
{
	struct trf_lead *leads = outline->leads.items;
	uint32_t kept = branch->first_lead, number = branch - outline->branches.items;

	for (uint32_t i = branch->first_lead; i < branch->end_lead; i++) {
		struct trf_exit_memo way = {.path = parent_of(outline, leads[i].path)};

		if (is_member(outline, recursion, way.path))
			way = find_exit(outline, number, recursion, way.path);
		branch->frames = TRF_MAX(branch->frames, 1 + way.frames);
		if (way.path)
			leads[kept++] = (struct trf_lead){way.path, function_at(outline, way.path),
							  leads[i].cost};
		else
			branch->self += leads[i].cost;
	}
	branch->end_lead = kept;
}

/* Finds what a new branch stands for, and what lies beyond it. */
static bool settle(struct trf_outline *outline, struct trf_branch *branch)
{
	struct trf_lead lead = outline->leads.items[branch->first_lead];
	bool has_one_lead = branch->end_lead - branch->first_lead == 1;
	struct trf_recursion recursion;

	if (!find_recursion(outline, branch, &recursion))
		return false;
	branch->function_count = recursion.count;
	memcpy(branch->functions, recursion.functions,
	       TRF_MIN(recursion.count, TRF_BRANCH_NAMES) * sizeof(*branch->functions));
	if (outline->is_inverted)
		follow_callers(outline, branch, &recursion);
	else if (!follow_callees(outline, branch, &recursion))
		return false;
	/* A start-up frame that is alone keeps its name. */
	if (lead.function == outline->profile->functions.count) {
		branch->is_start_up = branch->frames > 1 || !has_one_lead;
		branch->functions[0] = outline->profile->paths.nodes.items[lead.path].function;
	}
	return true;
}

static int by_falling_cost(const void *left, const void *right, void *context)
{
	const struct trf_branch *a = left, *b = right;
	const struct trf_profile *profile = context;

	if (a->cost != b->cost)
		return TRF_ORDER(b->cost, a->cost);
	return TRF_MAX(*a->functions, *b->functions) == profile->functions.count
		       ? TRF_ORDER(*a->functions, *b->functions)
		       : trf_function_order(profile, *a->functions, *b->functions);
}

/* Adds a child for each function among the parent's leads, and sorts those by child. */
static bool group_leads(struct trf_outline *outline, uint32_t number)
{
	struct trf_branch parent = outline->branches.items[number];
	size_t first = outline->branches.count, count = parent.end_lead - parent.first_lead;
	struct trf_lead *leads = outline->leads.items;

	if (!TRF_RESERVE(&outline->spare, count) ||
	    !TRF_RESERVE(&outline->branches,
			 first + 2 + TRF_MIN(count, outline->profile->functions.count)))
		return false;

	struct trf_branch *branches = outline->branches.items;
	for (size_t i = 0; i < count; i++) {
		struct trf_lead lead = outline->spare.items[i] = leads[parent.first_lead + i];
		uint32_t *child = &outline->branch_of[lead.function];

		if (!*child) {
			*child = outline->branches.count++;
			branches[*child] = (struct trf_branch){.parent = number,
							       .depth = parent.depth + 1,
							       .functions = {lead.function}};
		}
		branches[*child].cost += lead.cost;
		branches[*child].end_lead++;
	}
	for (size_t i = first, at = parent.first_lead; i < outline->branches.count; i++) {
		branches[i].first_lead = at;
		at += branches[i].end_lead;
		branches[i].end_lead = branches[i].first_lead;
	}
	for (size_t i = 0; i < count; i++) {
		struct trf_lead lead = outline->spare.items[i];

		leads[branches[outline->branch_of[lead.function]].end_lead++] = lead;
	}
	for (size_t i = first; i < outline->branches.count; i++)
		outline->branch_of[*branches[i].functions] = 0;
	return true;
}

bool trf_outline_split(struct trf_outline *outline, uint32_t branch)
{
	size_t first = outline->branches.count, kept = first;

	if (outline->branches.items[branch].first_child)
		return true;
	if (!group_leads(outline, branch))
		return false;

	struct trf_branch *branches = outline->branches.items;
	struct trf_branch rest = {.parent = branch, .depth = branches[branch].depth + 1};
	for (size_t i = first; i < outline->branches.count; i++) {
		if (is_shown(outline, branches[i].cost)) {
			branches[kept++] = branches[i];
		} else {
			rest.cost += branches[i].cost;
			rest.frames++;
		}
	}
	qsort_r(branches + first, kept - first, sizeof(*branches), by_falling_cost,
		(void *)outline->profile);
	for (size_t i = first; i < kept; i++)
		if (!settle(outline, &branches[i]))
			return false;
	if (is_shown(outline, rest.cost))
		branches[kept++] = rest;
	outline->branches.count = kept;
	branches[branch].first_child = first;
	branches[branch].child_count = kept - first;
	return true;
}

/* What the stacks that start the outline at this path cost. */
static uint64_t starting_cost(const struct trf_outline *outline, uint32_t path)
{
	struct trf_node node = outline->profile->paths.nodes.items[path];

	if (outline->first != TRF_NO_FUNCTION)
		return node.function == outline->first && outline->outermost[path]
			       ? outline->weights->inclusive[path]
			       : 0;
	if (outline->is_inverted)
		return outline->weights->self[path];
	return node.parent ? 0 : outline->weights->inclusive[path];
}

/* An outline that starts at one of the start-up frames shows them all. */
static bool find_start_up(struct trf_outline *outline)
{
	const struct trf_profile *profile = outline->profile;
	bool *start_up = trf_paths_start_up(profile);

	if (!start_up)
		return false;
	for (size_t path = 1;
	     outline->first != TRF_NO_FUNCTION && path < profile->paths.nodes.count; path++) {
		if (start_up[path] && profile->paths.nodes.items[path].function == outline->first) {
			free(start_up);
			return true;
		}
	}
	outline->start_up = start_up;
	return true;
}

bool trf_outline_start(struct trf_outline *outline)
{
	const struct trf_profile *profile = outline->profile;
	size_t paths = profile->paths.nodes.count;

	outline->recurs = calloc(profile->functions.count + 1, sizeof(*outline->recurs));
	outline->branch_of = calloc(profile->functions.count + 1, sizeof(*outline->branch_of));
	if (!outline->recurs || !outline->branch_of ||
	    (outline->is_inverted
		     ? !(outline->exits = calloc(paths, sizeof(*outline->exits)))
		     : !trf_children_init(&outline->children, profile, outline->weights, 0)) ||
	    (outline->folds_start_up && !find_start_up(outline)))
		return false;
	for (uint32_t path = 1; path < paths; path++) {
		uint64_t cost = starting_cost(outline, path);

		outline->recurs[profile->paths.nodes.items[path].function] |=
			!outline->outermost[path];
		if (cost && !add_lead(outline, path, cost))
			return false;
	}
	return TRF_PUSH(&outline->branches,
			(struct trf_branch){.cost = outline->weights->inclusive[TRF_ROOT_PATH],
					    .end_lead = outline->leads.count});
}

void trf_outline_free(struct trf_outline *outline)
{
	free(outline->branches.items);
	free(outline->leads.items);
	free(outline->spare.items);
	free(outline->frames.items);
	free(outline->start_up);
	free(outline->recurs);
	free(outline->branch_of);
	free(outline->exits);
	trf_children_free(&outline->children);
	*outline = (struct trf_outline){0};
}

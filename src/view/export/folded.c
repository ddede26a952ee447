/* Folded stacks: "outer;inner COST", with self costs, sorted by name. Equal names make one line. */
#include "view/cost_text.h"
#include "view/export/export.h"
#include "view/names_text.h"

/* A path that waits to be written. Paths of one rank under one prefix lie together. */
struct pending {
	uint32_t path, rank;
	size_t prefix_size;
};

struct folded {
	struct trf_export *export;
	struct trf_children tree;
	bool has_decimals;
	uint32_t *ranks; /* By function. Equal for equal names. */
	struct trf_names_text names;
	struct trf_out line;
	TRF_VECTOR(struct pending) pending, children;
};

static int by_name(const void *left, const void *right, void *functions)
{
	const struct trf_function *all = functions;

	return strcmp(all[*(const uint32_t *)left].name, all[*(const uint32_t *)right].name);
}

static bool rank_names(struct folded *folded)
{
	const struct trf_profile *profile = folded->export->profile;
	size_t count = profile->functions.count;
	uint32_t *order = calloc(count + 1, sizeof(*order)), rank = 0;

	folded->ranks = calloc(count + 1, sizeof(*folded->ranks));
	if (!order || !folded->ranks) {
		free(order);
		return false;
	}
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_name, profile->functions.items);
	for (size_t i = 0; i < count; i++) {
		rank += i && by_name(&order[i - 1], &order[i], profile->functions.items);
		folded->ranks[order[i]] = rank;
	}
	free(order);
	return true;
}

static uint32_t function_of(const struct folded *folded, uint32_t path)
{
	return folded->export->profile->paths.nodes.items[path].function;
}

static int by_falling_rank(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return TRF_ORDER(b->rank, a->rank);
}

static bool collect_children(struct folded *folded, uint32_t path)
{
	for (uint32_t child = folded->tree.first[path]; child; child = folded->tree.next[child])
		if (!TRF_PUSH(
			    &folded->children,
			    (struct pending){child, folded->ranks[function_of(folded, child)], 0}))
			return false;
	return true;
}

static bool queue_children(struct folded *folded)
{
	TRF_SORT(&folded->children, by_falling_rank);
	TRF_EACH(child, &folded->children) {
		child->prefix_size = trf_out_size(&folded->line);
		if (!TRF_PUSH(&folded->pending, *child))
			return false;
	}
	folded->children.count = 0;
	return true;
}

static bool write_next(struct folded *folded)
{
	struct trf_out *out = &folded->export->out, *line = &folded->line;
	struct pending first = *TRF_LAST(&folded->pending);
	uint64_t cost = 0;

	while (folded->pending.count && TRF_LAST(&folded->pending)->rank == first.rank &&
	       TRF_LAST(&folded->pending)->prefix_size == first.prefix_size) {
		uint32_t path = folded->pending.items[--folded->pending.count].path;

		cost += folded->export->weights.self[path];
		if (!collect_children(folded, path))
			return false;
	}
	line->at = line->begin + first.prefix_size;
	trf_out_function(line, &folded->names, function_of(folded, first.path));
	if (cost) {
		trf_out_bytes(out, line->begin, trf_out_size(line));
		trf_out_char(out, ' ');
		trf_out_cost(out, cost, folded->has_decimals);
		trf_out_char(out, '\n');
	}
	trf_out_char(line, ';');
	return !line->failure && queue_children(folded);
}

enum trf_status trf_export_folded(struct trf_export *export, struct trf_error *error)
{
	struct folded folded = {.export = export,
				.has_decimals = trf_has_decimals(export->weights.metric->unit)};

	TRF_TRY(trf_export_check_depth(export, false, error));
	trf_out_room(&folded.line, 1);

	bool has_memory = !folded.line.failure &&
			  trf_names_text_init(&folded.names, export->profile, ";") &&
			  trf_children_init(&folded.tree, export->profile, &export->weights, 0) &&
			  rank_names(&folded) && collect_children(&folded, TRF_ROOT_PATH) &&
			  queue_children(&folded);
	while (has_memory && folded.pending.count && !export->out.failure)
		has_memory = write_next(&folded);
	trf_children_free(&folded.tree);
	free(folded.ranks);
	free(folded.pending.items);
	free(folded.children.items);
	trf_names_text_free(&folded.names);
	trf_out_finish(&folded.line, NULL);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

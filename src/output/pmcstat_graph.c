/* pmcstat's -G text: for each counter, a tree from the sampled functions out to their callers. */
#include "output/export.h"

enum { COUNT_WIDTH = 12 };

struct branch {
	uint32_t node, parent;
	uint64_t count;
};

struct step {
	uint32_t next, end; /* Among the branches. */
};

struct graph {
	struct trf_export *export;
	struct trf_tree tree;
	TRF_VECTOR(uint64_t) counts;	    /* By node. */
	TRF_VECTOR(struct branch) branches; /* By parent, then in the order shown. */
	TRF_VECTOR(struct step) steps;
	const char *image; /* Of the line above. */
};

static bool invert(struct graph *graph)
{
	const struct trf_tree *paths = &graph->export->profile->paths;
	const uint64_t *self = graph->export->weights.self;

	if (!trf_tree_init(&graph->tree) || !TRF_PUSH(&graph->counts, 0))
		return false;
	for (uint32_t leaf = 1; leaf < paths->nodes.count; leaf++) {
		*graph->counts.items += self[leaf];
		for (uint32_t path = leaf, node = 0; path && self[leaf];
		     path = paths->nodes.items[path].parent) {
			node = trf_tree_child(&graph->tree, node,
					      paths->nodes.items[path].function);
			if (!node || (node == graph->counts.count && !TRF_PUSH(&graph->counts, 0)))
				return false;
			graph->counts.items[node] += self[leaf];
		}
	}
	return true;
}

static int by_place(const void *left, const void *right, void *context)
{
	const struct branch *a = left, *b = right;
	const struct graph *graph = context;

	if (a->parent != b->parent)
		return TRF_ORDER(a->parent, b->parent);
	if (a->count != b->count)
		return TRF_ORDER(b->count, a->count);
	return trf_function_order(graph->export->profile, graph->tree.nodes.items[a->node].function,
				  graph->tree.nodes.items[b->node].function);
}

static bool sort_branches(struct graph *graph)
{
	for (uint32_t node = 1; node < graph->tree.nodes.count; node++)
		if (!TRF_PUSH(&graph->branches,
			      (struct branch){node, graph->tree.nodes.items[node].parent,
					      graph->counts.items[node]}))
			return false;
	if (graph->branches.count)
		qsort_r(graph->branches.items, graph->branches.count, sizeof(struct branch),
			by_place, graph);
	return true;
}

static void write_spaces(struct trf_out *out, size_t count)
{
	while (count--)
		trf_out_char(out, ' ');
}

static void write_line(struct graph *graph, const struct branch *branch, size_t depth)
{
	const struct trf_profile *profile = graph->export->profile;
	const struct trf_function *function =
		&profile->functions.items[graph->tree.nodes.items[branch->node].function];
	struct trf_out *out = &graph->export->out;
	uint64_t whole = graph->counts.items[branch->parent];
	char count[32];

	snprintf(count, sizeof(count), " [%" PRIu64 "] ", branch->count);
	write_spaces(out, depth);
	trf_out_format(out, branch->count == whole ? "%.1f%% %-*s" : "%05.2f%% %-*s",
		       100 * (double)branch->count / (double)whole, COUNT_WIDTH, count);
	write_spaces(out, depth);
	trf_out_name(out, function->name, "");
	if (!depth || strcmp(function->image, graph->image) != 0) {
		trf_out_string(out, " @ ");
		trf_out_name(out,
			     *function->image ? trf_profile_file(profile, function->image)
					      : "unknown",
			     "");
	}
	graph->image = function->image;
	trf_out_char(out, '\n');
}

static bool descend(struct graph *graph, uint32_t node)
{
	return TRF_PUSH(
		&graph->steps,
		(struct step){node ? TRF_COUNT_UP_TO(&graph->branches, parent, node - 1) : 0,
			      TRF_COUNT_UP_TO(&graph->branches, parent, node)});
}

static bool write_trees(struct graph *graph)
{
	bool has_memory = descend(graph, 0);

	while (has_memory && graph->steps.count && !graph->export->out.failure) {
		struct step *step = TRF_LAST(&graph->steps);

		if (step->next < step->end) {
			const struct branch *branch = &graph->branches.items[step->next++];

			write_line(graph, branch, graph->steps.count - 1);
			has_memory = descend(graph, branch->node);
		} else if (--graph->steps.count == 1) {
			trf_out_char(&graph->export->out, '\n');
		}
	}
	return has_memory;
}

/* Where a counter's number starts in its metric's name; NULL for other metrics. */
static const char *counter_suffix(const struct trf_metric *metric)
{
	return strcmp(metric->unit, TRF_UNIT_COUNTER) ? NULL : strrchr(metric->name, '.');
}

static enum trf_status write_section(struct trf_export *export, struct trf_error *error)
{
	const struct trf_metric *event = trf_metric_event(export->profile, export->weights.metric);
	const struct trf_metric *metric = event ? event : export->weights.metric;
	const char *suffix = counter_suffix(metric);
	char *name = strndup(metric->name, suffix ? (size_t)(suffix - metric->name) : SIZE_MAX);
	struct graph graph = {.export = export};
	bool has_memory = name && invert(&graph) && sort_branches(&graph);

	if (has_memory && *graph.counts.items) {
		trf_out_string(&export->out, "@ ");
		trf_out_name(&export->out, name, "");
		trf_out_format(&export->out, " [%" PRIu64 " samples]\n\n", *graph.counts.items);
		has_memory = write_trees(&graph);
	}
	free(name);
	trf_tree_free(&graph.tree);
	free(graph.counts.items);
	free(graph.branches.items);
	free(graph.steps.items);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

/* The counter with the highest number below @p *number, which becomes its number. */
static const struct trf_metric *next_counter(const struct trf_profile *profile, uint64_t *number)
{
	const struct trf_metric *found = NULL;
	uint64_t limit = *number;

	TRF_EACH(metric, &profile->metrics) {
		const char *suffix = counter_suffix(metric);
		uint64_t own = suffix ? strtoull(suffix + 1, NULL, 10) : UINT64_MAX;

		if (own < limit && (!found || own > *number)) {
			found = metric;
			*number = own;
		}
	}
	return found;
}

enum trf_status trf_export_pmcstat_graph(struct trf_export *export, struct trf_error *error)
{
	uint64_t number = UINT64_MAX;
	const struct trf_metric *counter = next_counter(export->profile, &number);

	if (!counter || counter_suffix(export->weights.metric))
		return write_section(export, error);
	for (; counter; counter = next_counter(export->profile, &number)) {
		TRF_TRY(trf_weights_load(&export->weights, export->profile, counter->name, NULL,
					 error));
		TRF_TRY(write_section(export, error));
	}
	return TRF_OK;
}

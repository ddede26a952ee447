#include "view/spots.h"

#include "base/sort.h"
#include "query/profile/addresses.h"

bool trf_vertex_at(struct trf_export *export, struct trf_call_graph *graph,
		   struct trf_module *module, uint64_t vaddr, uint32_t *vertex)
{
	const struct trf_symbols *symbols = trf_module_symbols(module);
	struct trf_description description = {0};
	struct trf_scope scope;

	if (!symbols || (export->part.inlines && !trf_describe_vaddr(module, vaddr, &description)))
		return false;

	const struct trf_symbol *symbol = trf_symbol_holding(symbols, vaddr);
	uint32_t index = symbol ? symbol->owner : trf_symbols_count(symbols);
	if (!trf_scope_describe(&export->trace->functions, trf_function_of_symbol(module, index),
				&scope))
		return false;

	const char *inlined = description.source.inlined_name;
	return trf_call_graph_vertex(graph, inlined ? inlined : scope.name, scope.image, vertex);
}

static int by_place(const void *left, const void *right)
{
	const struct trf_spot *a = left, *b = right;

	if (a->vertex != b->vertex)
		return TRF_ORDER(a->vertex, b->vertex);
	if (a->module == b->module)
		return TRF_ORDER(a->vaddr, b->vaddr);

	int order = strcmp(a->module->path, b->module->path);
	return order ? order : TRF_ORDER(a->module, b->module);
}

/* By number first, which is quicker and leaves only the vertices of several binaries to compare. */
static bool sort_spots(struct trf_spots *spots)
{
	struct trf_spot *all = spots->all.items;

	TRF_EACH(spot, &spots->all)
		spot->key = trf_pair(spot->vertex, spot->vaddr);
	if (!TRF_SORT_BY_KEY(&spots->all))
		return false;
	for (size_t first = 0, end = 1; first < spots->all.count; first = end++) {
		bool is_sorted = true;

		for (; end < spots->all.count && all[end].vertex == all[first].vertex; end++)
			is_sorted &= by_place(&all[end - 1], &all[end]) <= 0;
		if (!is_sorted)
			qsort(all + first, end - first, sizeof(*all), by_place);
	}
	return true;
}

/* A cost that its function does not have in the profile is left out, so that the totals agree. */
static void share_out(struct trf_spots *spots, const struct trf_call_graph *graph)
{
	size_t kept = 0;

	for (size_t i = 0; i < graph->vertices.count; i++)
		spots->unplaced[i] = graph->vertices.items[i].self;
	TRF_EACH(spot, &spots->all) {
		if (!spot->cost || spot->cost > spots->unplaced[spot->vertex])
			continue;
		spots->unplaced[spot->vertex] -= spot->cost;
		if (kept && !by_place(spot, &spots->all.items[kept - 1])) {
			spots->all.items[kept - 1].cost += spot->cost;
		} else {
			spots->first[spot->vertex + 1]++;
			spots->all.items[kept++] = *spot;
		}
	}
	spots->all.count = kept;
	for (size_t i = 0; i < graph->vertices.count; i++)
		spots->first[i + 1] += spots->first[i];
}

/* Instructions come in rows, so the symbol of one mostly holds the next. */
static bool add_spots(struct trf_spots *spots, struct trf_export *export,
		      struct trf_call_graph *graph, const trf_address_costs *costs)
{
	struct trf_spot spot = {0};
	uint64_t start = 0, end = 0;

	if (!TRF_RESERVE(&spots->all, costs->count))
		return false;
	TRF_EACH(cost, costs) {
		if (cost->vaddr < start || cost->vaddr >= end || cost->module != cost[-1].module) {
			if (!trf_vertex_at(export, graph, cost->module, cost->vaddr, &spot.vertex))
				return false;
			start = end = cost->vaddr;
			if (!export->part.inlines)
				trf_symbols_find(trf_module_symbols(cost->module), start, &end);
		}
		spot.module = cost->module;
		spot.vaddr = cost->vaddr;
		spot.cost = cost->cost;
		spots->all.items[spots->all.count++] = spot;
	}
	return true;
}

static enum trf_status load(struct trf_spots *spots, struct trf_export *export,
			    struct trf_call_graph *graph, struct trf_error *error)
{
	struct trf_profile_options options = export->part;
	trf_address_costs costs = {0};

	if (!export->trace)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "a profile has no costs by address");
	options.metric = export->weights.metric->name;

	bool is_gathered = export->extras.has_addresses && !strcmp(options.metric, "instructions");
	enum trf_status status =
		is_gathered ? TRF_OK
			    : trf_trace_address_costs(export->trace, &options, &costs, error);
	if (status == TRF_OK &&
	    !add_spots(spots, export, graph, is_gathered ? &export->extras.addresses : &costs))
		status = trf_no_memory(error);
	free(costs.items);
	return status;
}

static enum trf_status arrange(struct trf_spots *spots, const struct trf_call_graph *graph,
			       struct trf_error *error)
{
	spots->first = calloc(graph->vertices.count + 1, sizeof(*spots->first));
	spots->unplaced = calloc(graph->vertices.count + 1, sizeof(*spots->unplaced));
	if (!spots->first || !spots->unplaced || !sort_spots(spots))
		return trf_no_memory(error);
	share_out(spots, graph);
	return TRF_OK;
}

enum trf_status trf_spots_init(struct trf_spots *spots, struct trf_export *export,
			       struct trf_call_graph *graph, bool are_required,
			       struct trf_error *error)
{
	*spots = (struct trf_spots){0};

	enum trf_status status = load(spots, export, graph, error);
	if (status != TRF_OK && (are_required || status != TRF_ERROR_UNAVAILABLE))
		return status;
	return arrange(spots, graph, error);
}

/* Any address in a symbol leads to its start, whether it ran or not. */
enum trf_status trf_spots_init_starts(struct trf_spots *spots, struct trf_export *export,
				      struct trf_call_graph *graph, struct trf_error *error)
{
	struct trf_profile_options options = export->part;
	trf_address_costs costs = {0};

	options.metric = export->weights.metric->name;
	if (options.inlines || !trf_names_metric(&options, "instructions") ||
	    trf_source_of_metric(export->trace, &options)->finest != TRF_STREAM_ITEMS)
		return trf_spots_init(spots, export, graph, false, error);
	*spots = (struct trf_spots){0};

	bool has_memory = trf_list_run_starts(export->trace, &costs) &&
			  add_spots(spots, export, graph, &costs);
	free(costs.items);
	return has_memory ? arrange(spots, graph, error) : trf_no_memory(error);
}

void trf_spots_free(struct trf_spots *spots)
{
	free(spots->all.items);
	free(spots->first);
	free(spots->unplaced);
}

bool trf_spots_start(const struct trf_spots *spots, const struct trf_export *export,
		     uint32_t vertex, struct trf_description *start)
{
	*start = (struct trf_description){0};
	if (spots->first[vertex] == spots->first[vertex + 1])
		return true;

	const struct trf_spot *spot = &spots->all.items[spots->first[vertex]];
	if (!trf_describe_vaddr(spot->module, spot->vaddr, start))
		return false;
	if (!start->symbol || (export->part.inlines && start->source.inlined_name))
		return true;

	uint64_t entry = trf_symbols_at(spot->module->symbols, start->symbol->owner)->vaddr;
	return trf_describe_vaddr(spot->module, entry, start) && trf_describe_outermost(start);
}

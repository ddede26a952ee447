#include "view/spots.h"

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
	if (!trf_scope_describe(&export->trace->functions,
				TRF_FIRST_FUNCTION + module->first_function + index, &scope))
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

/* A cost that its function does not have in the profile is left out, so that the totals agree. */
static void share_out(struct trf_spots *spots, const struct trf_call_graph *graph)
{
	size_t kept = 0;

	for (size_t i = 0; i < graph->vertices.count; i++)
		spots->unplaced[i] = graph->vertices.items[i].self;
	TRF_SORT(&spots->all, by_place);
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
	TRF_EACH(cost, is_gathered ? &export->extras.addresses : &costs) {
		struct trf_spot spot = {0, cost->module, cost->vaddr, cost->cost};

		if (status == TRF_OK &&
		    !(trf_vertex_at(export, graph, spot.module, spot.vaddr, &spot.vertex) &&
		      TRF_PUSH(&spots->all, spot)))
			status = trf_no_memory(error);
	}
	free(costs.items);
	return status;
}

enum trf_status trf_spots_init(struct trf_spots *spots, struct trf_export *export,
			       struct trf_call_graph *graph, bool are_required,
			       struct trf_error *error)
{
	*spots = (struct trf_spots){0};

	enum trf_status status = load(spots, export, graph, error);
	if (status != TRF_OK && (are_required || status != TRF_ERROR_UNAVAILABLE))
		return status;
	spots->first = calloc(graph->vertices.count + 1, sizeof(*spots->first));
	spots->unplaced = calloc(graph->vertices.count + 1, sizeof(*spots->unplaced));
	if (!spots->first || !spots->unplaced)
		return trf_no_memory(error);
	share_out(spots, graph);
	return TRF_OK;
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

/* Callgrind's text, for KCachegrind and callgrind_annotate. Addresses are link-time ones. */
#include "binary/elf/instruction.h"
#include "view/spots.h"

#define UNKNOWN "???"

/* Callgrind spells a name once, and then gives its number. Objects and files are numbered apart. */
static const char OBJECT[] = "object", SOURCE[] = "file";

struct callgrind {
	struct trf_export *export;
	struct trf_call_graph graph;
	struct trf_graph_order order;
	struct trf_spots spots;
	struct trf_description *starts; /* By vertex. */
	bool *is_named;			/* By vertex. */
	const struct trf_spot **sites;	/* By edge: the one instruction that made all its calls. */
	struct trf_profile *texts; /* Not for costs: its table of functions numbers these names. */
	const char *file;	   /* Of the lines that follow. */
};

static void write_name(struct trf_out *out, const char *key, uint32_t number, const char *new_name)
{
	trf_out_string(out, key);
	trf_out_string(out, "=(");
	trf_out_number(out, (uint64_t)number + 1);
	trf_out_string(out, new_name ? ") " : ")");
	if (new_name)
		trf_out_name(out, *new_name ? new_name : UNKNOWN, "");
	trf_out_char(out, '\n');
}

static bool write_text(struct callgrind *file, const char *key, const char *kind, const char *text)
{
	size_t count = file->texts->functions.count;
	uint32_t number;

	if (!trf_profile_function(file->texts, text, kind, &number))
		return false;
	write_name(&file->export->out, key, number, number == count ? text : NULL);
	return true;
}

static const char *path_of(const struct trf_description *place)
{
	return place->source.path ? place->source.path : UNKNOWN;
}

/* @p keys are those of the object, the file and the function. */
static bool write_function(struct callgrind *file, const char *const keys[3], uint32_t vertex)
{
	const struct trf_function *function = trf_vertex_name(&file->graph, vertex);

	if (!write_text(file, keys[0], OBJECT,
			trf_profile_file(file->export->profile, function->image)) ||
	    !write_text(file, keys[1], SOURCE, path_of(&file->starts[vertex])))
		return false;
	write_name(&file->export->out, keys[2], file->order.ranks[vertex],
		   file->is_named[vertex] ? NULL : function->name);
	file->is_named[vertex] = true;
	return true;
}

static bool enter_file(struct callgrind *file, const struct trf_description *place)
{
	const char *last = file->file;

	file->file = path_of(place);
	return last == file->file || !strcmp(last, file->file) ||
	       write_text(file, "fi", SOURCE, file->file);
}

static void write_cost(struct trf_out *out, const struct trf_description *place, uint64_t cost)
{
	trf_out_string(out, "0x");
	trf_out_hex(out, place->vaddr, 1);
	trf_out_char(out, ' ');
	trf_out_number(out, place->source.line);
	trf_out_char(out, ' ');
	trf_out_number(out, cost);
	trf_out_char(out, '\n');
}

static bool write_call(struct callgrind *file, uint32_t index)
{
	const struct trf_call_edge *edge = &file->graph.edges.items[index];
	const struct trf_description *target = &file->starts[edge->callee];
	struct trf_description place = file->starts[edge->caller];
	const struct trf_spot *site = file->sites[index];

	if (site && (!trf_describe_vaddr(site->module, site->vaddr, &place) ||
		     (!file->export->part.inlines && !trf_describe_outermost(&place))))
		return false;
	if (!enter_file(file, &place) ||
	    !write_function(file, (const char *[]){"cob", "cfi", "cfn"}, edge->callee))
		return false;

	/* Readers would take the cost of 0 calls for the caller's own, so write at least 1. */
	trf_out_format(&file->export->out, "calls=%" PRIu64 " 0x%" PRIx64 " %" PRIu32 "\n",
		       TRF_MAX(edge->costs.calls, 1), target->vaddr, target->source.line);
	write_cost(&file->export->out, &place, edge->costs.inclusive);
	return true;
}

static bool write_self_costs(struct callgrind *file, uint32_t vertex)
{
	const struct trf_spots *spots = &file->spots;
	struct trf_description place = {0};

	if (spots->unplaced[vertex])
		write_cost(&file->export->out, &place, spots->unplaced[vertex]);
	for (size_t i = spots->first[vertex]; i < spots->first[vertex + 1]; i++) {
		const struct trf_spot *spot = &spots->all.items[i];

		if (!trf_describe_vaddr(spot->module, spot->vaddr, &place) ||
		    !trf_export_check_source(file->export, &place) || !enter_file(file, &place))
			return false;
		write_cost(&file->export->out, &place, spot->cost);
	}
	return true;
}

/* Where a direct call or jump leads, or 0. */
static uint64_t target_of(const struct trf_spot *spot)
{
	struct trf_instruction instruction;

	trf_code_decode(trf_binary_code(&spot->module->binary, spot->vaddr), &instruction);
	return instruction.flow == TRF_FLOW_CALL || instruction.flow == TRF_FLOW_JUMP
		       ? instruction.target
		       : 0;
}

/* Costs are known by caller and callee. They are a call site's if it made all of those calls. */
static bool find_sites(struct callgrind *file)
{
	struct trf_call_graph *graph = &file->graph;

	TRF_EACH(spot, &file->spots.all) {
		uint64_t target = target_of(spot);
		uint32_t callee;

		if (!target)
			continue;
		if (!trf_vertex_at(file->export, graph, spot->module, target, &callee))
			return false;

		uint32_t edge = trf_map_get(&graph->edge_index, trf_pair(spot->vertex, callee));
		if (edge && target == file->starts[callee].vaddr &&
		    graph->edges.items[edge - 1].costs.calls == spot->cost)
			file->sites[edge - 1] = spot;
	}
	return true;
}

static void write_header(struct callgrind *file)
{
	const struct trf_metric *metric = file->export->weights.metric;
	struct trf_out *out = &file->export->out;

	trf_out_string(out, "# callgrind format\nversion: 1\ncreator: tracefold\n");
	if (!file->graph.has_calls)
		trf_out_string(out, "desc: Calls: not counted in the input, and shown as 1\n");
	trf_out_string(out, "desc: Unit: ");
	trf_out_name(out, metric->unit, "");
	trf_out_string(out, "\npositions: instr line\nevents: ");
	trf_out_name(out, *metric->name ? metric->name : "cost", " ");
	trf_out_format(out, "\nsummary: %" PRIu64 "\n",
		       file->export->weights.inclusive[TRF_ROOT_PATH]);
}

static bool write_functions(struct callgrind *file, size_t count)
{
	const struct trf_call_graph *graph = &file->graph;
	size_t next = 0;

	for (size_t rank = 0; rank < count; rank++) {
		uint32_t vertex = file->order.vertices[rank];
		size_t end = next;

		while (end < graph->edges.count &&
		       graph->edges.items[file->order.edges[end]].caller == vertex)
			end++;
		if (end == next && !graph->vertices.items[vertex].self)
			continue;
		trf_out_char(&file->export->out, '\n');
		file->file = path_of(&file->starts[vertex]);
		if (!write_function(file, (const char *[]){"ob", "fl", "fn"}, vertex) ||
		    !write_self_costs(file, vertex))
			return false;
		for (; next < end; next++)
			if (!write_call(file, file->order.edges[next]))
				return false;
	}
	return true;
}

static bool write_all(struct callgrind *file)
{
	size_t count = file->graph.vertices.count;

	file->starts = calloc(count + 1, sizeof(*file->starts));
	file->is_named = calloc(count + 1, sizeof(*file->is_named));
	file->sites = calloc(file->graph.edges.count + 1, sizeof(const struct trf_spot *));
	file->texts = trf_profile_create();
	if (!file->starts || !file->is_named || !file->sites || !file->texts ||
	    !trf_graph_order_init(&file->order, &file->graph))
		return false;
	for (uint32_t vertex = 0; vertex < count; vertex++)
		if (!trf_spots_start(&file->spots, file->export, vertex, &file->starts[vertex]))
			return false;
	if (file->graph.has_calls && !find_sites(file))
		return false;
	write_header(file);
	return write_functions(file, count);
}

static enum trf_status write_file(struct callgrind *file, struct trf_error *error)
{
	struct trf_export *export = file->export;

	TRF_TRY(trf_call_graph_init(&file->graph, export->profile, &export->weights, error));
	TRF_TRY(trf_call_graph_count(&file->graph, export->profile, export->trace, &export->part,
				     false, error));
	TRF_TRY(trf_spots_init(&file->spots, export, &file->graph, false, error));
	return write_all(file) ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_export_callgrind(struct trf_export *export, struct trf_error *error)
{
	struct callgrind file = {.export = export};
	enum trf_status status = write_file(&file, error);

	trf_call_graph_free(&file.graph);
	trf_graph_order_free(&file.order);
	trf_spots_free(&file.spots);
	trf_profile_free(file.texts);
	free(file.starts);
	free(file.is_named);
	free(file.sites);
	return status;
}

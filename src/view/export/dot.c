/* The call graph for Graphviz: of one profile, or of what changed between two. */
#include "base/options.h"
#include "profile/call_graph.h"
#include "view/export/export.h"

#include <math.h>
#include <tracefold/combine.h>

enum { LINE_LENGTH = 48 };

enum statistic { COST, NONE, COUNT, MINIMUM, MEDIAN, P90, P99, MAXIMUM, SUM };
static const char *const STATISTICS[] = {"cost", "none", "count", "min", "med",
					 "90p",	 "99p",	 "max",	  "sum"};

enum part { VERTEX, EDGE };

/* With a diff, the two graphs have the same vertices and edges. Without, only the first is used. */
struct dot {
	struct trf_out *out, name;
	struct trf_call_graph graphs[2];
	struct trf_graph_order order;
	const struct trf_diff *diff;
	struct trf_metric_name metric;
	uint64_t totals[2];
	size_t max_nodes, function_count;
	enum statistic labels[2], colours[2]; /* By part. */
	double highest[2];		      /* By part: of what it is coloured by. */
	bool *is_shown;
};

static struct trf_graph_costs *costs_of(struct dot *dot, int side, enum part part, size_t index)
{
	struct trf_call_graph *graph = &dot->graphs[side];

	return part == VERTEX ? &graph->vertices.items[index] : &graph->edges.items[index].costs;
}

/* A count of calls is about the function itself, not about its callees. */
static uint64_t cost_of(const struct dot *dot, const struct trf_graph_costs *costs)
{
	return strcmp(dot->metric.name, "calls") ? costs->inclusive : costs->self;
}

static uint64_t statistic_of(const struct dot *dot, struct trf_graph_costs *costs,
			     enum statistic statistic)
{
	static const unsigned percents[] = {[MEDIAN] = 50, [P90] = 90, [P99] = 99, [MAXIMUM] = 100};
	uint64_t count = costs->timed_calls;

	if (statistic <= COUNT)
		return statistic == COST    ? cost_of(dot, costs)
		       : statistic == COUNT ? costs->calls
					    : 0;
	if (statistic == SUM || !count)
		return costs->duration_sum;
	return trf_durations_at(&costs->durations,
				TRF_MIN(count * percents[statistic] / 100, count - 1));
}

/* Graphviz gives a meaning to backslashes and to entities in a label. */
static void write_name(struct dot *dot, const char *text)
{
	size_t column = 0;

	dot->name.at = dot->name.begin;
	trf_out_name(&dot->name, text, "");
	for (const char *at = dot->name.begin; at != dot->name.at; at++, column++) {
		if (column >= LINE_LENGTH && (*at & 0xc0) != 0x80 &&
		    (at[-1] == ' ' || column >= 2 * (size_t)LINE_LENGTH)) {
			trf_out_string(dot->out, "\\n");
			column = 0;
		}
		if (*at == '"' || *at == '\\')
			trf_out_char(dot->out, '\\');
		trf_out_char(dot->out, *at);
		if (*at == '&')
			trf_out_string(dot->out, "amp;");
	}
}

static void write_share(struct dot *dot, const char *title, uint64_t cost)
{
	trf_out_format(dot->out, "%s%" PRIu64 " (%.2f%%)", title, cost,
		       100 * (double)cost / (double)TRF_MAX(dot->totals[0], 1));
}

static void write_statistic(struct dot *dot, struct trf_graph_costs *costs,
			    enum statistic statistic)
{
	const struct trf_calls_clock *clock = &dot->graphs->clock;
	uint64_t value = statistic_of(dot, costs, statistic);

	trf_out_format(dot->out, "%s ", STATISTICS[statistic]);
	if (statistic == COUNT)
		trf_out_number(dot->out, value);
	else if (!costs->timed_calls)
		trf_out_string(dot->out, "unknown");
	else if (clock->is_time && clock->ns_per_tick > 0)
		trf_out_format(dot->out, "%.0f ns", (double)value * clock->ns_per_tick);
	else
		trf_out_format(dot->out, "%" PRIu64 " %s", value,
			       clock->is_time ? "ticks" : "instructions");
}

/* Ends the label, and returns the colour's strength from 0 to 1. */
static double write_costs(struct dot *dot, enum part part, size_t index)
{
	struct trf_graph_costs *costs = costs_of(dot, 0, part, index);

	if (dot->labels[part] > NONE) {
		write_statistic(dot, costs, dot->labels[part]);
	} else if (dot->labels[part] == COST) {
		if (part == VERTEX || cost_of(dot, costs))
			write_share(dot, "", cost_of(dot, costs));
		else
			trf_out_string(dot->out, costs->self ? "recursion" : "0");
		if (part == VERTEX)
			write_share(dot, "\\nself ", costs->self);
		if (dot->graphs->has_calls)
			trf_out_format(dot->out, "\\n%" PRIu64 " call%s", costs->calls,
				       costs->calls == 1 ? "" : "s");
	}
	return (double)statistic_of(dot, costs, dot->colours[part]) / fmax(dot->highest[part], 1);
}

static double growth_of(struct dot *dot, enum part part, size_t index)
{
	return dot->diff->scale * (double)cost_of(dot, costs_of(dot, TRF_AFTER, part, index)) -
	       (double)cost_of(dot, costs_of(dot, TRF_BEFORE, part, index));
}

static void write_pair(struct dot *dot, const char *title, const uint64_t costs[2])
{
	trf_out_format(dot->out, "%s%" PRIu64 " to %" PRIu64, title, costs[TRF_BEFORE],
		       costs[TRF_AFTER]);
	if (costs[TRF_BEFORE] && costs[TRF_AFTER])
		trf_out_format(dot->out, " (%+.2f%%)", trf_diff_percent(dot->diff, costs));
	else if (costs[TRF_BEFORE] || costs[TRF_AFTER])
		trf_out_string(dot->out, costs[TRF_AFTER] ? " (new)" : " (gone)");
}

/* The same for a diff, from -1 to 1. */
static double write_change(struct dot *dot, enum part part, size_t index)
{
	const struct trf_graph_costs *before = costs_of(dot, TRF_BEFORE, part, index);
	const struct trf_graph_costs *after = costs_of(dot, TRF_AFTER, part, index);
	uint64_t costs[] = {cost_of(dot, before), cost_of(dot, after)};

	if (part == VERTEX || costs[TRF_BEFORE] || costs[TRF_AFTER])
		write_pair(dot, "", costs);
	else if (before->self || after->self)
		trf_out_string(dot->out, "recursion");
	if (part == VERTEX)
		write_pair(dot, "\\nself ", (uint64_t[]){before->self, after->self});
	return growth_of(dot, part, index) / fmax(dot->highest[part], 1);
}

/* Red is costly or has grown, and blue has shrunk. */
static void write_attributes(struct dot *dot, enum part part, size_t index)
{
	double strength = (dot->diff ? write_change : write_costs)(dot, part, index);
	double hue = strength < 0 ? 0.6 : 0.02, size = sqrt(fabs(strength));

	trf_out_string(dot->out, part == VERTEX ? "\", fillcolor=\"" : "\", color=\"");
	trf_out_decimal(dot->out, hue, 2);
	trf_out_char(dot->out, ' ');
	trf_out_decimal(dot->out, part == VERTEX ? 0.6 * size : size, 2);
	trf_out_string(dot->out, part == VERTEX ? " 1\"" : " 0.65\", penwidth=");
	if (part == EDGE)
		trf_out_decimal(dot->out, 1 + 4 * size, 2);
	trf_out_string(dot->out, "];\n");
}

static double weight_of(struct dot *dot, uint32_t vertex)
{
	double weight = (double)dot->graphs[0].vertices.items[vertex].inclusive;

	return dot->diff ? fmax(weight,
				dot->diff->scale *
					(double)dot->graphs[1].vertices.items[vertex].inclusive)
			 : weight;
}

static int by_weight(const void *left, const void *right, void *context)
{
	struct dot *dot = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = TRF_ORDER(weight_of(dot, b), weight_of(dot, a));

	return order ? order : TRF_ORDER(dot->order.ranks[a], dot->order.ranks[b]);
}

static void raise_highest(struct dot *dot, enum part part, size_t index)
{
	dot->highest[part] =
		fmax(dot->highest[part],
		     dot->diff ? fabs(growth_of(dot, part, index))
			       : (double)statistic_of(dot, costs_of(dot, 0, part, index),
						      dot->colours[part]));
}

static bool shows_edge(const struct dot *dot, const struct trf_call_edge *edge)
{
	return dot->is_shown[edge->caller] && dot->is_shown[edge->callee];
}

/* Leaves the vertices in the order of their weights. */
static void choose_vertices(struct dot *dot)
{
	const struct trf_call_graph *graph = dot->graphs;

	qsort_r(dot->order.vertices, graph->vertices.count, sizeof(uint32_t), by_weight, dot);
	for (size_t i = 0; i < graph->vertices.count; i++) {
		uint32_t vertex = dot->order.vertices[i];

		if ((weight_of(dot, vertex) > 0 || graph->vertices.items[vertex].calls) &&
		    dot->function_count++ < dot->max_nodes) {
			dot->is_shown[vertex] = true;
			raise_highest(dot, VERTEX, vertex);
		}
	}
	for (size_t i = 0; i < graph->edges.count; i++)
		if (shows_edge(dot, &graph->edges.items[i]))
			raise_highest(dot, EDGE, i);
}

static void write_heading(struct dot *dot)
{
	trf_out_string(dot->out, "digraph calls {\n\tgraph [labelloc=t, fontname=sans, label=\"");
	write_name(dot, dot->metric.name);
	trf_out_string(dot->out, " (");
	write_name(dot, dot->metric.unit);
	if (dot->diff)
		write_pair(dot, "): ", dot->totals);
	else
		trf_out_format(dot->out, "): %" PRIu64, dot->totals[0]);
	if (dot->function_count > dot->max_nodes)
		trf_out_format(dot->out, "\\nthe %zu costliest of %zu functions", dot->max_nodes,
			       dot->function_count);
	trf_out_string(dot->out,
		       "\"];\n\tnode [shape=box, style=\"filled,rounded\", fontname=sans];\n"
		       "\tedge [fontname=sans, fontsize=11];\n");
}

static enum trf_status write_graph(struct dot *dot, struct trf_error *error)
{
	const struct trf_call_graph *graph = dot->graphs;

	dot->is_shown = calloc(graph->vertices.count + 1, sizeof(*dot->is_shown));
	if (!dot->is_shown || !trf_graph_order_init(&dot->order, graph))
		return trf_no_memory(error);
	choose_vertices(dot);
	write_heading(dot);
	for (size_t i = 0; i < graph->vertices.count; i++) {
		uint32_t vertex = dot->order.vertices[i];

		if (!dot->is_shown[vertex])
			continue;
		trf_out_format(dot->out, "\tf%" PRIu32 " [label=\"", dot->order.ranks[vertex]);
		write_name(dot, trf_vertex_name(graph, vertex)->name);
		trf_out_string(dot->out, dot->labels[VERTEX] == NONE ? "" : "\\n");
		write_attributes(dot, VERTEX, vertex);
	}
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct trf_call_edge *edge = &graph->edges.items[dot->order.edges[i]];

		if (!shows_edge(dot, edge))
			continue;
		trf_out_format(dot->out, "\tf%" PRIu32 " -> f%" PRIu32 " [label=\"",
			       dot->order.ranks[edge->caller], dot->order.ranks[edge->callee]);
		write_attributes(dot, EDGE, dot->order.edges[i]);
	}
	trf_out_string(dot->out, "}\n");
	return dot->name.failure ? trf_no_memory(error) : TRF_OK;
}

static void release(struct dot *dot)
{
	trf_call_graph_free(&dot->graphs[0]);
	trf_call_graph_free(&dot->graphs[1]);
	trf_graph_order_free(&dot->order);
	trf_out_finish(&dot->name, NULL);
	free(dot->is_shown);
}

static enum trf_status find_statistic(const char *name, enum statistic *statistic,
				      enum statistic *latest, struct trf_error *error)
{
	for (*statistic = COST; *statistic <= SUM; ++*statistic) {
		if (!name || !strcmp(name, STATISTICS[*statistic])) {
			*latest = TRF_MAX(*latest, *statistic);
			return TRF_OK;
		}
	}
	return trf_fail(
		error, TRF_ERROR_ARGUMENT,
		"there is no statistic '%s'; there are: cost, none, count, min, med, 90p, 99p, max, sum",
		name);
}

static enum trf_status draw_profile(struct dot *dot, struct trf_export *export,
				    struct trf_error *error)
{
	const struct trf_export_options *options = &export->options;
	enum statistic latest = COST;

	TRF_TRY(find_statistic(options->vertex_label, &dot->labels[VERTEX], &latest, error));
	TRF_TRY(find_statistic(options->edge_label, &dot->labels[EDGE], &latest, error));
	TRF_TRY(find_statistic(options->vertex_colour, &dot->colours[VERTEX], &latest, error));
	TRF_TRY(find_statistic(options->edge_colour, &dot->colours[EDGE], &latest, error));
	TRF_TRY(trf_call_graph_init(dot->graphs, export->profile, &export->weights, error));
	TRF_TRY(trf_call_graph_count(dot->graphs, export->profile, export->trace, &export->part,
				     latest > COUNT, error));
	if (latest >= COUNT &&
	    (!dot->graphs->has_calls ||
	     (latest > COUNT &&
	      !(export->trace && trf_trace_has_stream(export->trace, TRF_STREAM_CALLS)))))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"the statistic '%s' takes calls, as in Intel PT or an XRay log",
				STATISTICS[latest]);
	return write_graph(dot, error);
}

enum trf_status trf_export_dot(struct trf_export *export, struct trf_error *error)
{
	const struct trf_metric *metric = export->weights.metric;
	struct dot dot = {
		.out = &export->out,
		.metric = {metric->name, metric->unit},
		.totals = {export->weights.inclusive[TRF_ROOT_PATH]},
		.max_nodes = export->options.max_nodes ? export->options.max_nodes : TRF_DOT_NODES,
	};
	enum trf_status status = draw_profile(&dot, export, error);

	release(&dot);
	return status;
}

static enum trf_status load_side(struct dot *dot, int side, struct trf_error *error)
{
	const struct trf_profile *profile = dot->diff->profile;
	struct trf_weights weights;
	enum trf_status status = trf_weights_init(
		&weights, profile, side == TRF_BEFORE ? "before" : "after", NULL, error);

	if (status == TRF_OK)
		status = trf_call_graph_init(&dot->graphs[side], profile, &weights, error);
	trf_weights_free(&weights);
	dot->totals[side] = dot->diff->paths[TRF_ROOT_PATH].inclusive[side];
	return status;
}

/* Gives both graphs all the edges, at the same places. */
static bool align_edges(struct trf_call_graph *before, struct trf_call_graph *after)
{
	TRF_EACH(edge, &after->edges)
		if (!trf_call_graph_edge(before, edge->caller, edge->callee))
			return false;

	struct trf_call_edge *aligned = calloc(before->edges.count + 1, sizeof(*aligned));
	if (!aligned)
		return false;
	TRF_EACH(edge, &after->edges)
		aligned[trf_call_graph_edge(before, edge->caller, edge->callee) -
			before->edges.items] = *edge;
	free(after->edges.items);
	after->edges.items = aligned;
	after->edges.count = after->edges.capacity = before->edges.count;
	trf_map_free(&after->edge_index);
	return true;
}

static enum trf_status draw_diff(struct dot *dot, struct trf_error *error)
{
	TRF_TRY(load_side(dot, TRF_BEFORE, error));
	TRF_TRY(load_side(dot, TRF_AFTER, error));
	return align_edges(&dot->graphs[TRF_BEFORE], &dot->graphs[TRF_AFTER])
		       ? write_graph(dot, error)
		       : trf_no_memory(error);
}

enum trf_status trf_write_diff_dot(const struct trf_diff *diff, const struct trf_diff_view *view,
				   FILE *stream, struct trf_error *error)
{
	struct trf_out out = {.stream = stream};
	struct trf_diff_view own;

	TRF_REQUIRE(diff && stream, error);
	TRF_TAKE_OPTIONS(&own, view, error);

	struct dot dot = {.out = &out,
			  .diff = diff,
			  .metric = diff->metric,
			  .max_nodes = own.top ? own.top : SIZE_MAX};
	enum trf_status status = draw_diff(&dot, error);
	release(&dot);
	TRF_TRY(trf_out_finish(&out, status == TRF_OK ? error : NULL));
	return status;
}

/* pmcstat's -G text: for each counter, a tree from the sampled functions out to their callers. */
#include "profile/inversion.h"
#include "view/export/export.h"
#include "view/names_text.h"

enum { COUNT_DIGITS = 8 }; /* The width of the column of counts. */

/* Frames that wait to be written, the next one last. */
struct level {
	size_t first;
	uint64_t total; /* Of the frame that they called. */
};

struct graph {
	struct trf_export *export;
	struct trf_inversion inversion;
	trf_inverted_frames waiting;
	TRF_VECTOR(struct level) levels;
	struct trf_names_text names;
	const char *image; /* Of the line above. */
};

static int by_rising_count(const void *left, const void *right, void *profile)
{
	const struct trf_inverted_frame *a = left, *b = right;

	return *a->costs != *b->costs ? TRF_ORDER(*a->costs, *b->costs)
				      : trf_function_order(profile, b->function, a->function);
}

static void write_line(struct graph *graph, const struct trf_inverted_frame *frame, size_t depth)
{
	const struct trf_profile *profile = graph->export->profile;
	const struct trf_function *function = &profile->functions.items[frame->function];
	struct trf_out *out = &graph->export->out;
	uint64_t whole = graph->levels.items[depth].total;

	trf_out_spaces(out, depth);
	if (*frame->costs == whole)
		trf_out_string(out, "100.0");
	else
		trf_out_format(out, "%05.2f", 100 * (double)*frame->costs / (double)whole);
	trf_out_string(out, "%  [");
	trf_out_number(out, *frame->costs);
	trf_out_string(out, "] ");
	trf_out_spaces(out, depth + COUNT_DIGITS -
				    TRF_MIN(trf_digit_count(*frame->costs), COUNT_DIGITS));
	trf_out_function(out, &graph->names, frame->function);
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

static bool descend(struct graph *graph, struct trf_inverted_frame frame)
{
	size_t first = graph->waiting.count;

	if (!TRF_PUSH(&graph->levels, (struct level){first, *frame.costs}) ||
	    !trf_inversion_split(&graph->inversion, frame, &graph->waiting))
		return false;
	if (graph->waiting.count > first + 1)
		qsort_r(graph->waiting.items + first, graph->waiting.count - first, sizeof(frame),
			by_rising_count, (void *)graph->export->profile);
	return true;
}

static bool write_trees(struct graph *graph)
{
	bool has_memory = descend(graph, graph->inversion.root);

	while (has_memory && graph->levels.count && !graph->export->out.failure) {
		if (graph->waiting.count > TRF_LAST(&graph->levels)->first) {
			struct trf_inverted_frame frame =
				graph->waiting.items[--graph->waiting.count];

			write_line(graph, &frame, graph->levels.count - 1);
			has_memory = descend(graph, frame);
		} else if (--graph->levels.count == 1) {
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
	TRF_TRY(trf_export_check_depth(export, false, error));

	const struct trf_metric *event = trf_metric_event(export->profile, export->weights.metric);
	const struct trf_metric *metric = event ? event : export->weights.metric;
	const char *suffix = counter_suffix(metric);
	char *name = strndup(metric->name, suffix ? (size_t)(suffix - metric->name) : SIZE_MAX);
	struct graph graph = {.export = export};
	bool has_memory =
		name &&
		trf_inversion_init(&graph.inversion, export->profile, &export->weights, 1) &&
		trf_names_text_init(&graph.names, export->profile, "");

	if (has_memory && *graph.inversion.root.costs) {
		trf_out_string(&export->out, "@ ");
		trf_out_name(&export->out, name, "");
		trf_out_format(&export->out, " [%" PRIu64 " samples]\n\n",
			       *graph.inversion.root.costs);
		has_memory = write_trees(&graph);
	}
	free(name);
	trf_inversion_free(&graph.inversion);
	trf_names_text_free(&graph.names);
	free(graph.waiting.items);
	free(graph.levels.items);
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

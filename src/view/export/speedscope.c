/* speedscope's JSON: for each thread, its paths as weighted samples. */
#include "base/output/json.h"
#include "profile/rows.h"
#include "view/cost_text.h"
#include "view/export/export.h"

static void write_frames(struct trf_json_out *json, const struct trf_profile *profile)
{
	trf_json_begin(json, "shared", '{');
	trf_json_begin(json, "frames", '[');
	TRF_EACH(function, &profile->functions) {
		trf_json_begin(json, NULL, '{');
		trf_json_put_string(json, "name", function->name);
		if (*function->image)
			trf_json_put_string(json, "file", function->image);
		trf_json_end(json, '}');
	}
	trf_json_end(json, ']');
	trf_json_end(json, '}');
}

/* @p stack has room for the deepest path. */
static void write_stack(struct trf_json_out *json, const struct trf_node *nodes, uint32_t path,
			uint32_t *stack)
{
	size_t depth = 0;

	for (; path; path = nodes[path].parent)
		stack[depth++] = nodes[path].function;
	trf_json_begin(json, NULL, '[');
	while (depth)
		trf_json_put_number(json, NULL, stack[--depth]);
	trf_json_end(json, ']');
}

static void put_cost(struct trf_json_out *json, const char *key, const struct trf_metric *metric,
		     uint64_t cost)
{
	trf_json_key(json, key);
	trf_out_string(json->out, trf_cost_text(metric->unit, cost, false).text);
}

static void write_thread(struct trf_json_out *json, const struct trf_rows *rows,
			 const struct trf_metric *metric, uint32_t *stack)
{
	size_t column = metric - rows->profile->metrics.items;
	char name[TRF_OUT_ROOM];
	uint64_t total = 0;

	for (size_t i = 0; i < rows->count; i++)
		total += trf_row(rows, rows->paths[i])[column];
	if (!total)
		return;
	snprintf(name, sizeof(name), "%s of thread %" PRId64, metric->name, rows->thread.tid);
	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "type", "sampled");
	trf_json_put_string(json, "name", rows->thread.tid < 0 ? metric->name : name);
	trf_json_put_string(json, "unit",
			    strcmp(metric->unit, "nanoseconds") ? "none" : "nanoseconds");
	trf_json_put_number(json, "startValue", 0);
	put_cost(json, "endValue", metric, total);
	trf_json_begin(json, "samples", '[');
	for (size_t i = 0; i < rows->count && !json->out->failure; i++)
		if (trf_row(rows, rows->paths[i])[column])
			write_stack(json, rows->profile->paths.nodes.items, rows->paths[i], stack);
	trf_json_end(json, ']');
	trf_json_begin(json, "weights", '[');
	for (size_t i = 0; i < rows->count; i++)
		if (trf_row(rows, rows->paths[i])[column])
			put_cost(json, NULL, metric, trf_row(rows, rows->paths[i])[column]);
	trf_json_end(json, ']');
	trf_json_end(json, '}');
}

enum trf_status trf_export_speedscope(struct trf_export *export, struct trf_error *error)
{
	TRF_TRY(trf_export_check_depth(export, true, error));

	struct trf_json_out json = {.out = &export->out};
	uint32_t *stack = calloc(export->profile->paths.nodes.count, sizeof(*stack));
	struct trf_rows rows;
	bool has_memory = trf_rows_init(&rows, export->profile) && stack;

	if (has_memory) {
		trf_json_begin(&json, NULL, '{');
		trf_json_put_string(&json, "$schema",
				    "https://www.speedscope.app/file-format-schema.json");
		trf_json_put_string(&json, "exporter", "tracefold");
		write_frames(&json, export->profile);
		trf_json_begin(&json, "profiles", '[');
		while (trf_rows_next(&rows))
			write_thread(&json, &rows, export->weights.metric, stack);
		trf_json_end(&json, ']');
		trf_json_end(&json, '}');
	}
	trf_rows_free(&rows);
	free(stack);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

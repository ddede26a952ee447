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

/* The last stack that was written. The next one mostly starts with the same frames. */
struct stack {
	struct frame {
		uint32_t path; /* These rise, from the root's. */
		size_t text_end;
	} *frames;
	char *text;
	size_t depth;
};

static void write_stack(struct trf_json_out *json, const struct trf_node *nodes, uint32_t path,
			struct stack *stack)
{
	struct frame *frames = stack->frames;
	size_t added = 0;

	for (uint32_t at = path;; at = nodes[at].parent, added++) {
		while (frames[stack->depth].path > at)
			stack->depth--;
		if (frames[stack->depth].path == at)
			break;
	}
	for (size_t i = added; i; i--, path = nodes[path].parent)
		frames[stack->depth + i].path = path;

	char *end = stack->text + frames[stack->depth].text_end;
	while (added--) {
		*end++ = stack->depth++ ? ',' : '[';
		end = trf_write_digits(end, nodes[frames[stack->depth].path].function);
		frames[stack->depth].text_end = end - stack->text;
	}
	trf_json_key(json, NULL);
	trf_out_bytes(json->out, stack->text, end - stack->text);
	trf_out_char(json->out, ']');
}

static void put_cost(struct trf_json_out *json, const char *key, const struct trf_metric *metric,
		     uint64_t cost)
{
	trf_json_key(json, key);
	trf_out_cost(json->out, cost, trf_has_decimals(metric->unit));
}

static void write_thread(struct trf_json_out *json, const struct trf_rows *rows,
			 const struct trf_metric *metric, struct stack *stack)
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
	size_t most_frames = export->profile->paths.nodes.count;
	struct stack stack = {
		calloc(most_frames, sizeof(*stack.frames)),
		.text = malloc(most_frames * sizeof(",4294967295") + TRF_NUMBER_ROOM)};
	struct trf_rows rows;
	bool has_memory = trf_rows_init(&rows, export->profile) && stack.frames && stack.text;

	if (has_memory) {
		trf_json_begin(&json, NULL, '{');
		trf_json_put_string(&json, "$schema",
				    "https://www.speedscope.app/file-format-schema.json");
		trf_json_put_string(&json, "exporter", "tracefold");
		write_frames(&json, export->profile);
		trf_json_begin(&json, "profiles", '[');
		while (trf_rows_next(&rows))
			write_thread(&json, &rows, export->weights.metric, &stack);
		trf_json_end(&json, ']');
		trf_json_end(&json, '}');
	}
	trf_rows_free(&rows);
	free(stack.frames);
	free(stack.text);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

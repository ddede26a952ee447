/* What changed between two profiles, as JSON: with full names, and every path on its own. */
#include "base/output/json.h"

#include "view/diff/report.h"

#include <errno.h>
#include <math.h>

static void put_figures(const struct trf_diff *diff, const char *key, const uint64_t costs[2],
			struct trf_json_out *json)
{
	double percent = trf_diff_percent(diff, costs);

	trf_json_begin(json, key, '{');
	trf_json_put_number(json, "before", costs[TRF_BEFORE]);
	trf_json_put_number(json, "after", costs[TRF_AFTER]);
	trf_json_put_format(json, "change", "%.0Lf", trf_diff_growth(diff, costs));
	trf_json_put_format(json, "percent", isinf(percent) ? "null" : "%.6f", percent);
	trf_json_end(json, '}');
}

static void put_path(struct trf_diff_report *report, uint32_t path, struct trf_json_out *json)
{
	if (!trf_diff_find_frames(report, path))
		trf_out_give_up(json->out, ENOMEM);
	trf_json_begin(json, "path", '[');
	TRF_EACH(frame, &report->frames)
		trf_json_put_string(json, NULL,
				    report->diff->functions[frame->function].name.function);
	trf_json_end(json, ']');
}

static void put_function(const struct trf_function_change *function, struct trf_json_out *json)
{
	trf_json_put_string(json, "name", function->name.function);
	if (function->name_before)
		trf_json_put_string(json, "nameBefore", function->name_before);
	trf_json_put_string(json, "module", function->name.image);
}

static void put_table(struct trf_diff_report *report, const struct trf_diff_table *table,
		      struct trf_json_out *json)
{
	trf_json_begin(json, table->is_by_path ? "paths" : "functions", '[');
	for (size_t i = 0; i < table->shown && !json->out->failure; i++) {
		const struct trf_diff_row *row = &table->rows.items[i];

		trf_json_begin(json, NULL, '{');
		if (table->is_by_path)
			put_path(report, row->number, json);
		else
			put_function(&report->diff->functions[row->number], json);
		put_figures(report->diff, "self", row->costs->self, json);
		put_figures(report->diff, "inclusive", row->costs->inclusive, json);
		trf_json_end(json, '}');
	}
	trf_json_end(json, ']');
}

void trf_diff_write_json(struct trf_diff_report *report, struct trf_out *out)
{
	const struct trf_diff *diff = report->diff;
	struct trf_json_out json = {.out = out, .pretty = true};

	trf_json_begin(&json, NULL, '{');
	trf_json_put_string(&json, "metric", diff->metric.name);
	trf_json_put_string(&json, "unit", diff->metric.unit);
	trf_json_put_format(&json, "scale", "%.17g", diff->scale);
	put_figures(diff, "total", diff->paths[TRF_ROOT_PATH].inclusive, &json);
	for (size_t i = 0; i < TRF_COUNT(report->tables); i++)
		if (report->tables[i].is_wanted)
			put_table(report, &report->tables[i], &json);
	trf_json_end(&json, '}');
}

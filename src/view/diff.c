/* What changed between two profiles, by function and by path, as text or JSON. */
#include "base/options.h"
#include "base/output/json.h"
#include "view/cost_text.h"

#include <math.h>
#include <tracefold/combine.h>

/* A function, or a path, by its number. */
struct line {
	uint32_t number;
	long double rank, size;
};

struct report {
	const struct trf_diff *diff;
	struct trf_diff_view view;
	bool is_by_path;
	TRF_VECTOR(struct line) lines;
	TRF_VECTOR(uint32_t) frames;
	struct trf_out out;
	struct trf_json_out json;
};

static long double scaled_after(const struct trf_diff *diff, const uint64_t costs[2])
{
	return roundl(diff->scale * (long double)costs[TRF_AFTER]);
}

static long double change(const struct trf_diff *diff, const uint64_t costs[2])
{
	return scaled_after(diff, costs) - (long double)costs[TRF_BEFORE];
}

static const struct trf_change *costs_of(const struct report *report, uint32_t number)
{
	return report->is_by_path ? &report->diff->paths[number]
				  : &report->diff->functions[number].costs;
}

static const uint64_t *compared(const struct report *report, uint32_t number)
{
	const struct trf_change *costs = costs_of(report, number);

	return report->view.inclusive ? costs->inclusive : costs->self;
}

static int by_rank(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	if (a->rank != b->rank)
		return TRF_ORDER(b->rank, a->rank);
	return a->size != b->size ? TRF_ORDER(b->size, a->size) : TRF_ORDER(a->number, b->number);
}

static bool find_lines(struct report *report)
{
	const struct trf_diff *diff = report->diff;
	size_t count = report->is_by_path ? diff->profile->paths.nodes.count : diff->function_count;

	report->lines.count = 0;
	for (uint32_t number = report->is_by_path; number < count; number++) {
		const uint64_t *costs = compared(report, number);
		struct line line = {number,
				    report->view.relative ? fabs(trf_diff_percent(diff, costs)) : 0,
				    fabsl(change(diff, costs))};
		bool is_shown =
			line.size > 0 || (report->view.json &&
					  (change(diff, costs_of(report, number)->self) != 0 ||
					   change(diff, costs_of(report, number)->inclusive) != 0));

		if (is_shown && !TRF_PUSH(&report->lines, line))
			return false;
	}
	TRF_SORT(&report->lines, by_rank);
	return true;
}

/* Lists the path's functions, innermost first. */
static bool find_frames(struct report *report, uint32_t number)
{
	const struct trf_node *nodes = report->diff->profile->paths.nodes.items;

	report->frames.count = 0;
	if (!report->is_by_path)
		return TRF_PUSH(&report->frames, number);
	for (; number; number = nodes[number].parent)
		if (!TRF_PUSH(&report->frames, nodes[number].function))
			return false;
	return true;
}

static void write_figures(struct report *report, const uint64_t costs[2])
{
	const char *unit = report->diff->metric.unit;

	trf_out_format(&report->out, "%14s %14s %14s ",
		       trf_cost_text(unit, costs[TRF_BEFORE], false).text,
		       trf_cost_text(unit, scaled_after(report->diff, costs), false).text,
		       trf_cost_text(unit, change(report->diff, costs), true).text);
	if (!costs[TRF_BEFORE] != !costs[TRF_AFTER])
		trf_out_format(&report->out, "%10s  ", costs[TRF_AFTER] ? "new" : "gone");
	else
		trf_out_format(&report->out, "%+9.2f%%  ",
			       change(report->diff, costs) != 0
				       ? trf_diff_percent(report->diff, costs)
				       : 0);
}

static void write_line(struct report *report, uint32_t number)
{
	const struct trf_function_change *functions = report->diff->functions;
	const char *image = report->is_by_path ? "" : functions[number].name.image;

	write_figures(report, compared(report, number));
	for (size_t i = report->frames.count; i--;) {
		trf_out_name(&report->out, functions[report->frames.items[i]].name.function, ";");
		trf_out_string(&report->out, i ? ";" : *image ? "@" : "");
	}
	trf_out_name(&report->out, image, "");
	trf_out_char(&report->out, '\n');
}

static void put_figures(struct report *report, const char *key, const uint64_t costs[2])
{
	struct trf_json_out *json = &report->json;
	double percent = trf_diff_percent(report->diff, costs);

	trf_json_begin(json, key, '{');
	trf_json_put_number(json, "before", costs[TRF_BEFORE]);
	trf_json_put_number(json, "after", costs[TRF_AFTER]);
	trf_json_key(json, "change");
	trf_out_format(json->out, "%.0Lf", change(report->diff, costs));
	trf_json_key(json, "percent");
	trf_out_format(json->out, isinf(percent) ? "null" : "%.6f", percent);
	trf_json_end(json, '}');
}

static void put_line(struct report *report, uint32_t number)
{
	const struct trf_function_change *functions = report->diff->functions;
	struct trf_json_out *json = &report->json;

	trf_json_begin(json, NULL, '{');
	if (report->is_by_path) {
		trf_json_begin(json, "path", '[');
		for (size_t i = report->frames.count; i--;)
			trf_json_put_string(json, NULL,
					    functions[report->frames.items[i]].name.function);
		trf_json_end(json, ']');
	} else {
		trf_json_put_string(json, "name", functions[number].name.function);
		trf_json_put_string(json, "module", functions[number].name.image);
	}
	put_figures(report, "self", costs_of(report, number)->self);
	put_figures(report, "inclusive", costs_of(report, number)->inclusive);
	trf_json_end(json, '}');
}

static bool write_section(struct report *report, bool is_by_path)
{
	report->is_by_path = is_by_path;
	if (!find_lines(report))
		return false;

	size_t count = report->lines.count;
	size_t shown = report->view.top ? TRF_MIN(count, report->view.top) : count;
	if (report->view.json)
		trf_json_begin(&report->json, is_by_path ? "paths" : "functions", '[');
	else
		trf_out_format(&report->out, "\n%s whose %s cost changed: %zu\n",
			       is_by_path ? "Paths" : "Functions",
			       report->view.inclusive ? "inclusive" : "self", count);
	for (size_t i = 0; i < shown && !report->out.failure; i++) {
		if (!find_frames(report, report->lines.items[i].number))
			return false;
		(report->view.json ? put_line : write_line)(report, report->lines.items[i].number);
	}
	if (report->view.json)
		trf_json_end(&report->json, ']');
	else if (shown < count)
		trf_out_format(&report->out, "%*s(%zu more)\n", 57, "", count - shown);
	return true;
}

static void write_heading(struct report *report)
{
	const struct trf_diff *diff = report->diff;
	struct trf_out *out = &report->out;

	trf_out_string(out, "Metric: ");
	trf_out_name(out, diff->metric.name, "");
	if (!trf_is_count(diff->metric.unit)) {
		trf_out_string(out, " in ");
		trf_out_name(out, diff->metric.unit, "");
	}
	if (diff->scale != 1)
		trf_out_format(out, ", with the costs after scaled by %.6g", diff->scale);
	trf_out_format(out, "\n%14s %14s %14s %10s\n", "before", "after", "change", "relative");
	write_figures(report, diff->paths[TRF_ROOT_PATH].inclusive);
	trf_out_string(out, "total\n");
}

static void put_heading(struct report *report)
{
	struct trf_json_out *json = &report->json;

	*json = (struct trf_json_out){.out = &report->out, .pretty = true};
	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "metric", report->diff->metric.name);
	trf_json_put_string(json, "unit", report->diff->metric.unit);
	trf_json_key(json, "scale");
	trf_out_format(json->out, "%.17g", report->diff->scale);
	put_figures(report, "total", report->diff->paths[TRF_ROOT_PATH].inclusive);
}

enum trf_status trf_write_diff(const struct trf_diff *diff, const struct trf_diff_view *view,
			       FILE *stream, struct trf_error *error)
{
	struct report report = {.diff = diff, .out.stream = stream};

	TRF_REQUIRE(diff && stream, error);
	TRF_TAKE_OPTIONS(&report.view, view, error);
	(report.view.json ? put_heading : write_heading)(&report);

	bool has_memory = (report.view.no_functions || write_section(&report, false)) &&
			  (report.view.no_paths || write_section(&report, true));
	if (has_memory && report.view.json)
		trf_json_end(&report.json, '}');
	free(report.lines.items);
	free(report.frames.items);
	TRF_TRY(trf_out_finish(&report.out, error));
	return has_memory ? TRF_OK : trf_no_memory(error);
}

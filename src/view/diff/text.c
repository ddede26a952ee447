/* What changed between two profiles, as text for people. */
#include "base/options.h"
#include "view/diff/report.h"

static void write_figures(const struct trf_diff *diff, const uint64_t costs[2], struct trf_out *out)
{
	struct trf_diff_figures figures = trf_diff_figures(diff, costs);

	trf_out_format(out, "%14s %14s %14s %10s  ", figures.before.text, figures.after.text,
		       figures.change.text, figures.relative.text);
}

static void write_table(struct trf_diff_report *report, const struct trf_diff_table *table,
			struct trf_out *out)
{
	trf_out_format(out, "\n%s whose %s cost changed: %zu\n",
		       table->is_by_path ? "Paths" : "Functions",
		       report->view.inclusive ? "inclusive" : "self", table->rows.count);
	for (size_t i = 0; i < table->shown && !out->failure; i++) {
		const struct trf_diff_row *row = &table->rows.items[i];

		write_figures(report->diff, trf_diff_compared(report, row->costs), out);
		trf_diff_write_label(report, table, row, ";", out);
		trf_out_char(out, '\n');
	}
	if (table->shown < table->rows.count)
		trf_out_format(out, "%*s(%zu more)\n", 57, "", table->rows.count - table->shown);
}

static void write_text(struct trf_diff_report *report, struct trf_out *out)
{
	const struct trf_diff *diff = report->diff;

	trf_out_string(out, "Metric: ");
	trf_out_name(out, diff->metric.name, "");
	if (!trf_is_count(diff->metric.unit)) {
		trf_out_string(out, " in ");
		trf_out_name(out, diff->metric.unit, "");
	}
	if (diff->scale != 1)
		trf_out_format(out, ", with the costs after scaled by %.6g", diff->scale);
	trf_out_format(out, "\n%14s %14s %14s %10s\n", "before", "after", "change", "relative");
	write_figures(diff, diff->paths[TRF_ROOT_PATH].inclusive, out);
	trf_out_string(out, "total\n");
	for (size_t i = 0; i < TRF_COUNT(report->tables); i++)
		if (report->tables[i].is_wanted)
			write_table(report, &report->tables[i], out);
}

enum trf_status trf_write_diff(const struct trf_diff *diff, const struct trf_diff_view *view,
			       FILE *stream, struct trf_error *error)
{
	struct trf_diff_report report = {.diff = diff};
	struct trf_out out = {.stream = stream};

	TRF_REQUIRE(diff && stream, error);
	TRF_TAKE_OPTIONS(&report.view, view, error);

	bool has_memory = trf_diff_report_fill(&report);
	if (has_memory)
		(report.view.json ? trf_diff_write_json : write_text)(&report, &out);
	trf_diff_report_free(&report);
	TRF_TRY(trf_out_finish(&out, error));
	return has_memory ? TRF_OK : trf_no_memory(error);
}

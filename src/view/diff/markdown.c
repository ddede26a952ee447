/*
 * What changed between two profiles, as a comment for a pull request. Every text from the input is
 * in a code span, where it cannot be markup, a link or a mention.
 */
#include "base/options.h"
#include "view/diff/report.h"

/* GitHub takes 65,536 characters. Two tables and a heading of these sizes leave some to spare. */
enum { TABLE_BYTES = 26000, MOST_QUOTED_BYTES = 500, ROW_FIGURES_BYTES = 256 };

/* A backquote would end a code span, and a backslash would undo the escape of a table's bar. */
#define RESERVED "`\\"

static void write_quoted(struct trf_out *out, const char *text)
{
	char start[MOST_QUOTED_BYTES + 1];

	snprintf(start, sizeof(start), "%s", *text ? text : " ");
	trf_out_char(out, '`');
	trf_out_name(out, start, RESERVED);
	trf_out_string(out, strlen(text) > MOST_QUOTED_BYTES ? "...`" : "`");
}

/* Messages put commands between backquotes, which would be hard to read as escapes. */
static void write_cause(struct trf_out *out, struct trf_error cause)
{
	for (char *at = cause.message; (at = strchr(at, '`'));)
		*at = '\'';
	write_quoted(out, cause.message);
}

static void write_growth(const struct trf_diff *diff, const char *function, double percent,
			 struct trf_out *out)
{
	write_quoted(out, diff->metric.name);
	if (function) {
		trf_out_string(out, " of ");
		write_quoted(out, function);
	}
	if (percent == 0)
		trf_out_string(out, " did not change");
	else
		trf_out_format(out, " %s by %.6g%%", percent > 0 ? "grew" : "fell",
			       percent > 0 ? percent : -percent);
}

static void write_verdict(const struct trf_diff *diff, const struct trf_verdict *verdict,
			  struct trf_out *out)
{
	if (verdict->outcome == TRF_GATE_UNCHECKED) {
		trf_out_string(out, "**Failed:** the limit cannot be checked: ");
		write_cause(out, verdict->cause);
		return;
	}
	trf_out_string(out, verdict->outcome == TRF_GATE_PASSED ? "**Passed:** " : "**Failed:** ");
	write_growth(diff, verdict->function, verdict->percent, out);
	if (verdict->function) {
		struct trf_diff_figures figures = trf_diff_figures(diff, verdict->costs);

		trf_out_format(out, " (%s to %s, with callees)", figures.before.text,
			       figures.after.text);
	}
	trf_out_format(out, "; the limit is %g%%.", verdict->limit_percent);
}

static void write_summary(const struct trf_diff *diff, struct trf_out *out)
{
	struct trf_error cause;

	if (trf_diff_check(diff, NULL, &cause) == TRF_OK) {
		write_growth(diff, NULL,
			     trf_diff_percent(diff, diff->paths[TRF_ROOT_PATH].inclusive), out);
		trf_out_char(out, '.');
	} else {
		trf_out_string(out, "**The sides are not alike:** ");
		write_cause(out, cause);
	}
}

static void write_total(const struct trf_diff *diff, struct trf_out *out)
{
	struct trf_diff_figures total =
		trf_diff_figures(diff, diff->paths[TRF_ROOT_PATH].inclusive);

	trf_out_format(out, "\n\nTotal: %s to %s ", total.before.text, total.after.text);
	write_quoted(out, trf_is_count(diff->metric.unit) ? diff->metric.name : diff->metric.unit);
	trf_out_format(out, " (%s)", total.relative.text);
	if (diff->scale != 1)
		trf_out_format(out, ", with the costs after scaled by %.6g", diff->scale);
	trf_out_string(out, ".\n");
}

/* Takes the row's size from @p room. False, with nothing written, if it does not fit. */
static bool write_row(struct trf_diff_report *report, const struct trf_diff_table *table,
		      const struct trf_diff_row *row, size_t *room, struct trf_out *out)
{
	struct trf_diff_figures figures =
		trf_diff_figures(report->diff, trf_diff_compared(report, row->costs));
	struct trf_out label = {0};

	trf_out_room(&label, 1);
	trf_diff_write_label(report, table, row, RESERVED ";", &label);
	if (label.failure)
		trf_out_give_up(out, label.failure);

	size_t length = label.failure ? 0 : trf_out_size(&label), size = length + ROW_FIGURES_BYTES;
	for (size_t i = 0; i < length; i++)
		size += label.begin[i] == '|';

	bool fits = size <= *room;
	if (fits) {
		*room -= size;
		trf_out_format(out, "| %s | %s | %s | %s | `%s", figures.change.text,
			       figures.relative.text, figures.before.text, figures.after.text,
			       length ? "" : " ");
		for (size_t i = 0; i < length; i++) {
			trf_out_string(out, label.begin[i] == '|' ? "\\" : "");
			trf_out_char(out, label.begin[i]);
		}
		trf_out_string(out, "` |\n");
	}
	trf_out_finish(&label, NULL);
	return fits;
}

static void write_table(struct trf_diff_report *report, const struct trf_diff_table *table,
			struct trf_out *out)
{
	bool is_folded = table->is_by_path && report->tables[0].rows.count;
	size_t room = TABLE_BYTES, written = 0;

	if (is_folded)
		trf_out_string(out, "\n<details><summary>By path</summary>\n");
	trf_out_format(out,
		       "\n| Change | Relative | Before | After | %s, by %s cost |\n"
		       "|--:|--:|--:|--:|:--|\n",
		       table->is_by_path ? "Path" : "Function",
		       report->view.inclusive ? "inclusive" : "self");
	while (written < table->shown &&
	       write_row(report, table, &table->rows.items[written], &room, out))
		written++;
	if (written < table->rows.count)
		trf_out_format(out, "\n%zu more changed.\n", table->rows.count - written);
	if (is_folded)
		trf_out_string(out, "\n</details>\n");
}

enum trf_status trf_write_diff_markdown(const struct trf_diff *diff,
					const struct trf_diff_view *view,
					const struct trf_verdict *verdict, FILE *stream,
					struct trf_error *error)
{
	struct trf_diff_report report = {.diff = diff};
	struct trf_out out = {.stream = stream};

	TRF_REQUIRE(diff && stream, error);
	TRF_TAKE_OPTIONS(&report.view, view, error);
	report.view.json = false;

	bool has_memory = trf_diff_report_fill(&report);
	if (has_memory) {
		if (verdict)
			write_verdict(diff, verdict, &out);
		else
			write_summary(diff, &out);
		write_total(diff, &out);
		for (size_t i = 0; i < TRF_COUNT(report.tables); i++)
			if (report.tables[i].rows.count)
				write_table(&report, &report.tables[i], &out);
	}
	trf_diff_report_free(&report);
	TRF_TRY(trf_out_finish(&out, error));
	return has_memory ? TRF_OK : trf_no_memory(error);
}

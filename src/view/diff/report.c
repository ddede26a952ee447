#include "view/diff/report.h"

#include "binary/symbols/short_name.h"
#include "view/abridge.h"

#include <errno.h>
#include <math.h>

enum { NAME_WIDTH = 72, FRAME_WIDTH = 40, HEAD_FRAMES = 5, TAIL_FRAMES = 2 };

/* A path is shown from its frame `first` on, and then loses its middle. */
struct excerpt {
	size_t first;
	struct trf_abridgement rest;
};

static long double scaled_after(const struct trf_diff *diff, const uint64_t costs[2])
{
	return roundl(diff->scale * (long double)costs[TRF_AFTER]);
}

long double trf_diff_growth(const struct trf_diff *diff, const uint64_t costs[2])
{
	return scaled_after(diff, costs) - (long double)costs[TRF_BEFORE];
}

struct trf_diff_figures trf_diff_figures(const struct trf_diff *diff, const uint64_t costs[2])
{
	const char *unit = diff->metric.unit;
	long double growth = trf_diff_growth(diff, costs);
	struct trf_diff_figures figures = {
		.before = trf_cost_text(unit, costs[TRF_BEFORE], false),
		.after = trf_cost_text(unit, scaled_after(diff, costs), false),
		.change = trf_cost_text(unit, growth, true)};
	char *relative = figures.relative.text;

	if (!costs[TRF_BEFORE] != !costs[TRF_AFTER])
		snprintf(relative, sizeof(figures.relative), "%s",
			 costs[TRF_AFTER] ? "new" : "gone");
	else
		trf_print(relative, sizeof(figures.relative), "%+.2f%%",
			  growth != 0 ? trf_diff_percent(diff, costs) : 0);
	return figures;
}

static int by_rank(const void *left, const void *right)
{
	const struct trf_diff_row *a = left, *b = right;

	if (a->rank != b->rank)
		return TRF_ORDER(b->rank, a->rank);
	return a->size != b->size ? TRF_ORDER(b->size, a->size) : TRF_ORDER(a->number, b->number);
}

static bool add_row(const struct trf_diff_report *report, struct trf_diff_table *table,
		    uint32_t number, const struct trf_change *costs)
{
	const struct trf_diff *diff = report->diff;
	const uint64_t *compared = trf_diff_compared(report, costs);
	struct trf_diff_row row = {
		number, costs, report->view.relative ? fabs(trf_diff_percent(diff, compared)) : 0,
		fabsl(trf_diff_growth(diff, compared))};
	bool has_changed = row.size > 0 ||
			   (report->view.json && (trf_diff_growth(diff, costs->self) != 0 ||
						  trf_diff_growth(diff, costs->inclusive) != 0));

	return !has_changed || TRF_PUSH(&table->rows, row);
}

static bool find_rows(struct trf_diff_report *report, struct trf_diff_table *table)
{
	const struct trf_diff *diff = report->diff;
	size_t count = table->is_by_path ? diff->profile->paths.nodes.count : diff->function_count;
	bool has_memory = !table->is_by_path || report->view.json ||
			  (report->folded = trf_fold_recursions(diff, &count));

	for (uint32_t i = table->is_by_path; has_memory && i < count; i++) {
		if (!table->is_by_path)
			has_memory = add_row(report, table, i, &diff->functions[i].costs);
		else if (report->folded)
			has_memory = add_row(report, table, report->folded[i].deepest,
					     &report->folded[i].costs);
		else
			has_memory = add_row(report, table, i, &diff->paths[i]);
	}
	TRF_SORT(&table->rows, by_rank);
	table->shown =
		report->view.top ? TRF_MIN(table->rows.count, report->view.top) : table->rows.count;
	return has_memory;
}

bool trf_diff_find_frames(struct trf_diff_report *report, uint32_t path)
{
	const struct trf_node *nodes = report->diff->profile->paths.nodes.items;
	size_t depth = 0;

	for (uint32_t at = path; at; at = nodes[at].parent)
		depth++;
	report->frames.count = 0;
	if (!TRF_RESERVE(&report->frames, depth))
		return false;
	for (report->frames.count = depth; path; path = nodes[path].parent)
		report->frames.items[--depth] = (struct trf_diff_frame){nodes[path].function, 1};
	if (report->folded)
		trf_fold_frames(&report->frames);
	return true;
}

static bool count_shared_frames(struct trf_diff_report *report)
{
	const struct trf_diff_table *paths = &report->tables[1];
	trf_diff_frames first = {0};
	bool has_memory = true;

	for (size_t i = 0; has_memory && i < paths->shown; i++) {
		size_t same = 0;

		has_memory = trf_diff_find_frames(report, paths->rows.items[i].number);
		if (!i) {
			first = report->frames;
			report->frames = (trf_diff_frames){0};
			report->shared_frames = first.count;
			continue;
		}
		while (same < report->shared_frames && same < report->frames.count &&
		       first.items[same].function == report->frames.items[same].function)
			same++;
		report->shared_frames = same;
	}
	free(first.items);
	return has_memory;
}

/* As C, Go and Rust name it. */
static bool is_main(const char *name)
{
	const char *scope_end = strchr(name, ':');

	return !strcmp(name, "main") || !strcmp(name, "main.main") ||
	       (scope_end && !strcmp(scope_end, "::main"));
}

/*
 * The frames at which the shown paths part are mostly the program's own, and the last ones say what
 * the work was. Those in between tend to be a library's layers.
 */
static struct excerpt find_excerpt(const struct trf_diff_report *report)
{
	size_t count = report->frames.count, first = count, most = HEAD_FRAMES + TAIL_FRAMES;

	while (first && !is_main(report->diff->functions[report->frames.items[--first].function]
					 .name.function))
		;
	if (count - first > most && report->shared_frames > first)
		first = TRF_MIN(report->shared_frames - 1, count - most);
	return (struct excerpt){first, {count - first, HEAD_FRAMES, TAIL_FRAMES}};
}

static bool find_short_names(struct trf_diff_report *report)
{
	const struct trf_diff *diff = report->diff;
	const struct trf_diff_table *functions = &report->tables[0], *paths = &report->tables[1];
	const char **names = calloc(diff->function_count + 1, sizeof(*names));
	uint32_t *numbers = calloc(diff->function_count + 1, sizeof(*numbers)), count = 0;
	bool has_memory = names && numbers && count_shared_frames(report);

	report->name_numbers = numbers;
	for (size_t i = 0; has_memory && i < functions->shown; i++)
		numbers[functions->rows.items[i].number] = 1;
	for (size_t i = 0; has_memory && i < paths->shown; i++) {
		has_memory = trf_diff_find_frames(report, paths->rows.items[i].number);

		struct excerpt excerpt = find_excerpt(report);
		for (size_t at = excerpt.first; at < report->frames.count; at++)
			if (trf_shows_step(excerpt.rest, at - excerpt.first))
				numbers[report->frames.items[at].function] = 1;
	}
	for (size_t i = 0; has_memory && i < diff->function_count; i++) {
		if (numbers[i]) {
			names[count++] = diff->functions[i].name.function;
			numbers[i] = count;
		}
	}
	if (has_memory)
		report->short_names = trf_short_names(names, count);
	free((void *)names);
	return report->short_names;
}

bool trf_diff_report_fill(struct trf_diff_report *report)
{
	report->tables[0].is_wanted = !report->view.no_functions;
	report->tables[1].is_wanted = !report->view.no_paths;
	report->tables[1].is_by_path = true;
	for (size_t i = 0; i < TRF_COUNT(report->tables); i++)
		if (report->tables[i].is_wanted && !find_rows(report, &report->tables[i]))
			return false;
	return report->view.json || report->view.full_names || find_short_names(report);
}

void trf_diff_report_free(struct trf_diff_report *report)
{
	for (size_t i = 0; i < TRF_COUNT(report->tables); i++)
		free(report->tables[i].rows.items);
	free(report->folded);
	free(report->frames.items);
	free((void *)report->short_names);
	free(report->name_numbers);
}

static const char *name_of(const struct trf_diff_report *report, uint32_t function)
{
	return report->short_names ? report->short_names[report->name_numbers[function] - 1]
				   : report->diff->functions[function].name.function;
}

static void write_name(const struct trf_diff_report *report, uint32_t function, size_t width,
		       const char *reserved, struct trf_out *out)
{
	char *name = strdup(name_of(report, function));

	if (!name) {
		trf_out_give_up(out, ENOMEM);
		return;
	}
	if (report->short_names)
		trf_name_cut(name, width);
	trf_out_name(out, name, reserved);
	free(name);
}

static void write_function(const struct trf_diff_report *report, uint32_t number,
			   const char *reserved, struct trf_out *out)
{
	const struct trf_function_change *function = &report->diff->functions[number];

	write_name(report, number, NAME_WIDTH, reserved, out);
	trf_out_string(out, *function->name.image ? "@" : "");
	trf_out_name(out, function->name.image, reserved);
	if (function->name_before && report->short_names) {
		trf_out_string(out, " (template arguments changed)");
	} else if (function->name_before) {
		trf_out_string(out, " (was ");
		trf_out_name(out, function->name_before, reserved);
		trf_out_char(out, ')');
	}
}

static void write_path(const struct trf_diff_report *report, const char *reserved,
		       struct trf_out *out)
{
	const trf_diff_frames *frames = &report->frames;
	struct excerpt excerpt = report->short_names ? find_excerpt(report) : (struct excerpt){0};

	trf_out_string(out, excerpt.first ? "...;" : "");
	for (size_t i = excerpt.first; i < frames->count; i++) {
		if (!trf_out_before_step(out, ";", excerpt.rest, i - excerpt.first))
			continue;
		write_name(report, frames->items[i].function, FRAME_WIDTH, reserved, out);
		if (frames->items[i].count > 1)
			trf_out_format(out, "{x%u}", frames->items[i].count);
	}
}

void trf_diff_write_label(struct trf_diff_report *report, const struct trf_diff_table *table,
			  const struct trf_diff_row *row, const char *reserved, struct trf_out *out)
{
	if (!table->is_by_path)
		write_function(report, row->number, reserved, out);
	else if (trf_diff_find_frames(report, row->number))
		write_path(report, reserved, out);
	else
		trf_out_give_up(out, ENOMEM);
}

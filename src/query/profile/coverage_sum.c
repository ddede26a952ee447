/*
 * From the copies of each line and function to one record. After optimisation they can disagree,
 * as when a line has a branch in one copy and runs in another, and genhtml refuses that.
 */
#include "query/profile/coverage.h"

#include <string.h>

static int by_path(const struct trf_covered *a, const struct trf_covered *b)
{
	int order = a->path == b->path ? 0 : strcmp(a->path, b->path);

	return order ? order : TRF_ORDER(a->kind, b->kind);
}

static int by_name(const struct trf_covered *a, const struct trf_covered *b)
{
	int order = a->symbol
			    ? memcmp(a->symbol, b->symbol, TRF_MIN(a->name_length, b->name_length))
			    : 0;

	return order ? order : TRF_ORDER(a->name_length, b->name_length);
}

int trf_covered_order(const void *left, const void *right)
{
	const struct trf_covered *a = left, *b = right;
	int order = by_path(a, b);

	if (!order)
		order = a->line != b->line ? TRF_ORDER(a->line, b->line) : by_name(a, b);
	return order ? order : TRF_ORDER(a->place, b->place);
}

/* The copies of a function need not start on one line. */
static int by_identity(const void *left, const void *right)
{
	const struct trf_covered *a = left, *b = right;
	int order = by_path(a, b);

	if (!order && a->kind == TRF_COVERED_FUNCTION)
		return by_name(a, b);
	if (!order)
		order = TRF_ORDER(a->line, b->line);
	return order || a->kind == TRF_COVERED_LINE ? order : TRF_ORDER(a->place, b->place);
}

static void add_copies(trf_coverage *coverage)
{
	struct trf_covered *sum = NULL;

	TRF_SORT(coverage, by_identity);
	TRF_EACH(copy, coverage) {
		if (!sum || copy->kind == TRF_COVERED_BRANCH || by_identity(sum, copy)) {
			sum = copy;
			continue;
		}
		sum->count += copy->count;
		sum->loose_count += copy->loose_count;
		sum->line = TRF_MIN(sum->line, copy->line);
		sum->last_line = TRF_MAX(sum->last_line, copy->last_line);
		sum->has_statement |= copy->has_statement;
		sum->has_code |= copy->has_code;
		sum->has_jump |= copy->has_jump;
		sum->is_inlined |= copy->is_inlined;
		copy->is_dropped = true;
	}
}

static void sweep_out(trf_coverage *coverage)
{
	size_t kept = 0;

	TRF_EACH(item, coverage)
		if (!item->is_dropped)
			coverage->items[kept++] = *item;
	coverage->count = kept;
}

static struct trf_covered_span lines_between(struct trf_covered_span all, uint32_t first,
					     uint32_t last)
{
	size_t begin = TRF_PARTITION(all.count, i, all.items[i].line < first);

	return (struct trf_covered_span){all.items + begin,
					 TRF_COUNT_UP_TO(&all, line, last) - begin};
}

/* Of a line that has only instructions that may have been moved, nothing is known. */
static void settle_line(struct trf_covered *line, struct trf_covered_span branches)
{
	uint64_t most = 0;

	TRF_EACH(branch, &branches)
		most = TRF_MAX(most, branch->count);
	if (!line->has_statement)
		line->count = line->loose_count;
	if (!line->count)
		line->count = most;
	line->is_dropped = !line->has_code || !(line->has_statement || line->has_jump);
	TRF_EACH(branch, &branches)
		branch->is_dropped = line->count && !most;
}

/*
 * @p same start on one line, as a template's instances do. The entry of an inlined copy may have
 * been moved, so its lines have the last word. If none was called and yet a line ran, they share it
 * with another function. Returns whether one ran.
 */
static bool settle_functions(struct trf_covered_span same, struct trf_covered_span lines)
{
	uint64_t first_count = 0, calls = 0;
	bool has_line = false, has_run = false;

	TRF_EACH(line, &lines) {
		first_count = first_count ? first_count : line->count;
		has_line |= !line->is_dropped;
		has_run |= !line->is_dropped && line->count;
	}
	TRF_EACH(function, &same)
		calls += function->count += has_run ? function->loose_count : 0;
	TRF_EACH(function, &same)
		if (function->is_inlined && has_run && !calls)
			calls = function->count = first_count;
	has_line &= has_run == (calls > 0);
	TRF_EACH(function, &same)
		function->is_dropped = !has_line;

	/* The heading is listed, with or without code. */
	if (has_line && lines.items->is_dropped) {
		lines.items->is_dropped = false;
		lines.items->count = calls;
	}
	return has_run;
}

static void settle_file(struct trf_covered_file file)
{
	struct trf_covered_span functions = file.functions, lines = file.lines;

	TRF_EACH(line, &lines)
		settle_line(line, lines_between(file.branches, line->line, line->line));
	for (size_t next = 0; next < functions.count;) {
		uint32_t first = functions.items[next].line, last = first;
		struct trf_covered_span same = lines_between(functions, first, first);

		next += same.count;
		TRF_EACH(function, &same)
			last = TRF_MAX(last, function->last_line);

		/* From a nested function on, the lines that ran need not be this one's. */
		uint32_t own_last = next < functions.count
					    ? TRF_MIN(last, functions.items[next].line - 1)
					    : last;
		bool has_run = settle_functions(same, lines_between(lines, first, own_last));
		TRF_EACH(function, &same)
			function->last_line = has_run ? last : own_last;
	}
}

struct trf_covered_file trf_coverage_next_file(const trf_coverage *coverage, size_t *at)
{
	struct trf_covered_file file = {.first = &coverage->items[*at]};
	struct trf_covered_span *kinds[] = {&file.functions, &file.branches, &file.lines};

	for (unsigned kind = 0; kind < TRF_COUNT(kinds); kind++) {
		kinds[kind]->items = coverage->items + *at;
		for (; *at < coverage->count && coverage->items[*at].kind == kind &&
		       !strcmp(coverage->items[*at].path, file.first->path);
		     ++*at)
			kinds[kind]->count++;
	}
	return file;
}

void trf_coverage_end(trf_coverage *coverage)
{
	add_copies(coverage);
	sweep_out(coverage);
	TRF_SORT(coverage, trf_covered_order);
	for (size_t at = 0; at < coverage->count;)
		settle_file(trf_coverage_next_file(coverage, &at));
	sweep_out(coverage);
}

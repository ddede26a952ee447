/* What changed between two profiles, as the rows that text, Markdown and JSON all list. */
#ifndef TRF_VIEW_DIFF_REPORT_H
#define TRF_VIEW_DIFF_REPORT_H

#include "base/output/out.h"
#include "view/cost_text.h"
#include "view/diff/recursions.h"

struct trf_diff_row {
	uint32_t number; /* Of a function or a path. */
	const struct trf_change *costs;
	long double rank, size;
};

struct trf_diff_table {
	bool is_by_path, is_wanted;
	TRF_VECTOR(struct trf_diff_row) rows; /* All that changed, most first. */
	size_t shown;
};

struct trf_diff_report {
	const struct trf_diff *diff;
	struct trf_diff_view view;
	struct trf_diff_table tables[2]; /* Functions, then paths. */
	struct trf_folded_path *folded;
	trf_diff_frames frames;
	size_t shared_frames; /* How many all the shown paths start with. */

	/* The names for people of the functions that are shown, unless full names are wanted. */
	char **short_names;
	uint32_t *name_numbers; /* By function: 1 + its index in those, or 0. */
};

/* Set its diff and view first. False if memory ran out. Release it either way. */
bool trf_diff_report_fill(struct trf_diff_report *report);
void trf_diff_report_free(struct trf_diff_report *report);

/* Sets report->frames, outermost first. False if memory ran out. */
bool trf_diff_find_frames(struct trf_diff_report *report, uint32_t path);

static inline const uint64_t *trf_diff_compared(const struct trf_diff_report *report,
						const struct trf_change *costs)
{
	return report->view.inclusive ? costs->inclusive : costs->self;
}

long double trf_diff_growth(const struct trf_diff *diff, const uint64_t costs[2]);

struct trf_diff_figures {
	struct trf_cost_text before, after, change, relative;
};

struct trf_diff_figures trf_diff_figures(const struct trf_diff *diff, const uint64_t costs[2]);

/* A row's function or path for people. Characters in @p reserved are escaped. */
void trf_diff_write_label(struct trf_diff_report *report, const struct trf_diff_table *table,
			  const struct trf_diff_row *row, const char *reserved,
			  struct trf_out *out);

void trf_diff_write_json(struct trf_diff_report *report, struct trf_out *out);

#endif

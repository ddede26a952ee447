/* What the views of `top` share. Each finds its rows, and later spells one out in words. */
#ifndef TRF_VIEW_TOP_ROWS_H
#define TRF_VIEW_TOP_ROWS_H

#include "base/output/out.h"
#include "profile/outline.h"
#include "recording/trace.h"

#include <tracefold/top.h>

/* A row of any view but the chains. Each view uses the members that it needs. */
struct trf_top_entry {
	uint32_t function;
	uint64_t cost, total; /* In the tree, the total is the row's key among the folds. */
	/* Its callers, or its text. In the tree: its branch, and whether that is open. */
	size_t first, count;
	const char *label; /* Static. */
	int64_t pid, tid;
};

typedef TRF_VECTOR(struct trf_top_entry) trf_top_entries;

struct trf_top {
	const struct trf_profile *whole;
	const struct trf_profile *profile; /* The whole, or the part. */
	struct trf_profile *part;	   /* Without the hidden frames; NULL if there are none. */
	struct trf_out hidden;		   /* The patterns that the part was made for. */
	struct trf_out hidden_note;	   /* What the heading says of them. */

	struct trf_top_options options; /* Its pointers are good only while it is arranged. */
	const struct trf_top_view_kind *kind;
	bool *outermost; /* NULL until a view needs it. */

	/* The weights, and what they were loaded for. */
	struct trf_weights weights;
	struct trf_filter filter;
	uint32_t zoom, subject;
	uint64_t total, unresolved;

	trf_address_costs addresses; /* For the same metric and threads, if has_addresses. */
	bool has_addresses;
	trf_address_costs call_sites; /* Likewise, of the function `caller`, if has_call_sites. */
	uint32_t caller;
	bool has_call_sites;
	uint64_t code_total; /* What the shares of lines and instructions refer to. */

	size_t row_count;
	struct trf_chains chains;
	trf_top_entries entries, callers;
	struct trf_out heading, titles, texts;

	struct trf_outline outline;
	struct trf_map folds; /* The tree's rows that were opened or closed by hand. */
	uint32_t deepest;

	char **short_names;    /* Of the functions that are shown. NULL for full names. */
	uint32_t *name_places; /* By function: 1 + its place among those, or 0. */

	/* The row that is being spelt out. Words' texts follow each other in `spelling`. */
	struct trf_top_row row;
	TRF_VECTOR(struct trf_top_word) words;
	TRF_VECTOR(uint32_t) frames, functions;
	struct trf_out spelling;
};

struct trf_top_view_kind {
	const char *titles;
	size_t columns;
	enum trf_status (*arrange)(struct trf_top *top, struct trf_error *error);
	bool (*spell)(struct trf_top *top, size_t row); /* False if memory ran out. */
};

extern const struct trf_top_view_kind trf_top_calltree, trf_top_callgraph, trf_top_flat,
	trf_top_threads, trf_top_callers, trf_top_source, trf_top_assembly, trf_top_tree;

static inline double trf_top_percent(const struct trf_top *top, uint64_t cost)
{
	return top->total ? 100 * (double)cost / (double)top->total : 0;
}

/* Ends a word, whose text has been written to top->spelling. */
bool trf_top_end_word(struct trf_top *top, double percent, uint32_t function);

/* Whole words. A name, which is the function's if it is NULL, is padded to @p width characters. */
bool trf_top_put_percent(struct trf_top *top, double percent);
bool trf_top_put_name(struct trf_top *top, const char *name, unsigned width, uint32_t function);

/* Where a row's later lines start. */
enum { TRF_TOP_MARGIN = 6 };

/* The most that a word may take on a line of its own. */
static inline unsigned trf_top_line_room(const struct trf_top *top)
{
	return top->options.width - TRF_MIN(top->options.width, TRF_TOP_MARGIN + 1);
}

/* A function, or the functions of a recursion, as in even|odd@demo{x500}(45.0%). */
struct trf_top_label {
	const uint32_t *functions;
	size_t count, frames;
	const char *image, *figure; /* Either may be NULL. */
	unsigned room; /* If the view has a width, names are cut for all of it to fit. */
};

/* names.c. False means that memory ran out. The names are chosen once the rows are known. */
bool trf_top_choose_names(struct trf_top *top);
const char *trf_top_name(const struct trf_top *top, uint32_t function);
bool trf_top_write_label(struct trf_top *top, const struct trf_top_label *label);
bool trf_top_is_short_for(const char *typed, const char *name, bool *is_it);

/* hidden.c. Sets top->profile by the options' patterns, and drops what was found in another. */
bool trf_top_hide(struct trf_top *top);

#endif

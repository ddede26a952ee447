/* What the views of `top` share. Each finds its rows, and later spells one out in words. */
#ifndef TRF_VIEW_TOP_ROWS_H
#define TRF_VIEW_TOP_ROWS_H

#include "base/output/out.h"
#include "profile/chains.h"
#include "recording/trace.h"

#include <tracefold/top.h>

/* A row of any view but the chains. Each view uses the members that it needs. */
struct trf_top_entry {
	uint32_t function;
	uint64_t cost, total;
	size_t first, count; /* Among the callers, or in the texts. */
	const char *label;   /* Static. */
	int64_t pid, tid;
};

typedef TRF_VECTOR(struct trf_top_entry) trf_top_entries;

struct trf_top {
	const struct trf_profile *profile;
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

	size_t row_count;
	struct trf_chains chains;
	trf_top_entries entries, callers;
	struct trf_out heading, titles, texts;

	/* The row that is being spelt out. Words' texts follow each other in `spelling`. */
	struct trf_filter row_thread;
	TRF_VECTOR(struct trf_top_word) words;
	TRF_VECTOR(uint32_t) frames;
	struct trf_out spelling;
};

struct trf_top_view_kind {
	const char *titles;
	size_t columns;
	enum trf_status (*arrange)(struct trf_top *top, struct trf_error *error);
	bool (*spell)(struct trf_top *top, size_t row); /* False if memory ran out. */
};

extern const struct trf_top_view_kind trf_top_calltree, trf_top_callgraph, trf_top_flat,
	trf_top_threads, trf_top_callers, trf_top_source, trf_top_assembly;

static inline double trf_top_percent(const struct trf_top *top, uint64_t cost)
{
	return top->total ? 100 * (double)cost / (double)top->total : 0;
}

/* Ends a word, whose text has been written to top->spelling. */
bool trf_top_end_word(struct trf_top *top, double percent, uint32_t function);

/* Whole words. A name is padded to @p width characters. */
bool trf_top_put_percent(struct trf_top *top, double percent);
bool trf_top_put_name(struct trf_top *top, const char *name, unsigned width, uint32_t function);

#endif

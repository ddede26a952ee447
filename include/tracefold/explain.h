/* Why one call of a function took longer than its median call, for any input that has calls. */
#ifndef TRACEFOLD_EXPLAIN_H
#define TRACEFOLD_EXPLAIN_H

#include <tracefold/values.h>

#include <stdio.h>

struct trf_explanation;

/** Pairs of figures are those of the two calls, in this order. */
enum { TRF_CHOSEN_CALL, TRF_MEDIAN_CALL };

struct trf_explain_options {
	size_t size;	      /* sizeof this struct, so that fields can be added */
	const char *function; /* With an id of a trace of items, NULL is whichever runs there. */
	bool untimed;	      /* Ticks are ids. */

	/*
	 * Chooses the innermost call that holds this item, or in a log that starts at it, in place
	 * of the slowest. The filter's thread then says only where the item is.
	 */
	bool has_id;
	uint64_t id;

	struct trf_filter filter; /* The calls to choose from. It cannot name a CPU. */
	struct trf_monitor *monitor;
};

/**
 * The trace must outlive the explanation. TRF_ERROR_NO_ITEM if there is no such whole call.
 * On success, release @p *out with trf_explanation_free(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_explain_call(struct trf_trace *trace,
					 const struct trf_explain_options *options,
					 struct trf_explanation **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_explanation_free(struct trf_explanation *explanation);

struct trf_explained_call {
	int64_t pid, tid;
	uint64_t id, end_id; /* The end is 0 if the call returned on another thread. */
	uint64_t start_ticks, ticks;
	const struct trf_values *values; /* NULL if it has none. */
	uint64_t reserved[4];
};

/** A part of the difference. A path's ticks include those of its callees that are not listed. */
struct trf_explained_part {
	const char *const *frames; /* A path, from the function on; or a wait's one name. */
	size_t frame_count;
	uint64_t ticks[2], calls[2];
	uint64_t reserved[4];
};

enum trf_parting_kind {
	TRF_PARTING_NONE,   /* The trace has no items, or the calls differ only in their waits. */
	TRF_PARTING_BRANCH, /* It went where the quicker call never did. */
	TRF_PARTING_LOOP,   /* It went round more often. */
	TRF_PARTING_SAME,   /* The same code took longer. The place is that which ran most. */
};

/** Where the slower of the two calls first goes its own way, at a cost. */
struct trf_parting {
	enum trf_parting_kind kind;
	int64_t tid;
	uint64_t id, address;	  /* The branch's first time. */
	uint64_t counts[2];	  /* How often it went that way. */
	uint64_t ticks;		  /* Of a branch: what was spent that way. */
	struct trf_location from; /* In inlined code, the innermost that is no system header's. */
	struct trf_location to;	  /* Of a branch: the costliest instruction or call that way. */
	bool is_cut;		  /* Only the first few million instructions were compared. */
	uint64_t reserved[4];
};

/** All of it lives as long as the explanation. */
struct trf_explanation_result {
	struct trf_calls_clock clock;
	const char *function;
	uint64_t call_count; /* The whole calls, of which the median is the one at half. */
	struct trf_explained_call calls[2];

	/* Each by falling difference. Waits are system calls, and time while no code was traced. */
	const struct trf_explained_part *paths, *waits;
	size_t path_count, wait_count;
	struct trf_parting parting;
	bool has_gap; /* Part of one of the calls is missing. */
	uint64_t reserved[8];
};

TRF_API const struct trf_explanation_result *
trf_explanation_result(const struct trf_explanation *explanation);

struct trf_explanation_view {
	size_t size;
	bool json;
	bool full_names; /* JSON always has them. */
};

/** Writes to a stream that the caller owns, and flushes it. @p view may be NULL. */
TRF_API enum trf_status trf_write_explanation(const struct trf_explanation *explanation,
					      const struct trf_explanation_view *view, FILE *stream,
					      struct trf_error *error);

#endif

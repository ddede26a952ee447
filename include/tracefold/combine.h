/*
 * Adding and comparing profiles. Functions are matched by name and binary, so different builds and
 * runs combine. Inputs are only read, and results do not refer to them. Options may be NULL.
 * On failure, *out is NULL.
 */
#ifndef TRACEFOLD_COMBINE_H
#define TRACEFOLD_COMBINE_H

#include <tracefold/profile.h>

#include <stdio.h>

struct trf_merge_options {
	size_t size;	    /* sizeof this struct, so that fields can be added */
	bool by_stack;	    /* Threads are dropped. */
	bool ignore_images; /* Functions are matched by name alone. */
};

/**
 * The sum of any number of profiles. Metrics that differ in name or unit stay apart. It fails if a
 * total would pass 2^63 - 1. Release @p *out with trf_profile_free().
 */
TRF_API enum trf_status trf_profile_merge(const struct trf_profile *const *profiles, size_t count,
					  const struct trf_merge_options *options,
					  struct trf_profile **out, struct trf_error *error);

struct trf_merge_source {
	size_t size;
	size_t count;
	unsigned jobs; /* 0 uses all cores. No result depends on it. */
	void *context;

	/* Gives a profile, which the merge frees. Called from several threads at once. */
	enum trf_status (*load)(void *context, size_t index, struct trf_profile **profile,
				struct trf_error *error);
};

/** The same for profiles that are loaded on all cores, only a few being held at a time. */
TRF_API enum trf_status trf_profile_merge_source(const struct trf_merge_source *source,
						 const struct trf_merge_options *options,
						 struct trf_profile **out, struct trf_error *error);

enum { TRF_BEFORE, TRF_AFTER };

/** Each is by TRF_BEFORE and TRF_AFTER, as measured. */
struct trf_change {
	uint64_t self[2];
	uint64_t inclusive[2]; /* For a function, a recursion counts once. */
	uint64_t reserved[2];
};

struct trf_function_change {
	struct trf_frame_name name;
	struct trf_change costs;
	const char *name_before; /* NULL unless its template arguments changed. */
	uint64_t reserved[1];
};

/** It is never changed once made, so any number of threads may read it. */
struct trf_diff {
	struct trf_metric_name metric;

	/* What the costs after are multiplied by, to be compared: 1, or normalised. */
	double scale;

	/* The paths of both sides, with the metrics "before" and "after". */
	struct trf_profile *profile;
	struct trf_change *paths; /* By path; the root's inclusive costs are the totals. */
	struct trf_function_change *functions;
	size_t function_count;
	const char *names[2]; /* Those of the options. */
	uint64_t reserved[6];
};

struct trf_diff_options {
	size_t size;
	const char *metric; /* NULL is the first that both have. */
	bool normalise;	    /* Scale the costs after so that the totals are equal. */
	bool ignore_images;

	/* Or NULL. The instances that it pairs are paired here too, so that the two diffs agree. */
	const struct trf_diff *paired_like;
	bool exact_names; /* No instances are paired, as suits two stretches of one run. */

	/* What the HTML report calls the sides, or NULLs. The texts must outlive the diff. */
	const char *names[2];
};

/**
 * TRF_ERROR_UNAVAILABLE unless both have the metric, in one unit. Release with trf_diff_free().
 *
 * If just one instance of a template's function is gone and just one is new, they are paired: they
 * count as one function, under the new name. To compare ranges, make each profile with a filter.
 */
TRF_API enum trf_status trf_diff_profiles(const struct trf_profile *before,
					  const struct trf_profile *after,
					  const struct trf_diff_options *options,
					  struct trf_diff **out, struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_diff_free(struct trf_diff *diff);

/**
 * The inclusive costs of the functions that @p function names, or the totals for NULL.
 * Either name of a pair of instances stands for both. TRF_ERROR_NO_ITEM if neither side has it.
 */
TRF_API enum trf_status trf_diff_costs(const struct trf_diff *diff, const char *function,
				       uint64_t costs[2], struct trf_error *error);

/**
 * Whether those costs compare like with like, as a gate needs. TRF_ERROR_UNAVAILABLE, with the
 * cause, if a side is empty or partial, if they count different events, or if one lacks the
 * function.
 */
TRF_API enum trf_status trf_diff_check(const struct trf_diff *diff, const char *function,
				       struct trf_error *error);

/** The growth of a pair of costs, scaled. It is infinite for one that is new. */
TRF_API double trf_diff_percent(const struct trf_diff *diff, const uint64_t costs[2]);

enum trf_gate_outcome { TRF_GATE_PASSED, TRF_GATE_FAILED, TRF_GATE_UNCHECKED };

struct trf_verdict {
	enum trf_gate_outcome outcome;
	const char *function; /* The caller's own text, or NULL for the totals. */
	double limit_percent;
	uint64_t costs[2]; /* These and their growth are 0 if it is unchecked. */
	double percent;
	struct trf_error cause; /* Why it is unchecked. */
	uint64_t reserved[4];
};

/**
 * Whether the costs of trf_diff_costs() grew by no more than the limit. What trf_diff_check()
 * refuses is TRF_GATE_UNCHECKED, and no failure of this call.
 */
TRF_API enum trf_status trf_diff_gate(const struct trf_diff *diff, const char *function,
				      double limit_percent, struct trf_verdict *verdict,
				      struct trf_error *error);

struct trf_diff_view {
	size_t size;
	bool json;
	bool no_functions, no_paths;
	bool inclusive;	  /* Text compares these costs, not self costs. JSON has both. */
	bool relative;	  /* Sort by the percentage, not by the size, of the change. */
	uint32_t top;	  /* 0 is all. */
	uint32_t padding; /* Never read, as older programs may leave anything here. */
	bool full_names;  /* Text and Markdown have whole names and paths, as JSON always does. */
};

/** What changed, most first. Writes to a stream that the caller owns, and flushes it. */
TRF_API enum trf_status trf_write_diff(const struct trf_diff *diff,
				       const struct trf_diff_view *view, FILE *stream,
				       struct trf_error *error);

/**
 * The same as Markdown for a pull request's comment, in under 65,536 bytes. It starts with
 * @p verdict, unless that is NULL.
 */
TRF_API enum trf_status trf_write_diff_markdown(const struct trf_diff *diff,
						const struct trf_diff_view *view,
						const struct trf_verdict *verdict, FILE *stream,
						struct trf_error *error);

/** A differential flame graph and a table, as one HTML page. It flushes the caller's stream. */
TRF_API enum trf_status trf_write_diff_html(const struct trf_diff *diff, FILE *stream,
					    struct trf_error *error);

/** What changed, as a call graph for Graphviz. Of the view, only top counts: functions to draw. */
TRF_API enum trf_status trf_write_diff_dot(const struct trf_diff *diff,
					   const struct trf_diff_view *view, FILE *stream,
					   struct trf_error *error);

#endif

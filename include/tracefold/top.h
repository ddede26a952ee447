/*
 * The views of trf_write_top() as rows of words, for a screen. Only the rows that are asked for
 * are formatted. Use a view from one thread at a time.
 */
#ifndef TRACEFOLD_TOP_H
#define TRACEFOLD_TOP_H

#include <tracefold/write.h>

#define TRF_TOP_THRESHOLD_PERCENT 0.5 /* The default. */

struct trf_top;

/** Texts are safe to show: control characters and bad UTF-8 are \xNN. */
struct trf_top_word {
	const char *text;
	double percent;			  /* The share that it shows, or 0. */
	struct trf_top_function function; /* What it names, if anything, unescaped. */
	uint64_t reserved[2];
};

/** A space goes between words. They last until the next call on the view. */
struct trf_top_row {
	const struct trf_top_word *words;
	size_t count;
	size_t columns;		  /* This many words lead the row, and are never wrapped. */
	struct trf_filter thread; /* In the view of threads. */
	uint32_t depth;		  /* In the tree, from 0. */
	bool is_open, is_closed;  /* In the tree. A row with nothing under it is neither. */
	uint64_t reserved[3];
};

/**
 * @p profile must outlive the view, which has no rows until trf_top_arrange(). On success, release
 * @p *out with trf_top_close(). On failure, @p *out is NULL.
 */
TRF_API enum trf_status trf_top_open(const struct trf_profile *profile, struct trf_top **out,
				     struct trf_error *error);

/** Accepts NULL. */
TRF_API void trf_top_close(struct trf_top *top);

/**
 * Choose what to show, which reuses what it can. @p options may be NULL, and is not kept; its trace
 * must be the same on each call. A failure leaves no rows: TRF_ERROR_NO_ITEM for a function that
 * the profile lacks, TRF_ERROR_UNAVAILABLE for a metric or code that is not to be had.
 */
TRF_API enum trf_status trf_top_arrange(struct trf_top *top, const struct trf_top_options *options,
					struct trf_error *error);

/** The line with the metric and its total, and the columns' titles. They last until the above. */
TRF_API const char *trf_top_heading(const struct trf_top *top);
TRF_API const char *trf_top_titles(const struct trf_top *top);

TRF_API size_t trf_top_row_count(const struct trf_top *top);

/** TRF_ERROR_NO_ITEM past the last row. */
TRF_API enum trf_status trf_top_row(struct trf_top *top, size_t index, struct trf_top_row *row);

enum trf_top_fold {
	TRF_TOP_CLOSE,
	TRF_TOP_OPEN, /* The row, and the critical chain under it. */
	TRF_TOP_OPEN_ALL,
};

/**
 * Open or close a row of the tree. The rows up to it keep their indexes, and the view remembers the
 * choice when it is arranged again. TRF_ERROR_ARGUMENT in any other view.
 */
TRF_API enum trf_status trf_top_fold(struct trf_top *top, size_t row, enum trf_top_fold how,
				     struct trf_error *error);

/** Move those choices over from the view of an earlier profile, before @p top is arranged. */
TRF_API void trf_top_take_folds(struct trf_top *top, struct trf_top *from);

/** The names of the profile's metrics, less those that repeat another. NULL past the last. */
TRF_API const char *trf_top_metric(const struct trf_top *top, size_t index);

#endif

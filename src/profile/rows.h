/* A profile's costs a thread at a time, with one row of all metrics for each path. */
#ifndef TRF_PROFILE_ROWS_H
#define TRF_PROFILE_ROWS_H

#include "profile/profile.h"

struct trf_rows {
	const struct trf_profile *profile;
	const struct trf_block **blocks; /* By thread. */
	size_t next_block;

	struct trf_thread_id thread;
	uint32_t *paths; /* Those that cost the thread anything, in rising order. */
	size_t count;
	uint64_t *values;
	uint64_t *is_listed; /* A bit for each path. */
};

/* False if memory ran out. Release @p rows with trf_rows_free() either way. */
bool trf_rows_init(struct trf_rows *rows, const struct trf_profile *profile);
void trf_rows_free(struct trf_rows *rows);

/* Steps to the next thread that has costs. False at the end. */
bool trf_rows_next(struct trf_rows *rows);

/* By metric. */
static inline uint64_t *trf_row(const struct trf_rows *rows, uint32_t path)
{
	return &rows->values[path * rows->profile->metrics.count];
}

/* Adds the rows of the listed paths' callers, and makes @p metric's costs inclusive. */
void trf_rows_add_callers(struct trf_rows *rows, uint32_t metric);

#endif

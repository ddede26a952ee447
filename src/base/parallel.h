/* Numbered tasks, worked on by many threads and joined one at a time in their order. */
#ifndef TRF_BASE_PARALLEL_H
#define TRF_BASE_PARALLEL_H

#include "base/progress.h"

#include <stdbool.h>
#include <stddef.h>

struct trf_tasks {
	size_t count;
	unsigned workers; /* At least 1. The caller's thread is worker 0. */
	unsigned ahead; /* For each worker, how many tasks may be started and not joined. 0 is 4. */
	struct trf_stage progress;
	void *context;

	/* Either returns false to stop everything. */
	bool (*work)(void *context, unsigned worker, size_t task);
	bool (*join)(void *context, size_t task);
};

/* How many workers to use for @p tasks tasks, given a --jobs value where 0 means all cores. */
unsigned trf_worker_count(unsigned jobs, size_t tasks);

/*
 * Work stays only a few tasks ahead of the join, which bounds the memory of waiting results.
 * A callback's false counts as TRF_ERROR_MEMORY.
 */
enum trf_status trf_tasks_run(const struct trf_tasks *tasks);

#endif

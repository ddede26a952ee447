/*
 * Numbered tasks, worked on by many threads and joined one at a time in their order. A caller works
 * on its own tasks. A pool adds helpers while it has cores to spare, and shares them out evenly
 * among the callers, so that a small query does not wait behind a large one.
 */
#ifndef TRF_BASE_PARALLEL_H
#define TRF_BASE_PARALLEL_H

#include "base/monitor.h"

/* Set jobs in a zeroed one. Helpers end when no tasks are left, so an idle pool has no threads. */
struct trf_pool {
	unsigned jobs; /* How many threads may work at once; 0 is one for each core. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct trf_running_tasks *running; /* A list. */
	unsigned helpers, working;
};

/* Waits for its helpers to end. */
void trf_pool_free(struct trf_pool *pool);

/* How many workers are of use for @p tasks tasks. */
unsigned trf_worker_count(const struct trf_pool *pool, size_t tasks);

struct trf_tasks {
	size_t count;
	unsigned workers; /* At least 1. No two threads have one number at a time. */
	unsigned ahead; /* For each worker, how many tasks may be started and not joined. 0 is 4. */
	struct trf_stage progress;
	void *context;

	/* Either returns false to stop everything. */
	bool (*work)(void *context, unsigned worker, size_t task);
	bool (*join)(void *context, size_t task);
};

/*
 * Work stays only a few tasks ahead of the join, which bounds the memory of waiting results.
 * A callback's false counts as TRF_ERROR_MEMORY.
 */
enum trf_status trf_tasks_run(struct trf_pool *pool, const struct trf_tasks *tasks);

#endif

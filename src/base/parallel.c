#include "base/parallel.h"

#include "base/vector.h"

#include <pthread.h>
#include <sched.h>

enum { TASKS_AHEAD_PER_WORKER = 4, MAX_WORKERS = 1024 };

struct pool {
	const struct trf_tasks *tasks;
	pthread_mutex_t lock;
	pthread_cond_t joined_one;
	size_t started, joined;
	unsigned workers;
	bool *finished;
	bool joining, stopped, is_called_off;
};

unsigned trf_worker_count(unsigned jobs, size_t tasks)
{
	cpu_set_t cpus;

	if (!jobs)
		jobs = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
	tasks = TRF_MIN(tasks, MAX_WORKERS);
	return tasks ? TRF_MIN(jobs, tasks) : 1;
}

/* Whoever finishes the oldest task joins, so no thread sits waiting to. */
static void join_finished(struct pool *pool)
{
	const struct trf_tasks *tasks = pool->tasks;

	if (pool->joining)
		return;
	pool->joining = true;
	while (!pool->stopped && pool->joined < tasks->count && pool->finished[pool->joined]) {
		size_t task = pool->joined;

		pthread_mutex_unlock(&pool->lock);
		bool joined = tasks->join(tasks->context, task);
		bool goes_on = trf_stage_report(tasks->progress, task + 1, tasks->count);
		pthread_mutex_lock(&pool->lock);
		pool->stopped |= !joined || !goes_on;
		pool->is_called_off |= !goes_on;
		pool->joined++;
		pthread_cond_broadcast(&pool->joined_one);
	}
	pool->joining = false;
}

static void *serve(void *argument)
{
	struct pool *pool = argument;
	const struct trf_tasks *tasks = pool->tasks;

	size_t ahead = tasks->ahead ? tasks->ahead : TASKS_AHEAD_PER_WORKER;

	pthread_mutex_lock(&pool->lock);
	unsigned worker = pool->workers++;
	while (!pool->stopped && pool->started < tasks->count) {
		if (pool->started >= pool->joined + ahead * tasks->workers) {
			pthread_cond_wait(&pool->joined_one, &pool->lock);
			continue;
		}
		size_t task = pool->started++;

		pthread_mutex_unlock(&pool->lock);
		bool worked = tasks->work(tasks->context, worker, task);
		pthread_mutex_lock(&pool->lock);
		pool->stopped |= !worked;
		pool->finished[task] = true;
		join_finished(pool);
	}
	pthread_cond_broadcast(&pool->joined_one);
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

enum trf_status trf_tasks_run(const struct trf_tasks *tasks)
{
	struct pool pool = {
		.tasks = tasks,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.joined_one = PTHREAD_COND_INITIALIZER,
		.finished = calloc(tasks->count + 1, sizeof(bool)),
	};
	pthread_t threads[MAX_WORKERS];
	unsigned helpers = 0;

	if (!pool.finished)
		return TRF_ERROR_MEMORY;
	/* A thread that cannot be started only costs speed. */
	while (helpers + 1 < tasks->workers &&
	       pthread_create(&threads[helpers], NULL, serve, &pool) == 0)
		helpers++;
	serve(&pool);
	while (helpers)
		pthread_join(threads[--helpers], NULL);
	free(pool.finished);
	return pool.is_called_off ? TRF_ERROR_STOPPED : pool.stopped ? TRF_ERROR_MEMORY : TRF_OK;
}

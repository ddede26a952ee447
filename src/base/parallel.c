#include "base/parallel.h"

#include <sched.h>

enum { TASKS_AHEAD_PER_WORKER = 4, MAX_WORKERS = 1024 };

/* All of it is guarded by the pool's lock. */
struct trf_running_tasks {
	const struct trf_tasks *tasks;
	struct trf_running_tasks *next;
	size_t started, joined;
	unsigned helpers, most_working;
	bool *finished;
	bool is_taken[MAX_WORKERS]; /* By worker. The caller is worker 0. */
	bool joining, stopped, is_called_off;
};

unsigned trf_worker_count(const struct trf_pool *pool, size_t tasks)
{
	unsigned jobs = pool->jobs;
	cpu_set_t cpus;

	if (!jobs)
		jobs = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
	tasks = TRF_MIN(tasks, MAX_WORKERS);
	return tasks ? TRF_MIN(jobs, tasks) : 1;
}

static bool has_task_ready(const struct trf_running_tasks *run)
{
	const struct trf_tasks *tasks = run->tasks;
	size_t ahead = tasks->ahead ? tasks->ahead : TASKS_AHEAD_PER_WORKER;

	return !run->stopped &&
	       run->started < TRF_MIN(tasks->count, run->joined + ahead * tasks->workers);
}

/* Whoever finishes the oldest task joins, so no thread sits waiting to. */
static void join_finished(struct trf_pool *pool, struct trf_running_tasks *run)
{
	const struct trf_tasks *tasks = run->tasks;

	if (run->joining)
		return;
	run->joining = true;
	while (!run->stopped && run->joined < tasks->count && run->finished[run->joined]) {
		size_t task = run->joined;

		pthread_mutex_unlock(&pool->lock);
		bool joined = tasks->join(tasks->context, task);
		bool goes_on = trf_stage_report(tasks->progress, task + 1, tasks->count);
		pthread_mutex_lock(&pool->lock);
		run->stopped |= !joined || !goes_on;
		run->is_called_off |= !goes_on;
		run->joined++;
		pthread_cond_broadcast(&pool->changed);
	}
	run->joining = false;
}

static void do_task(struct trf_pool *pool, struct trf_running_tasks *run, unsigned worker)
{
	size_t task = run->started++;

	pool->working++;
	pthread_mutex_unlock(&pool->lock);
	bool worked = run->tasks->work(run->tasks->context, worker, task);
	pthread_mutex_lock(&pool->lock);
	run->stopped |= !worked;
	run->finished[task] = true;
	join_finished(pool, run);
	pool->working--;
	pthread_cond_broadcast(&pool->changed);
}

static struct trf_running_tasks *least_helped(const struct trf_pool *pool)
{
	struct trf_running_tasks *best = NULL;

	for (struct trf_running_tasks *run = pool->running; run; run = run->next)
		if (pool->working < run->most_working && has_task_ready(run) &&
		    run->helpers + 1 < run->tasks->workers &&
		    (!best || run->helpers < best->helpers))
			best = run;
	return best;
}

static void *help(void *argument)
{
	struct trf_pool *pool = argument;
	/* A helper keeps its number if it can, as that worker's memory is in its core's cache. */
	unsigned worker = 1;

	pthread_mutex_lock(&pool->lock);
	while (pool->running) {
		struct trf_running_tasks *run = least_helped(pool);

		if (!run) {
			pthread_cond_wait(&pool->changed, &pool->lock);
			continue;
		}
		while (worker >= run->tasks->workers || run->is_taken[worker])
			worker = worker + 1 < run->tasks->workers ? worker + 1 : 1;
		run->helpers++;
		run->is_taken[worker] = true;
		do_task(pool, run, worker);
		run->is_taken[worker] = false;
		run->helpers--;
	}
	pool->helpers--;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static void add_helpers(struct trf_pool *pool, unsigned most_working)
{
	unsigned wanted = 0;

	for (const struct trf_running_tasks *run = pool->running; run; run = run->next)
		wanted += run->tasks->workers - 1;
	/* A thread that cannot be started only costs speed. */
	for (pthread_t thread; pool->helpers < TRF_MIN(wanted, most_working - 1) &&
			       pthread_create(&thread, NULL, help, pool) == 0;
	     pool->helpers++)
		pthread_detach(thread);
}

enum trf_status trf_tasks_run(struct trf_pool *pool, const struct trf_tasks *tasks)
{
	struct trf_running_tasks run = {.tasks = tasks,
					.most_working = trf_worker_count(pool, MAX_WORKERS),
					.finished = calloc(tasks->count + 1, sizeof(bool))};
	struct trf_running_tasks **place = &pool->running;

	if (!run.finished)
		return TRF_ERROR_MEMORY;
	pthread_mutex_lock(&pool->lock);
	run.next = pool->running;
	pool->running = &run;
	add_helpers(pool, run.most_working);
	pthread_cond_broadcast(&pool->changed);
	while (run.helpers || has_task_ready(&run)) {
		if (has_task_ready(&run))
			do_task(pool, &run, 0);
		else
			pthread_cond_wait(&pool->changed, &pool->lock);
	}
	while (*place != &run)
		place = &(*place)->next;
	*place = run.next;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	free(run.finished);
	return run.is_called_off ? TRF_ERROR_STOPPED : run.stopped ? TRF_ERROR_MEMORY : TRF_OK;
}

void trf_pool_free(struct trf_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	while (pool->helpers)
		pthread_cond_wait(&pool->changed, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

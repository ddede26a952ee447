#include "profile/walk.h"

#include "base/parallel.h"
#include "trace/range.h"

enum { BATCH = 256 };

struct task {
	struct trf_calls *calls;
	struct trf_error error;
	_Alignas(max_align_t) char state[];
};

struct run {
	const struct trf_walk *walk;
	struct task **tasks; /* By thread; NULL for one that is left out. */
	enum trf_status status;
	struct trf_error *error;
};

static enum trf_status read_thread(const struct trf_walk *walk, struct trf_thread *thread,
				   struct task *task)
{
	struct trf_call_event events[BATCH];

	TRF_TRY(trf_calls_open_range(thread, walk->filter, walk->options, &task->calls,
				     &task->error));
	for (size_t count = 1; count;) {
		TRF_TRY(trf_calls_read(task->calls, events, BATCH, &count, &task->error));
		if (!walk->take(walk->context, task->state, task->calls, events, count))
			return trf_no_memory(&task->error);
	}
	return TRF_OK;
}

static bool work(void *context, unsigned worker, size_t index)
{
	struct run *run = context;
	struct trf_thread *thread = run->walk->trace->threads.items[index];

	(void)worker;
	if (!trf_filter_has_thread(run->walk->filter, thread->pid, thread->tid))
		return true;

	struct task *task = run->tasks[index] = calloc(1, sizeof(*task) + run->walk->state_size);
	if (task)
		task->error.status = read_thread(run->walk, thread, task);
	return task;
}

static void release(struct run *run, size_t index)
{
	struct task *task = run->tasks[index];

	if (!task)
		return;
	run->walk->release(task->state);
	trf_calls_close(task->calls);
	free(task);
	run->tasks[index] = NULL;
}

static bool join(void *context, size_t index)
{
	struct run *run = context;
	const struct trf_walk *walk = run->walk;
	struct task *task = run->tasks[index];

	if (task && task->error.status != TRF_OK)
		run->status = trf_fail(run->error, task->error.status, "%s", task->error.message);
	else if (task)
		run->status = walk->join(walk->context, task->state, task->calls,
					 walk->trace->threads.items[index], run->error);
	release(run, index);
	return run->status == TRF_OK;
}

enum trf_status trf_walk_calls(const struct trf_walk *walk, struct trf_error *error)
{
	size_t count = walk->trace->threads.count;
	struct run run = {walk, calloc(count + 1, sizeof(*run.tasks)), TRF_OK, error};
	struct trf_tasks tasks = {count, trf_worker_count(walk->trace->jobs, count), &run, work,
				  join};

	if (!run.tasks)
		return trf_no_memory(error);
	if (!trf_tasks_run(&tasks) && run.status == TRF_OK)
		run.status = trf_no_memory(error);
	while (count--)
		release(&run, count);
	free(run.tasks);
	return run.status;
}

enum trf_status trf_walk_clock(const struct trf_walk *walk, struct trf_calls_clock *clock,
			       struct trf_error *error)
{
	struct trf_calls_options options = walk->options;
	struct trf_calls *calls;

	/* A log with no threads has no stream to ask, and no durations either. */
	*clock = (struct trf_calls_clock){.is_time = !options.untimed, .ns_per_tick = 1};
	if (!walk->trace->threads.count)
		return TRF_OK;
	options.size = sizeof(options);
	TRF_TRY(trf_calls_open(*walk->trace->threads.items, &options, &calls, error));
	*clock = trf_calls_clock(calls);
	trf_calls_close(calls);
	return TRF_OK;
}

#include "query/calls/calls_pass.h"

#include "base/parallel.h"
#include "query/calls/events.h"
#include "query/calls/ranges.h"
#include "query/range.h"

#include <stddef.h>

enum { BATCH = 256 };

struct task {
	struct trf_calls *calls;
	struct trf_error error;
	_Alignas(max_align_t) char state[];
};

struct run {
	const struct trf_calls_pass *pass;
	struct task **tasks; /* By thread or by range; NULL for one that is left out. */
	enum trf_status status;
	struct trf_error *error;
};

static enum trf_status read_thread(const struct trf_calls_pass *pass, struct trf_range range,
				   struct task *task)
{
	struct trf_call_event events[BATCH];
	struct trf_calls_options options = pass->options;

	options.size = sizeof(options);
	options.filter = *pass->filter;
	options.from_id = range.from_id;
	options.to_id = range.to_id;
	TRF_TRY(trf_calls_open(range.thread, &options, &task->calls, &task->error));
	for (size_t count = 1; count;) {
		TRF_TRY(trf_calls_read(task->calls, events, BATCH, &count, &task->error));
		if (!pass->take(pass->context, task->state, task->calls, events, count))
			return trf_no_memory(&task->error);
	}
	return TRF_OK;
}

static bool work(void *context, unsigned worker, size_t index)
{
	struct run *run = context;
	const struct trf_calls_pass *pass = run->pass;
	struct trf_range range = pass->ranges
					 ? pass->ranges->items[index]
					 : (struct trf_range){pass->trace->threads.items[index],
							      .to_id = UINT64_MAX};

	(void)worker;
	if (range.from_id >= range.to_id ||
	    !trf_filter_has_thread(pass->filter, range.thread->pid, range.thread->tid))
		return true;

	struct task *task = run->tasks[index] = calloc(1, sizeof(*task) + run->pass->state_size);
	if (task)
		task->error.status = read_thread(pass, range, task);
	return task;
}

static void release(struct run *run, size_t index)
{
	struct task *task = run->tasks[index];

	if (!task)
		return;
	if (run->pass->release)
		run->pass->release(task->state);
	trf_calls_close(task->calls);
	free(task);
	run->tasks[index] = NULL;
}

static bool join(void *context, size_t index)
{
	struct run *run = context;
	const struct trf_calls_pass *pass = run->pass;
	struct task *task = run->tasks[index];

	if (task && task->error.status != TRF_OK)
		run->status = trf_fail(run->error, task->error.status, "%s", task->error.message);
	else if (task && pass->join)
		run->status = pass->join(pass->context, task->state, task->calls, run->error);
	release(run, index);
	return run->status == TRF_OK;
}

/* A thread of a log must be read in order, so the threads are the tasks. */
static enum trf_status run_by_thread(const struct trf_calls_pass *pass, struct trf_error *error)
{
	size_t count = pass->ranges ? pass->ranges->count : pass->trace->threads.count;
	struct run run = {pass, calloc(count + 1, sizeof(*run.tasks)), TRF_OK, error};
	struct trf_tasks tasks = {
		.count = count,
		.workers = pass->is_serial ? 1 : trf_worker_count(&pass->trace->pool, count),
		.progress = {trf_monitor_of(pass->trace, pass->options.monitor), "reading calls"},
		.context = &run,
		.work = work,
		.join = join,
	};

	if (!run.tasks)
		return trf_no_memory(error);

	enum trf_status status = trf_tasks_run(&pass->trace->pool, &tasks);
	if (run.status == TRF_OK)
		run.status = trf_explain(error, status);
	while (count--)
		release(&run, count);
	free(run.tasks);
	return run.status;
}

enum trf_status trf_calls_pass_run(const struct trf_calls_pass *pass, struct trf_error *error)
{
	return (trf_trace_has_stream(pass->trace, TRF_STREAM_ITEMS) ? trf_ranges_run
								    : run_by_thread)(pass, error);
}

enum trf_status trf_calls_check(const struct trf_trace *trace, const struct trf_filter *filter,
				struct trf_error *error)
{
	if (filter->has_cpu)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"a call can move between CPUs, and this is of one CPU");
	if (!trace->threads.count || !trf_trace_has_stream(trace, TRF_STREAM_CALLS))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "%s holds no calls in order",
				trace->path);
	return TRF_OK;
}

enum trf_status trf_calls_pass_clock(const struct trf_calls_pass *pass,
				     struct trf_calls_clock *clock, struct trf_error *error)
{
	struct trf_calls_options options = pass->options;
	struct trf_calls *calls;

	/* A log with no threads has no stream to ask, and no durations either. */
	*clock = (struct trf_calls_clock){.is_time = !options.untimed, .ns_per_tick = 1};
	if (!pass->trace->threads.count)
		return TRF_OK;
	if (pass->trace->indexed.value && trf_trace_has_stream(pass->trace, TRF_STREAM_ITEMS)) {
		*clock = trf_replayed_calls_clock(pass->trace, options.untimed);
		return TRF_OK;
	}
	options.size = sizeof(options);
	TRF_TRY(trf_calls_open(*pass->trace->threads.items, &options, &calls, error));
	*clock = trf_calls_clock(calls);
	trf_calls_close(calls);
	return TRF_OK;
}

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

/* With a core to spare, a long thread's next events are read while the view takes the last. */
enum { RELAY_EVENTS = 16384, RELAY_SLOTS = 4, RELAY_TASKS = 64 };

struct relay {
	const struct trf_calls_pass *pass;
	struct task *task;
	pthread_mutex_t reading; /* Tasks may come to it out of order, so it numbers the batches. */
	size_t read, taken;
	bool has_ended;
	enum trf_status status;
	size_t counts[RELAY_SLOTS];
	struct trf_call_event events[RELAY_SLOTS][RELAY_EVENTS];
};

static bool read_batch(void *context, unsigned worker, size_t index)
{
	struct relay *relay = context;

	(void)worker, (void)index;
	pthread_mutex_lock(&relay->reading);

	size_t slot = relay->read++ % RELAY_SLOTS, count = 0;
	if (!relay->has_ended)
		relay->status = trf_calls_read(relay->task->calls, relay->events[slot],
					       RELAY_EVENTS, &count, &relay->task->error);
	relay->counts[slot] = relay->status == TRF_OK ? count : 0;
	relay->has_ended = !relay->counts[slot];
	pthread_mutex_unlock(&relay->reading);
	return true;
}

static bool take_batch(void *context, size_t index)
{
	struct relay *relay = context;
	size_t slot = relay->taken++ % RELAY_SLOTS, count = relay->counts[slot];

	(void)index;
	for (size_t at = 0; at < count; at += BATCH)
		if (!relay->pass->take(relay->pass->context, relay->task->state, relay->task->calls,
				       relay->events[slot] + at, TRF_MIN(BATCH, count - at)))
			return false;
	return true;
}

/* Gives the view all of the thread's events, but not the empty batch that ends them. */
static enum trf_status relay_events(const struct trf_calls_pass *pass, struct task *task)
{
	struct relay *relay = calloc(1, sizeof(*relay));
	struct trf_tasks tasks = {.count = RELAY_TASKS,
				  .workers = 2,
				  .ahead = RELAY_SLOTS / 2,
				  .context = relay,
				  .work = read_batch,
				  .join = take_batch};
	/* The trace's pool already counts this thread as working, and would count it twice. */
	struct trf_pool pair = {.jobs = 2};
	bool has_memory = relay;

	if (relay) {
		relay->pass = pass;
		relay->task = task;
		pthread_mutex_init(&relay->reading, NULL);
	}
	while (has_memory && !relay->has_ended)
		has_memory = trf_tasks_run(&pair, &tasks) == TRF_OK;
	trf_pool_free(&pair);

	enum trf_status status = has_memory ? relay->status : trf_no_memory(&task->error);
	free(relay);
	return status;
}

static bool is_worth_relaying(const struct trf_calls_pass *pass, struct trf_range range)
{
	return !pass->is_serial &&
	       range.to_id - range.from_id > RELAY_SLOTS * (uint64_t)RELAY_EVENTS &&
	       range.thread->calls > RELAY_SLOTS * (uint64_t)RELAY_EVENTS &&
	       trf_worker_count(&pass->trace->pool, SIZE_MAX) > pass->trace->threads.count;
}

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
	if (is_worth_relaying(pass, range))
		TRF_TRY(relay_events(pass, task));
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

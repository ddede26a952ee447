#include "index/pass.h"

#include "base/heap.h"
#include "index/index.h"
#include "index/task.h"
#include "index/together.h"
#include "recording/report.h"

/* Fixed, so that nothing depends on the number of workers. */
enum { TASK_SIZE = 1 << 20 };

/* Each has counters that take half as much memory as the steps do. */
enum { TALLY_WORKERS = 8 };

/* The execution that a thread was last seen in. */
struct whereabouts {
	const struct trf_schedule *schedule;
	const struct trf_execution *execution;
	bool has_run;

	/* The first of its batches since then that their buffers do not hold. */
	struct trf_loss loss;
	uint64_t loss_tsc;

	/* While the join of one batch waits, the thread's later batches queue up behind it. */
	trf_batches backlog;
	size_t first_in_backlog;
};

struct waiter {
	uint64_t tsc;
	uint32_t thread;
};

struct pass {
	struct trf_trace *trace;
	const struct trf_sink *sink;
	bool indexes;
	enum trf_status status; /* Of its tasks. */
	TRF_VECTOR(struct trf_task) tasks;
	struct trf_worker *workers;
	struct whereabouts *threads;
	trf_batches
		waiting; /* A heap: CPUs are read side by side, and a thread moves among them. */
	TRF_VECTOR(struct waiter) waiters; /* A heap of the threads that have a backlog. */
	uint64_t batch_count, cut_buffers, first_cut_offset;
};

static bool is_before(const struct trf_batch *a, const struct trf_batch *b)
{
	return a->tsc != b->tsc ? a->tsc < b->tsc : a->sequence < b->sequence;
}

static bool enqueue(struct pass *pass, struct trf_batch batch)
{
	batch.sequence = pass->batch_count++;
	return TRF_HEAP_PUSH(&pass->waiting, is_before, batch);
}

static bool mark_gap(struct pass *pass, struct trf_thread *thread, enum trf_gap gap, uint64_t value,
		     uint64_t tsc)
{
	struct trf_item item = {.kind = TRF_ITEM_ERROR, .code = gap, .value = value};

	return !pass->indexes || trf_index_add_item(thread, item, tsc);
}

/* Unless the buffer is known to have wrapped, only a thread that ran earlier lacks anything. */
static void note_loss(struct whereabouts *seen, const struct trf_batch *batch)
{
	if (seen->loss.kind || (batch->loss.kind != TRF_LOSS_OVERWRITTEN && !seen->has_run))
		return;
	seen->loss = batch->loss;
	seen->loss_tsc = batch->tsc;
}

static bool mark_loss(struct pass *pass, struct trf_thread *thread)
{
	struct whereabouts *seen = &pass->threads[thread->number];

	seen->loss.kind = TRF_LOSS_NONE;
	return mark_gap(pass, thread, TRF_GAP_LOST_DATA, seen->loss.offset, seen->loss_tsc);
}

static bool deliver(struct pass *pass, struct trf_batch *batch)
{
	const struct trf_execution *execution = batch->execution;
	struct trf_thread *thread = pass->trace->threads.items[execution->thread];
	struct whereabouts *seen = &pass->threads[thread->number];
	bool is_new = execution != seen->execution;
	/* An open bound is a lost record if the thread is seen beyond it. */
	bool lost_out = is_new && seen->execution && seen->execution->end != TRF_BOUND_RECORDED;
	bool lost_in = is_new && (execution->start == TRF_BOUND_LOST ||
				  (execution->start == TRF_BOUND_OPEN && seen->execution));
	bool lost_batches = seen->loss.kind && batch->chunks.count;

	if (batch->loss.kind) {
		note_loss(seen, batch);
		return true;
	}
	if ((lost_batches && !mark_loss(pass, thread)) ||
	    (lost_out &&
	     !mark_gap(pass, thread, TRF_GAP_LOST_SWITCH_OUT, seen->schedule->cpu, batch->tsc)) ||
	    (lost_in &&
	     !mark_gap(pass, thread, TRF_GAP_LOST_SWITCH_IN, batch->schedule->cpu, batch->tsc)))
		return false;
	seen->schedule = batch->schedule;
	seen->execution = execution;
	seen->has_run |= batch->chunks.count > 0;
	return (!pass->indexes || trf_index_add_batch(thread, batch)) &&
	       (!pass->sink->join || pass->sink->join(pass->sink->context, thread, batch,
						      lost_out || lost_in || lost_batches));
}

static bool waits_less(const struct waiter *a, const struct waiter *b)
{
	return a->tsc != b->tsc ? a->tsc < b->tsc : a->thread < b->thread;
}

/* Delivers a thread's backlog, up to a batch whose join waits. */
static bool work_off(struct pass *pass, struct trf_thread *thread)
{
	struct whereabouts *seen = &pass->threads[thread->number];

	for (; seen->first_in_backlog < seen->backlog.count; seen->first_in_backlog++) {
		struct trf_batch *batch = &seen->backlog.items[seen->first_in_backlog];
		bool has_waited = batch->waits_until;

		batch->waits_until = 0;
		if (!(has_waited ? pass->sink->join(pass->sink->context, thread, batch, false)
				 : deliver(pass, batch)))
			return false;
		if (batch->waits_until)
			return TRF_HEAP_PUSH(&pass->waiters, waits_less,
					     (struct waiter){batch->waits_until, thread->number});
		trf_batch_free(batch, pass->sink);
		*batch = (struct trf_batch){0};
	}
	seen->first_in_backlog = seen->backlog.count = 0;
	return true;
}

static bool hand_over(struct pass *pass, struct trf_batch batch)
{
	uint32_t thread = batch.execution->thread;

	if (thread >= TRF_THREAD_FOREIGN || !TRF_PUSH(&pass->threads[thread].backlog, batch)) {
		trf_batch_free(&batch, pass->sink);
		return thread >= TRF_THREAD_FOREIGN;
	}
	return pass->threads[thread].backlog.count > 1 ||
	       work_off(pass, pass->trace->threads.items[thread]);
}

/* No task that is still to come has anything earlier than @p tsc. */
static bool deliver_until(struct pass *pass, uint64_t tsc)
{
	bool delivered = true;

	while (delivered && pass->waiting.count && pass->waiting.items->tsc <= tsc) {
		struct trf_batch batch = *pass->waiting.items;

		TRF_HEAP_SETTLE(&pass->waiting, is_before, false);
		delivered = hand_over(pass, batch);
	}
	while (delivered && pass->waiters.count && pass->waiters.items->tsc <= tsc) {
		uint32_t thread = pass->waiters.items->thread;

		TRF_HEAP_SETTLE(&pass->waiters, waits_less, false);
		delivered = work_off(pass, pass->trace->threads.items[thread]);
	}
	return delivered;
}

static bool work(void *context, unsigned worker, size_t task)
{
	struct pass *pass = context;

	return trf_task_run(&pass->tasks.items[task], &pass->workers[worker]) &&
	       pass->sink->table->graph.failure == TRF_OK;
}

static bool join(void *context, size_t number)
{
	struct pass *pass = context;
	struct trf_trace *trace = pass->trace;
	struct trf_task *task = &pass->tasks.items[number];

	TRF_EACH(batch, &task->batches) {
		if (pass->indexes && batch->tsc &&
		    (!trace->first_tsc || batch->tsc < trace->first_tsc))
			trace->first_tsc = batch->tsc;
		/* A thread's own buffer is in order, whatever its clock says. */
		if (batch->schedule->cpu == TRF_NO_CPU)
			batch->tsc = 0;
		if (!enqueue(pass, *batch))
			return false;
		*batch = (struct trf_batch){0};
	}
	free(task->batches.items);
	task->batches = (trf_batches){0};
	if (pass->indexes)
		trace->unowned_branches += task->unowned_branches;
	if (task->is_cut && !pass->cut_buffers++)
		pass->first_cut_offset = trf_pt_buffer_end(task->buffer);
	return deliver_until(pass, number + 1 < pass->tasks.count ? task[1].tsc : UINT64_MAX);
}

static int by_time(const void *left, const void *right)
{
	const struct trf_task *a = left, *b = right;

	if (a->tsc != b->tsc)
		return TRF_ORDER(a->tsc, b->tsc);
	return a->buffer != b->buffer ? TRF_ORDER(a->buffer, b->buffer)
				      : TRF_ORDER(a->from, b->from);
}

static bool plan_buffer(struct pass *pass, const struct trf_pt_buffer *buffer)
{
	const struct trf_task *last = pass->tasks.count ? TRF_LAST(&pass->tasks) : NULL;
	uint64_t end = trf_pt_buffer_end(buffer), tsc = 0;

	if (last && last->buffer->schedule == buffer->schedule &&
	    buffer->schedule->cpu == TRF_NO_CPU)
		tsc = last->tsc;
	for (uint64_t from = trf_pt_buffer_begin(buffer); from < end; from += TASK_SIZE) {
		struct trf_task task = {buffer, from, .to = TRF_MIN(from + TASK_SIZE, end)};

		if (buffer->schedule->cpu != TRF_NO_CPU || pass->trace->threads.count > 1) {
			struct trf_pt_header header;

			task.from = trf_pt_buffer_find_psb(buffer, task.from, task.to);
			if (task.from == task.to)
				continue;
			trf_pt_header_read(buffer, task.from, &header);
			task.tsc = tsc = TRF_MAX(tsc, header.clock.coarse);
		}
		if (!TRF_PUSH(&pass->tasks, task))
			return false;
	}
	return true;
}

/* A lost record is a gap even if the execution left no packets. */
static bool plan_lost_switches(struct pass *pass, const struct trf_schedule *schedule)
{
	TRF_EACH(execution, &schedule->executions)
		if ((execution->start == TRF_BOUND_LOST || execution->end == TRF_BOUND_LOST) &&
		    execution->start != TRF_BOUND_OPEN &&
		    !enqueue(pass, (struct trf_batch){.schedule = schedule,
						      .execution = execution,
						      .tsc = execution->start_tsc}))
			return false;
	return true;
}

static bool plan_loss(void *context, const struct trf_schedule *schedule,
		      const struct trf_execution *execution, struct trf_loss loss, uint64_t tsc)
{
	return enqueue(context, (struct trf_batch){.schedule = schedule,
						   .execution = execution,
						   .loss = loss,
						   .tsc = tsc});
}

static int by_place(const void *left, const void *right)
{
	const struct trf_task *a = left, *b = right;

	return a->buffer != b->buffer ? TRF_ORDER(a->buffer, b->buffer)
				      : TRF_ORDER(a->from, b->from);
}

/* Each chunk's segment becomes a task, and then neighbours are put together. */
static bool plan_ranges(struct pass *pass)
{
	size_t kept = 0;

	TRF_EACH(range, pass->sink->ranges) {
		const struct trf_index *index = &range->thread->index;

		if (range->from_id >= range->to_id)
			continue;
		for (const struct trf_chunk *chunk = trf_index_find(index, range->from_id),
					    *last = trf_index_find(index, range->to_id - 1);
		     chunk <= last; chunk++) {
			struct trf_pt_segment segment = chunk->segment;

			if (segment.buffer &&
			    !TRF_PUSH(&pass->tasks,
				      (struct trf_task){segment.buffer, segment.offset,
							.to = segment.offset + segment.size}))
				return false;
		}
	}
	TRF_SORT(&pass->tasks, by_place);
	TRF_EACH(task, &pass->tasks) {
		struct trf_task *last = &pass->tasks.items[kept - (kept > 0)];

		if (kept && last->buffer == task->buffer && task->from <= last->to &&
		    (task->to == last->to || task->to - last->from <= TASK_SIZE))
			last->to = task->to;
		else
			pass->tasks.items[kept++] = *task;
	}
	pass->tasks.count = kept;
	return true;
}

static bool plan(struct pass *pass)
{
	if (pass->sink->ranges)
		return plan_ranges(pass);
	TRF_EACH(buffer, &pass->trace->pt->buffers)
		if (!plan_buffer(pass, buffer))
			return false;
	TRF_SORT(&pass->tasks, by_time);
	TRF_EACH(schedule, &pass->trace->schedules)
		if (!plan_lost_switches(pass, *schedule))
			return false;
	return trf_rings_find_losses(pass->trace, plan_loss, pass);
}

static bool finish(struct pass *pass)
{
	if (!deliver_until(pass, UINT64_MAX))
		return false;
	TRF_EACH(thread, &pass->trace->threads) {
		const struct whereabouts *seen = &pass->threads[(*thread)->number];

		if (seen->has_run && seen->loss.kind == TRF_LOSS_OVERWRITTEN &&
		    !mark_loss(pass, *thread))
			return false;
		if (!seen->execution || seen->execution->end != TRF_BOUND_LOST)
			continue;

		bool is_last = seen->execution == TRF_LAST(&seen->schedule->executions);
		if (!mark_gap(pass, *thread, TRF_GAP_LOST_SWITCH_OUT, seen->schedule->cpu,
			      is_last ? UINT64_MAX : seen->execution[1].start_tsc))
			return false;
	}
	if (!pass->indexes)
		return !pass->trace->modules.lacks_memory;
	if (pass->cut_buffers &&
	    !trf_trace_warn(pass->trace,
			    "%s: a buffer of Intel PT ends inside a packet, at its offset %" PRIu64
			    " (%" PRIu64 " such in all); what ran after that is missing",
			    pass->trace->path, pass->first_cut_offset, pass->cut_buffers))
		return false;
	return trf_report_gaps(pass->trace);
}

static bool run(struct pass *pass)
{
	const struct trf_sink *sink = pass->sink;
	struct trf_trace *trace = pass->trace;
	struct trf_tasks tasks = {.progress = {sink->monitor, "decoding"},
				  .context = pass,
				  .work = work,
				  .join = join};

	if (!plan(pass))
		return false;
	tasks.count = pass->tasks.count;
	tasks.workers = trf_worker_count(
		&trace->pool, sink->tally ? TRF_MIN(tasks.count, TALLY_WORKERS) : tasks.count);
	pass->workers = calloc(tasks.workers, sizeof(*pass->workers));
	if (!pass->workers)
		return false;
	for (unsigned i = 0; i < tasks.workers; i++) {
		/* A worker that there is no room for only costs speed. */
		if (sink->tally &&
		    !trf_tally_init(&pass->workers[i].tally, sink->table, sink->tally->choice)) {
			trf_worker_free(&pass->workers[i]);
			tasks.workers = i;
			break;
		}
		pass->workers[i].sink = pass->sink;
		pass->workers[i].number = i;
		pass->workers[i].has_threads = trace->threads.count > 1;
		pass->workers[i].scan_flags =
			trace->pt->scan_flags | (sink->timed ? TRF_SCAN_TIMED : 0);
	}

	pass->status = tasks.workers ? trf_tasks_run(&trace->pool, &tasks) : TRF_ERROR_MEMORY;

	bool finished = pass->status == TRF_OK && finish(pass);
	for (unsigned i = 0; i < tasks.workers; i++) {
		if (finished && sink->tally)
			finished =
				trf_tally_merge(sink->tally, &pass->workers[i].tally, sink->table);
		trf_worker_free(&pass->workers[i]);
	}
	free(pass->workers);
	return finished;
}

static void free_batches(trf_batches *batches, const struct trf_sink *sink)
{
	TRF_EACH(batch, batches)
		trf_batch_free(batch, sink);
	free(batches->items);
}

/*
 * Which runs are watched is fixed when they are made, so a pass that watches needs a new table. It
 * may be the shared one if this pass builds the index, as no other runs meanwhile.
 */
static bool choose_table(struct trf_trace *trace, struct trf_sink *sink, bool indexes,
			 struct trf_step_table *spare)
{
	sink->table = trf_pass_table(trace, sink->grain);
	pthread_mutex_lock(&trace->pt->tables_lock);

	bool has_memory = true, was_new = !sink->table->steps;
	if (was_new)
		has_memory = trf_step_table_init(sink->table, &trace->functions, sink->grain);
	pthread_mutex_unlock(&trace->pt->tables_lock);
	if (sink->watch && !(indexes && was_new)) {
		sink->table = spare;
		has_memory &= trf_step_table_init(spare, &trace->functions, sink->grain);
	}
	return has_memory;
}

static enum trf_status make_pass(struct trf_trace *trace, const struct trf_sink *sink, bool indexes,
				 struct trf_error *error)
{
	struct trf_step_table *table = sink->table;
	struct pass pass = {
		.trace = trace,
		.sink = sink,
		.indexes = indexes,
		.threads = calloc(trace->threads.count + 1, sizeof(*pass.threads)),
	};

	if (sink->watch)
		table->graph.watch = sink->watch;

	bool finished = pass.threads && run(&pass);
	if (sink->watch)
		table->graph.watch = NULL;
	TRF_EACH(task, &pass.tasks)
		free_batches(&task->batches, sink);
	free_batches(&pass.waiting, sink);
	for (size_t i = 0; pass.threads && i < trace->threads.count; i++)
		free_batches(&pass.threads[i].backlog, sink);
	free(pass.waiters.items);
	free(pass.tasks.items);
	free(pass.threads);
	if (table->graph.failure == TRF_ERROR_INPUT)
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s: the trace runs more than %u distinct stretches of code, which is the limit",
			trace->path, table->graph.capacity);
	TRF_TRY(trf_explain(error, pass.status));
	return finished ? TRF_OK : trf_no_memory(error);
}

static void discard_index(void *trace)
{
	trf_index_discard(trace);
}

enum trf_status trf_pass_run(struct trf_trace *trace, const struct trf_sink *sink,
			     struct trf_error *error)
{
	TRF_TRY(trf_once_begin(&trace->indexed, sink->monitor, error));

	bool indexes = !trace->indexed.value;
	if (!indexes && !sink->join && !sink->tally)
		return TRF_OK;

	struct trf_step_table spare = {0};
	struct trf_sink_pair pair;
	struct trf_sink own = sink->rider ? trf_sink_with_rider(sink, &pair) : *sink;
	enum trf_status status = choose_table(trace, &own, indexes, &spare)
					 ? make_pass(trace, &own, indexes, error)
					 : trf_no_memory(error);
	trf_step_table_free(&spare);
	if (!indexes)
		return status;
	trace->pt->indexed_with = trf_pass_table(trace, sink->grain);
	if (status != TRF_OK)
		trf_index_discard(trace);
	trf_once_end(&trace->indexed, status == TRF_OK ? trace : NULL, discard_index);
	return status;
}

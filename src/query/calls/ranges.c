#include "query/calls/ranges.h"

#include "base/parallel.h"
#include "index/index.h"
#include "query/calls/strands.h"
#include "query/range.h"

#include <string.h>

/* Fixed, so that nothing depends on the number of workers. Enough to fill the lanes. */
enum { RANGE_TRANSFERS = 1 << 18, RANGE_BYTES = 1 << 20 };

/* A range of fewer chunks is cut so many times finer, or one core would have all of it. */
enum { FEW_CHUNKS = 1024, FINER = 4 };

/* Events are large, and until there is a sieve the one core that takes them sets the pace. */
enum { RANGES_AHEAD = 2, UNSIFTED_WORKERS = 4, RISING_SIEVE_WORKERS = 12 };

struct worker {
	struct trf_calls *calls;
	void *state;
};

struct run {
	const struct trf_calls_pass *pass;
	const struct trf_history *history;
	trf_ranges ranges;
	struct worker *workers, taker;
	trf_call_events *buffers;
	size_t buffer_count;
	uint64_t hz;
	struct trf_strand_sorter
		sorter; /* Unless it has a pass, threads go straight to the view. */
	enum trf_status status;
	struct trf_error *error;
};

bool trf_range_cut(trf_ranges *parts, struct trf_range range, const struct trf_history *whole)
{
	const struct trf_thread_history *history = &whole->threads[range.thread->number];
	const struct trf_index *index = &range.thread->index;
	const struct trf_chunk *chunks = index->chunks.items;
	size_t last = trf_index_find(index, range.to_id - 1) - chunks, transfers = 0, bytes = 0;
	size_t first = trf_index_find(index, range.from_id) - chunks;
	size_t weight = last - first < FEW_CHUNKS ? FINER : 1;
	struct trf_recent_spans recent = {0};
	struct trf_pt_span span;

	for (size_t at = first; at < last; at++) {
		const struct trf_chunk_start *start = &history->chunks.items[at];

		transfers += weight * (start->end_transfer - start->first_transfer);
		if (trf_recent_spans_add(&recent, whole, &chunks[at], &span))
			bytes += weight * trf_span_size(span);
		if (!start->outcome_count || (transfers < RANGE_TRANSFERS && bytes < RANGE_BYTES) ||
		    trf_is_same_segment(chunks[at].segment, chunks[at + 1].segment))
			continue;

		struct trf_range part = range;
		part.to_id = range.from_id = chunks[at + 1].first_id;
		part.goes_on = range.resumes = true;
		transfers = bytes = 0;
		if (!TRF_PUSH(parts, part))
			return false;
	}
	return TRF_PUSH(parts, range);
}

static enum trf_status plan(struct run *run)
{
	const struct trf_history *history = run->history;
	const struct trf_calls_pass *pass = run->pass;
	trf_ranges chosen = {0};
	enum trf_status status =
		pass->ranges ? TRF_OK
			     : trf_ranges_of(pass->trace, pass->filter, pass->options.monitor,
					     &chosen, run->error);

	if (history->has_strands && !pass->ignores_strands)
		run->sorter = (struct trf_strand_sorter){pass, .history = history};
	TRF_EACH(range, &chosen)
		range->to_id += pass->covers_time && pass->filter->to.kind == TRF_POINT_TIME &&
				range->to_id < range->thread->index.items;
	TRF_EACH(range, pass->ranges ? pass->ranges : &chosen)
		if (status == TRF_OK &&
		    !(range->from_id < range->to_id ? trf_range_cut(&run->ranges, *range, history)
						    : TRF_PUSH(&run->ranges, *range)))
			status = trf_no_memory(run->error);
	free(chosen.items);
	return status;
}

/* Without a history, the worker only takes calls that are sifted early. */
static enum trf_status hire(const struct run *run, struct worker *worker)
{
	const struct trf_calls_pass *pass = run->pass;

	worker->calls = trf_replayed_calls_create(*pass->trace->threads.items, &pass->options);
	worker->state = calloc(1, pass->state_size + 1);
	if (!worker->calls || !worker->state)
		return trf_no_memory(run->error);
	if (run->history)
		trf_replayed_calls_use(worker->calls, run->history, pass->options.untimed);
	return TRF_OK;
}

static void dismiss(const struct trf_calls_pass *pass, struct worker *worker)
{
	if (worker->state && pass->release)
		pass->release(worker->state);
	free(worker->state);
	trf_calls_close(worker->calls);
}

static bool work(void *context, unsigned number, size_t task)
{
	struct run *run = context;
	struct worker *worker = &run->workers[number];

	return trf_replayed_calls_fill(worker->calls, run->ranges.items[task], run->pass,
				       worker->state, &run->buffers[task % run->buffer_count]);
}

static enum trf_status join_state(const struct run *run, struct worker *worker)
{
	const struct trf_calls_pass *pass = run->pass;

	return pass->join ? pass->join(pass->context, worker->state, worker->calls, run->error)
			  : TRF_OK;
}

static enum trf_status give_to_view(void *context, const struct trf_call_event *events,
				    size_t count)
{
	struct run *run = context;
	const struct trf_calls_pass *pass = run->pass;

	if (!pass->take(pass->context, run->taker.state, run->taker.calls, events, count))
		return trf_no_memory(run->error);
	if (count)
		return TRF_OK;

	enum trf_status status = join_state(run, &run->taker);
	if (pass->release)
		pass->release(run->taker.state);
	memset(run->taker.state, 0, pass->state_size);
	return status;
}

static bool take(struct run *run, const struct trf_call_event *events, size_t count)
{
	run->status = run->sorter.pass ? trf_strands_add(&run->sorter, run->taker.calls->thread,
							 events, count, run->error)
				       : give_to_view(run, events, count);
	return run->status == TRF_OK;
}

/* Each range states the frequency anew, which is mostly no news. */
static bool take_all(struct run *run, const trf_call_events *buffer)
{
	const size_t BATCH = 1024;

	for (size_t from = 0, to; from < buffer->count; from = to) {
		const struct trf_call_event *events = buffer->items;

		if (events[from].kind == TRF_CALL_FREQUENCY) {
			bool is_news = events[from].value != run->hz;

			run->hz = events[from].value;
			to = from + 1;
			if (!is_news)
				continue;
		} else {
			for (to = from + 1; to < TRF_MIN(from + BATCH, buffer->count) &&
					    events[to].kind != TRF_CALL_FREQUENCY;)
				to++;
		}
		if (!take(run, events + from, to - from))
			return false;
	}
	return true;
}

static bool join(void *context, size_t task)
{
	struct run *run = context;
	const struct trf_range *range = &run->ranges.items[task];

	run->taker.calls->thread = range->thread;
	run->taker.calls->track = range->thread->number;
	if (!take_all(run, &run->buffers[task % run->buffer_count]))
		return false;
	if (range->goes_on)
		return true;
	run->hz = 0;
	return take(run, &(struct trf_call_event){0}, 0);
}

static enum trf_status run_tasks(struct run *run, const struct trf_tasks *tasks)
{
	if (!run->workers || !run->buffers)
		return trf_no_memory(run->error);
	for (unsigned i = 0; i < tasks->workers; i++)
		TRF_TRY(hire(run, &run->workers[i]));

	enum trf_status status = trf_tasks_run(&run->pass->trace->pool, tasks);
	TRF_TRY(run->status);
	TRF_TRY(trf_explain(run->error, status));
	if (run->sorter.pass)
		TRF_TRY(trf_strands_deliver(&run->sorter, run->taker.calls, give_to_view, run,
					    run->error));
	for (unsigned i = 0; run->pass->sift && i < tasks->workers; i++)
		TRF_TRY(join_state(run, &run->workers[i]));
	return TRF_OK;
}

static size_t most_workers(const struct trf_sieve *sieve)
{
	if (!sieve)
		return UNSIFTED_WORKERS;
	return sieve->below_ticks || sieve->from_depth ? SIZE_MAX : RISING_SIEVE_WORKERS;
}

static enum trf_status run_ranges(struct run *run)
{
	const struct trf_calls_pass *pass = run->pass;
	size_t count = run->ranges.count;
	struct trf_tasks tasks = {
		.count = count,
		.workers = trf_worker_count(&pass->trace->pool,
					    TRF_MIN(count, most_workers(pass->sieve))),
		.ahead = RANGES_AHEAD,
		.progress = {trf_monitor_of(pass->trace, pass->options.monitor), "following calls"},
		.context = run,
		.work = work,
		.join = join,
	};

	run->workers = calloc(tasks.workers, sizeof(*run->workers));
	run->buffer_count = tasks.workers > 1 ? tasks.workers * RANGES_AHEAD : 1;
	run->buffers = calloc(run->buffer_count, sizeof(*run->buffers));

	enum trf_status status = run_tasks(run, &tasks);
	for (unsigned i = 0; run->workers && i < tasks.workers; i++)
		dismiss(pass, &run->workers[i]);
	for (size_t i = 0; run->buffers && i < run->buffer_count; i++)
		free(run->buffers[i].items);
	free(run->workers);
	free(run->buffers);
	return status;
}

static enum trf_status replay(struct run *run)
{
	enum trf_status status = hire(run, &run->taker);

	if (status == TRF_OK)
		status = plan(run);
	if (status == TRF_OK)
		status = run_ranges(run);
	dismiss(run->pass, &run->taker);
	trf_strands_free(&run->sorter);
	free(run->ranges.items);
	return status;
}

struct early_run {
	struct run *run;
	struct trf_residue residue;
	struct trf_history *history;
	struct worker *workers;
};

static bool take_early(void *context, unsigned number, const struct trf_thread *thread,
		       const struct trf_whole_call *whole, size_t count)
{
	const struct early_run *early = context;
	const struct trf_calls_pass *pass = early->run->pass;
	struct worker *worker = &early->workers[number];

	worker->calls->thread = thread;
	return pass->sift(pass->context, worker->state, worker->calls, whole, count);
}

/* If the residue is spoilt, nothing has been joined. */
static enum trf_status sift_early(struct early_run *early, unsigned worker_count)
{
	struct run *run = early->run;

	if (!early->workers)
		return trf_no_memory(run->error);
	for (unsigned i = 0; i < worker_count; i++)
		TRF_TRY(hire(run, &early->workers[i]));
	TRF_TRY(trf_history_of_residue(&early->residue, run->pass->options.monitor, &early->history,
				       run->error));
	if (!(run->history = early->history))
		return TRF_OK;
	TRF_TRY(replay(run));
	for (unsigned i = 0; i < worker_count; i++) {
		trf_replayed_calls_use(early->workers[i].calls, run->history,
				       run->pass->options.untimed);
		TRF_TRY(join_state(run, &early->workers[i]));
	}
	return TRF_OK;
}

static enum trf_status try_one_pass(struct run *run, bool *is_done)
{
	const struct trf_calls_pass *pass = run->pass;
	unsigned count = trf_worker_count(&pass->trace->pool, SIZE_MAX);
	struct early_run early = {run,
				  {pass->trace, !pass->options.untimed, pass->needs_callers,
				   take_early, .context = &early},
				  .workers = calloc(count, sizeof(*early.workers))};
	enum trf_status status = sift_early(&early, count);

	*is_done = status != TRF_OK || early.history;
	for (unsigned i = 0; early.workers && i < count; i++)
		dismiss(pass, &early.workers[i]);
	free(early.workers);
	trf_history_free(early.history);
	trf_residue_free(&early.residue);
	return status;
}

enum trf_status trf_ranges_run(const struct trf_calls_pass *pass, struct trf_error *error)
{
	struct run run = {.pass = pass, .error = error};
	bool is_done = !pass->trace->threads.count;

	if (!is_done && pass->sifts_early && pass->sieve && !pass->options.inlines &&
	    !pass->ranges && !trf_filter_is_set(pass->filter) &&
	    !pass->trace->histories[TRF_BY_FUNCTION].value)
		TRF_TRY(try_one_pass(&run, &is_done));
	if (is_done)
		return TRF_OK;
	TRF_TRY(trf_history_get(pass->trace, pass->options.inlines, pass->options.monitor,
				&run.history, error));
	return replay(&run);
}

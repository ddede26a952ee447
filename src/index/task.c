#include "index/task.h"

static bool end_batch(struct trf_task *task, struct trf_worker *worker)
{
	const struct trf_sink *sink = worker->sink;

	return !sink->end_batch || !task->batches.count ||
	       sink->end_batch(sink->context, worker->sink_memory, TRF_LAST(&task->batches));
}

static struct trf_batch *batch_for(struct trf_task *task, struct trf_worker *worker,
				   const struct trf_execution *execution,
				   const struct trf_walked_chunk *walked)
{
	struct trf_batch batch = {
		.schedule = task->buffer->schedule,
		.execution = execution,
		.execs = trf_layout_execs(walked->layout),
		.tsc = walked->tsc,
	};

	if (task->batches.count) {
		struct trf_batch *last = TRF_LAST(&task->batches);

		if (last->execution == execution && last->execs == batch.execs)
			return last;
		if (!end_batch(task, worker))
			return NULL;
	}
	return TRF_PUSH(&task->batches, batch) ? TRF_LAST(&task->batches) : NULL;
}

static bool digest(struct trf_worker *worker, struct trf_batch *batch, const struct trf_walk *walk,
		   size_t from, size_t to)
{
	const struct trf_hints *hints = &walk->hints;

	for (size_t i = TRF_PARTITION(hints->all.count, at, hints->all.items[at].transfer < from);
	     i < hints->all.count && hints->all.items[i].transfer < to; i++)
		if (!trf_hints_copy(&batch->hints, hints, &hints->all.items[i]))
			return false;
	batch->instructions = worker->instructions.items ? worker->instructions.items + from : NULL;
	return worker->sink->digest(worker->sink->context, &worker->sink_memory, batch,
				    walk->transfers.items + from, to - from);
}

/* From the context mark @p first up to @p end, which is the next one or the end of the marks. */
static bool take_chunk(struct trf_task *task, struct trf_worker *worker,
		       const struct trf_walk *walk, const struct trf_mark *first,
		       const struct trf_mark *end)
{
	const struct trf_execution *execution =
		&task->buffer->schedule->executions.items[first->value];
	bool is_last = end == walk->marks.items + walk->marks.count;
	uint64_t until;
	struct trf_walked_chunk walked = {
		.segment = trf_convoy_segment(&worker->convoy),
		.layout = trf_space_layout(execution->space, first->detail, &until),
		.tsc = first->detail,
		.first_item = first->item,
		.items = (is_last ? walk->items : end->item) - first->item,
		.mark_count = end - first - 1,
		.first_transfer = first->transfers,
		.ran_watched = walk->ran_watched,
	};
	struct trf_batch *batch = batch_for(task, worker, execution, &walked);

	if (!batch || execution->thread >= TRF_THREAD_FOREIGN)
		return batch;
	if (!TRF_PUSH(&batch->chunks, walked) ||
	    !TRF_RESERVE(&batch->marks, batch->marks.count + walked.mark_count))
		return false;
	for (const struct trf_mark *mark = first + 1; mark < end; mark++) {
		batch->marks.items[batch->marks.count++] = *mark;
		if (!mark->value_bytes)
			continue;
		TRF_LAST(&batch->marks)->detail = batch->values.count;
		if (!trf_bytes_append(&batch->values, walk->values.items + mark->detail,
				      mark->value_bytes))
			return false;
	}
	return !worker->sink->digest || digest(worker, batch, walk, first->transfers,
					       is_last ? walk->transfers.count : end->transfers);
}

static bool is_switch(const struct trf_owner *owners, const struct trf_transfer *transfer)
{
	enum trf_move move = trf_how_move(transfer->how);

	return owners[transfer[-1].target].role == TRF_ROLE_SWITCHES &&
	       (move == TRF_MOVE_INDIRECT_JUMP || move == TRF_MOVE_RETURN ||
		move == TRF_MOVE_COMPRESSED_RETURN);
}

/* Notes the clock readings on either side of each switch, by which the join orders threads. */
static bool time_switches(struct trf_walk *walk, const struct trf_owner *owners)
{
	for (size_t i = 1; i < walk->transfers.count && walk->readings.count; i++) {
		if (!is_switch(owners, &walk->transfers.items[i]))
			continue;

		size_t before = TRF_COUNT_UP_TO(&walk->readings, transfers, i);
		struct trf_hint hint = {
			.kind = TRF_HINT_TIME,
			.earliest_tsc = walk->readings.items[before - (before > 0)].tsc,
			.tsc = walk->readings.items[before - (before == walk->readings.count)].tsc,
		};
		if (!TRF_PUSH(&walk->hints.all, hint))
			return false;
		trf_walk_bind_hint(walk, i);
	}
	return true;
}

static bool may_switch_threads(const struct trf_worker *worker)
{
	return worker->has_threads && worker->sink->digest &&
	       worker->sink->table->graph.has_switches;
}

static bool take_walk(struct trf_task *task, struct trf_worker *worker, struct trf_walk *walk)
{
	const struct trf_mark *end = walk->marks.items + walk->marks.count;
	const struct trf_sink *sink = worker->sink;

	worker->saw_hints = walk->is_from_recorder;
	task->lacks_hints |= !walk->is_from_recorder;
	trf_walk_settle_readings(walk);
	if (task->times_switches && may_switch_threads(worker) && !walk->is_from_recorder &&
	    !time_switches(walk, worker->sink->table->graph.owners))
		return false;
	if (sink->reduce &&
	    !sink->reduce(sink->context, worker->number, trf_convoy_segment(&worker->convoy), walk))
		return false;
	if (sink->keeps_instructions && !TRF_RESERVE(&worker->instructions, walk->transfers.count))
		return false;
	if (sink->timed && !sink->reduce)
		trf_walk_time_transfers(walk, worker->instructions.items);
	task->is_cut |= walk->is_cut;
	task->unowned_branches += walk->unowned_branches;
	for (const struct trf_mark *first = walk->marks.items, *next; first < end; first = next) {
		for (next = first + 1; next < end && next->kind != TRF_MARK_CONTEXT;)
			next++;
		if (!take_chunk(task, worker, walk, first, next))
			return false;
	}
	return true;
}

/* Where the task's next segment starts. */
struct place {
	const struct trf_task *task;
	uint64_t psb;
};

static bool next_segment(void *context, struct trf_pt_span *span)
{
	struct place *place = context;
	const struct trf_pt_buffer *buffer = place->task->buffer;
	uint64_t start = place->psb;

	if (start >= place->task->to)
		return false;
	place->psb =
		trf_pt_buffer_find_psb(buffer, start + TRF_PT_PSB_SIZE, trf_pt_buffer_end(buffer));
	*span = (struct trf_pt_span){.segment = {buffer, start, place->psb - start}};
	return true;
}

static bool walk_segments(struct trf_task *task, struct trf_worker *worker)
{
	struct place place = {task, trf_pt_buffer_find_psb(task->buffer, task->from, task->to)};

	trf_convoy_begin(&worker->convoy,
			 (struct trf_route){
				 .table = worker->sink->table,
				 .tally = worker->sink->tally ? &worker->tally : NULL,
				 .scan_flags = worker->scan_flags |
					       (task->times_switches ? TRF_SCAN_TIMED : 0),
				 .points = worker->sink->points,
				 .next_span = next_segment,
				 .context = &place,
			 });
	for (struct trf_walk *walk; (walk = trf_convoy_next(&worker->convoy));)
		if (!take_walk(task, worker, walk))
			return false;
	return !worker->convoy.failed && end_batch(task, worker);
}

/*
 * Few programs switch stacks, so the clock is followed only once such code has been met. The
 * recorder's hints have times of their own. A walk that is reduced or tallied cannot be made a
 * second time.
 */
bool trf_task_run(struct trf_task *task, struct trf_worker *worker)
{
	task->times_switches = worker->sink->reduce || (worker->sink->tally && worker->sink->digest)
				       ? worker->has_threads
				       : may_switch_threads(worker) && !worker->saw_hints;
	if (!walk_segments(task, worker))
		return false;
	if (task->times_switches || !task->lacks_hints || !may_switch_threads(worker))
		return true;
	TRF_EACH(batch, &task->batches)
		trf_batch_free(batch, worker->sink);
	task->batches.count = task->unowned_branches = 0;
	task->times_switches = true;
	return walk_segments(task, worker);
}

void trf_worker_free(struct trf_worker *worker)
{
	trf_convoy_free(&worker->convoy);
	trf_tally_free(&worker->tally);
	free(worker->instructions.items);
	if (worker->sink_memory)
		worker->sink->free_worker(worker->sink_memory);
}

void trf_batch_free(struct trf_batch *batch, const struct trf_sink *sink)
{
	if (batch->digest)
		sink->free_digest(batch->digest);
	free(batch->chunks.items);
	free(batch->marks.items);
	free(batch->values.items);
	trf_hints_free(&batch->hints);
}

#include "stack/replay/history.h"

#include "index/pass.h"

struct chunk_end {
	size_t pieces, transfers;
};

struct batch_digest {
	struct trf_digest pieces;
	TRF_VECTOR(struct chunk_end) chunks;

	/* How far the join has come. */
	struct trf_digest_place at;
	size_t walked;
	struct trf_chunk_start start;
};

static bool digest(void *context, void **worker, struct trf_batch *batch,
		   const struct trf_transfer *transfers, size_t count)
{
	const struct trf_history *history = context;

	if (!*worker)
		*worker = trf_digester_create(history->table->graph.owners, TRF_COSTS_NONE);
	if (!batch->digest)
		batch->digest = calloc(1, sizeof(struct batch_digest));

	struct batch_digest *own = batch->digest;
	return *worker && own && trf_digest_add(*worker, &own->pieces, transfers, count) &&
	       trf_digest_end(*worker, &own->pieces) &&
	       TRF_PUSH(&own->chunks, (struct chunk_end){own->pieces.pieces.count, count});
}

static void free_digest(void *memory)
{
	struct batch_digest *own = memory;

	trf_digest_free(&own->pieces);
	free(own->chunks.items);
	free(own);
}

/* Chunks that no segment holds leave the stack as it is. */
static bool pass_lone_items(struct trf_thread_history *own, const struct trf_index *index,
			    const struct trf_stacks *stacks)
{
	while (own->chunks.count < index->chunks.count &&
	       !index->chunks.items[own->chunks.count].segment.buffer)
		if (!TRF_PUSH(&own->chunks, (struct trf_chunk_start){.frame = stacks->top,
								     .stint = stacks->stint,
								     .is_lost = stacks->is_lost}))
			return false;
	return true;
}

/* A chunk with no items has no chunk. */
static bool has_chunk(const struct trf_thread_history *own, const struct trf_index *index,
		      const struct trf_walked_chunk *walked)
{
	if (own->chunks.count == index->chunks.count)
		return false;

	const struct trf_chunk *chunk = &index->chunks.items[own->chunks.count];
	return trf_is_same_segment(chunk->segment, walked->segment) &&
	       chunk->first_item - walked->first_item < walked->items;
}

static bool join_chunk(struct trf_thread_history *own, struct trf_stacks *stacks,
		       struct trf_batch *batch)
{
	struct batch_digest *digested = batch->digest;
	const struct trf_walked_chunk *walked = &batch->chunks.items[digested->walked];
	struct chunk_end end = digested->chunks.items[digested->walked];
	struct trf_chunk_start *start = &digested->start;

	if (!stacks->is_waiting)
		*start = (struct trf_chunk_start){
			.frame = stacks->top,
			.stint = stacks->stint,
			.is_lost = stacks->is_lost,
			.first_transfer = walked->first_transfer,
			.end_transfer = walked->first_transfer + end.transfers,
			.first_outcome = own->outcomes.count,
		};
	for (; digested->at.piece < end.pieces; start->outcome_count++) {
		const struct trf_piece *piece = &digested->pieces.pieces.items[digested->at.piece];

		if (!trf_stacks_join(stacks, &batch->hints, &digested->pieces, &digested->at,
				     &batch->waits_until))
			return false;
		if (batch->waits_until)
			return true;
		if (!TRF_PUSH(&own->outcomes,
			      (struct trf_outcome){start->first_transfer + piece->at,
						   piece->left_first_function, stacks->top,
						   stacks->stint}))
			return false;
	}
	return true;
}

static bool join(void *context, struct trf_thread *thread, struct trf_batch *batch,
		 bool follows_gap)
{
	struct trf_history *history = context;
	struct trf_thread_history *own = &history->threads[thread->number];
	struct trf_stacks *stacks = &history->stacks.threads[thread->number];
	struct batch_digest *digested = batch->digest;

	if (!trf_stacks_begin_batch(stacks, digested ? batch->execs : stacks->execs, follows_gap))
		return false;
	for (; digested && digested->walked < digested->chunks.count; digested->walked++) {
		if (!pass_lone_items(own, &thread->index, stacks) ||
		    !join_chunk(own, stacks, batch))
			return false;
		if (batch->waits_until)
			break;
		if (has_chunk(own, &thread->index, &batch->chunks.items[digested->walked]) &&
		    !TRF_PUSH(&own->chunks, digested->start))
			return false;
	}
	return true;
}

/*
 * A stint that is linked to no other, such as a scheduler's, gets no strand to itself. It counts as
 * its thread's own, unless that strand is waiting with calls open; then it is in a spare one.
 */
static bool number_strands(struct trf_history *history)
{
	struct trf_stint *stints = history->stacks.stints.items;
	struct {
		uint32_t spare;
		bool is_waiting;
	} *threads = calloc(history->thread_count + 1, sizeof(*threads));

	if (!threads)
		return false;
	for (size_t i = 1; i < history->stacks.stints.count; i++) {
		struct trf_stint *stint = &stints[i];

		stint->first_thread = stint->thread;
		if (stint->previous) {
			stint->strand = stints[stint->previous].strand;
			stint->first_thread = stints[stint->previous].first_thread;
		} else if (stint->kind != TRF_STINT_OPENS &&
			   (stint->kind == TRF_STINT_BEGINS || stint->next)) {
			stint->strand = ++history->strand_count;
		} else if (threads[stint->thread].is_waiting) {
			if (!threads[stint->thread].spare)
				threads[stint->thread].spare = ++history->strand_count;
			stint->strand = threads[stint->thread].spare;
		}
		if (!stint->strand)
			threads[stint->first_thread].is_waiting = stint->next;
		history->has_strands |= stint->strand || stint->next;
	}
	free(threads);
	return true;
}

static bool reduce(void *context, unsigned worker, struct trf_pt_segment segment,
		   struct trf_walk *walk)
{
	const struct trf_history *history = context;

	return trf_residue_add(history->residue, worker, segment, walk,
			       history->table->graph.owners);
}

/* False if memory ran out. Whether or not, the sink's context must then go to finish(). */
static bool start(struct trf_trace *trace, enum trf_grain grain, struct trf_residue *residue,
		  struct trf_monitor *monitor, struct trf_sink *sink)
{
	struct trf_history *history =
		calloc(1, sizeof(*history) + trace->threads.count * sizeof(*history->threads));

	*sink = (struct trf_sink){
		.context = history,
		.monitor = monitor,
		.grain = grain,
		.timed = residue && residue->timed,
		.points = history && !residue ? &history->points : NULL,
		.reduce = residue ? reduce : NULL,
		.digest = digest,
		.free_worker = trf_digester_free,
		.join = join,
		.free_digest = free_digest,
	};
	if (!history)
		return false;
	history->residue = residue;
	history->points.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	history->table = trf_pass_table(trace, grain);
	history->thread_count = trace->threads.count;
	return trf_all_stacks_init(&history->stacks, trace, &history->table->graph);
}

static bool complete(const struct trf_trace *trace, struct trf_history *history)
{
	trf_resume_points_sort(&history->points);
	for (size_t i = 0; i < history->thread_count; i++)
		if (!pass_lone_items(&history->threads[i], &trace->threads.items[i]->index,
				     &history->stacks.threads[i]))
			return false;
	return trf_all_stacks_end(&history->stacks) &&
	       (history->depths = trf_frames_depths(&history->stacks.frames)) &&
	       number_strands(history);
}

/* After a pass that ended with @p status. On failure, @p *out is NULL. */
static enum trf_status finish(const struct trf_trace *trace, struct trf_history *history,
			      enum trf_status status, struct trf_history **out,
			      struct trf_error *error)
{
	if (status == TRF_OK && !complete(trace, history))
		status = trf_no_memory(error);
	if (status != TRF_OK)
		trf_history_free(history);
	*out = status == TRF_OK ? history : NULL;
	return status;
}

void trf_history_free(void *memory)
{
	struct trf_history *history = memory;

	if (!history)
		return;
	for (size_t i = 0; i < history->thread_count; i++) {
		free(history->threads[i].chunks.items);
		free(history->threads[i].outcomes.items);
	}
	trf_all_stacks_free(&history->stacks);
	trf_resume_points_free(&history->points);
	free(history->depths);
	free(history);
}

enum trf_status trf_history_begin(struct trf_trace *trace, enum trf_grain grain,
				  struct trf_monitor *monitor, struct trf_sink *sink,
				  struct trf_error *error)
{
	*sink = (struct trf_sink){0};
	TRF_TRY(trf_once_begin(&trace->histories[grain], monitor, error));
	if (trace->histories[grain].value || start(trace, grain, NULL, monitor, sink))
		return TRF_OK;
	return trf_history_end(trace, sink, trf_no_memory(error), error);
}

enum trf_status trf_history_end(struct trf_trace *trace, const struct trf_sink *sink,
				enum trf_status status, struct trf_error *error)
{
	struct trf_history *history;

	status = finish(trace, sink->context, status, &history, error);
	trf_once_end(&trace->histories[sink->grain], history, trf_history_free);
	return status;
}

enum trf_status trf_history_get(struct trf_trace *trace, bool inlines, struct trf_monitor *monitor,
				const struct trf_history **out, struct trf_error *error)
{
	enum trf_grain grain = inlines ? TRF_BY_INLINE : TRF_BY_FUNCTION;
	struct trf_sink sink;

	TRF_TRY(trf_history_begin(trace, grain, trf_monitor_of(trace, monitor), &sink, error));
	if (sink.context)
		TRF_TRY(trf_history_end(trace, &sink, trf_pass_run(trace, &sink, error), error));
	*out = trace->histories[grain].value;
	return TRF_OK;
}

enum trf_status trf_history_of_residue(struct trf_residue *residue, struct trf_monitor *monitor,
				       struct trf_history **out, struct trf_error *error)
{
	struct trf_trace *trace = residue->trace;
	struct trf_error cause;

	*out = NULL;
	if (!trf_residue_begin(residue))
		return trf_no_memory(error);

	struct trf_sink sink;
	enum trf_status status =
		start(trace, TRF_BY_FUNCTION, residue, trf_monitor_of(trace, monitor), &sink)
			? trf_pass_run(trace, &sink, &cause)
			: trf_no_memory(&cause);
	status = finish(trace, sink.context, status, out, &cause);
	if (status == TRF_OK && !trf_residue_end(residue))
		status = trf_no_memory(&cause);
	if (status == TRF_OK && !residue->is_spoilt)
		return TRF_OK;
	trf_history_free(*out);
	*out = NULL;
	return residue->is_spoilt ? TRF_OK : trf_fail(error, status, "%s", cause.message);
}

#include "trace/history.h"

#include "trace/pass.h"

struct share_end {
	size_t pieces, transfers;
};

struct turn_digest {
	struct trf_digest pieces;
	TRF_VECTOR(struct share_end) shares;
};

static bool digest(void *context, void **worker, struct trf_turn *turn,
		   const struct trf_transfer *transfers, size_t count)
{
	const struct trf_history *history = context;

	if (!*worker)
		*worker = trf_digester_create(history->table->graph.owners, TRF_COSTS_NONE);
	if (!turn->digest)
		turn->digest = calloc(1, sizeof(struct turn_digest));

	struct turn_digest *own = turn->digest;
	return *worker && own && trf_digest_add(*worker, &own->pieces, transfers, count) &&
	       trf_digest_end(*worker, &own->pieces) &&
	       TRF_PUSH(&own->shares, (struct share_end){own->pieces.pieces.count, count});
}

static void free_digest(void *memory)
{
	struct turn_digest *own = memory;

	trf_digest_free(&own->pieces);
	free(own->shares.items);
	free(own);
}

/* Portions that no segment holds leave the stack as it is. */
static bool pass_lone_items(struct trf_thread_history *own, const struct trf_index *index)
{
	while (own->portions.count < index->portions.count &&
	       !index->portions.items[own->portions.count].extent.stream)
		if (!TRF_PUSH(&own->portions, (struct trf_portion_start){.frame = own->stacks.top}))
			return false;
	return true;
}

/* A share with no items has no portion. */
static bool has_portion(const struct trf_thread_history *own, const struct trf_index *index,
			const struct trf_share *share)
{
	if (own->portions.count == index->portions.count)
		return false;

	const struct trf_portion *portion = &index->portions.items[own->portions.count];
	return trf_is_same_segment(portion->extent, share->extent) &&
	       portion->first_item - share->first_item < share->items;
}

static bool join(void *context, struct trf_thread *thread, struct trf_turn *turn, bool follows_gap)
{
	struct trf_history *history = context;
	struct trf_thread_history *own = &history->threads[thread->number];
	const struct turn_digest *digested = turn->digest;
	struct trf_stacks *stacks = &own->stacks;
	struct trf_digest_place at = {0};

	if (!trf_stacks_begin_turn(stacks, digested ? turn->execs : stacks->execs, follows_gap))
		return false;
	for (size_t i = 0; digested && i < digested->shares.count; i++) {
		const struct trf_share *share = &turn->shares.items[i];
		struct trf_portion_start start = {
			.frame = stacks->top,
			.first_transfer = share->first_transfer,
			.end_transfer = share->first_transfer + digested->shares.items[i].transfers,
			.first_outcome = own->outcomes.count,
		};

		if (!pass_lone_items(own, &thread->index))
			return false;
		for (; at.piece < digested->shares.items[i].pieces; start.outcome_count++) {
			uint32_t transfer =
				start.first_transfer + digested->pieces.pieces.items[at.piece].at;

			if (!trf_stacks_join(stacks, &digested->pieces, &at) ||
			    !TRF_PUSH(&own->outcomes, (struct trf_outcome){transfer, stacks->top}))
				return false;
		}
		if (has_portion(own, &thread->index, share) && !TRF_PUSH(&own->portions, start))
			return false;
	}
	return true;
}

/* A caller that was learnt late has a higher number than its callees, so go up and then down. */
static bool measure_depths(struct trf_thread_history *own)
{
	const struct trf_frames *frames = &own->stacks.frames;

	own->depths = calloc(frames->frames.count, sizeof(*own->depths));
	if (!own->depths)
		return false;
	for (uint32_t frame = 1; frame < frames->frames.count; frame++) {
		uint32_t depth = 0, at = frame;

		if (trf_frame(frames, frame)->kind == TRF_FRAME_ALIAS)
			continue;
		for (; trf_frame_exists(frames, at) && !own->depths[at];
		     at = trf_frame_parent(frames, at))
			depth++;
		depth += own->depths[at];
		for (uint32_t below = frame; below != at; below = trf_frame_parent(frames, below))
			own->depths[below] = depth--;
	}
	return true;
}

static enum trf_status build(struct trf_trace *trace, enum trf_grain grain,
			     struct trf_history *history, struct trf_error *error)
{
	const struct trf_sink sink = {
		.context = history,
		.table = history->table,
		.grain = grain,
		.digest = digest,
		.free_worker = trf_digester_free,
		.join = join,
		.free_digest = free_digest,
	};

	for (size_t i = 0; i < history->thread_count; i++)
		if (!trf_stacks_init(&history->threads[i].stacks, &history->table->graph, false))
			return trf_no_memory(error);
	TRF_TRY(trf_pass_run(trace, &sink, error));
	TRF_EACH(thread, &trace->threads) {
		struct trf_thread_history *own = &history->threads[(*thread)->number];

		if (!pass_lone_items(own, &(*thread)->index) || !trf_stacks_end(&own->stacks) ||
		    !measure_depths(own))
			return trf_no_memory(error);
	}
	return TRF_OK;
}

enum trf_status trf_history_get(struct trf_trace *trace, enum trf_grain grain,
				const struct trf_history **out, struct trf_error *error)
{
	if (!trace->histories[grain]) {
		struct trf_history *history = calloc(
			1, sizeof(*history) + trace->threads.count * sizeof(*history->threads));

		if (!history)
			return trf_no_memory(error);
		history->table = &trace->tables[grain];
		history->thread_count = trace->threads.count;

		enum trf_status status = build(trace, grain, history, error);
		if (status != TRF_OK) {
			trf_history_free(history);
			return status;
		}
		trace->histories[grain] = history;
	}
	*out = trace->histories[grain];
	return TRF_OK;
}

void trf_history_free(struct trf_history *history)
{
	for (size_t i = 0; history && i < history->thread_count; i++) {
		trf_stacks_free(&history->threads[i].stacks);
		free(history->threads[i].portions.items);
		free(history->threads[i].outcomes.items);
		free(history->threads[i].depths);
	}
	free(history);
}

#include "stack/replay/replay.h"

#include "index/index.h"

/* After each step, the stack has room for this many plain transfers. */
enum { MOST_PLAIN = 1024 };

static bool is_same_call(const struct trf_frames *frames, const struct trf_open_call *a,
			 const struct trf_open_call *b)
{
	return a->function == b->function && trf_links_agree(frames, a->link, b->link);
}

/*
 * Makes the replay's stack that of the history's @p frame, and says how many frames are @p kept.
 * The time that it takes goes by the frames that change, not by the depth.
 */
static bool adopt(struct trf_replay *replay, uint32_t frame, size_t *kept)
{
	const struct trf_frames *frames = &replay->whole_history->stacks.frames;
	trf_open_calls *stack = &replay->stack, *found = &replay->found;
	size_t depth = replay->whole_history->depths[frame], old_depth = stack->count;

	if (!TRF_RESERVE(stack, depth + MOST_PLAIN + 1) || !TRF_RESERVE(found, depth + 1))
		return false;
	stack->count = depth;
	for (found->count = 0;
	     depth && (depth > old_depth || stack->items[depth - 1].frame != frame);
	     depth--, frame = trf_frame_parent(frames, frame)) {
		const struct trf_frame *own = trf_frame(frames, frame);

		found->items[found->count++] = (struct trf_open_call){
			own->owner.scope, own->owner.function, trf_frame_link(frames, frame), frame,
			own->kind == TRF_FRAME_HANDLER || own->kind == TRF_FRAME_RESTORER};
	}
	*kept = depth;
	for (bool agrees = true; found->count; depth++) {
		struct trf_open_call call = found->items[--found->count];

		agrees = agrees && depth < old_depth &&
			 is_same_call(frames, &stack->items[depth], &call);
		*kept += agrees;
		agrees = agrees && stack->items[depth].scope == call.scope;
		stack->items[depth] = call;
	}
	return true;
}

static size_t place_of(struct trf_pt_segment segment)
{
	return segment.buffer->schedule->cpu % TRF_HELD_WALKS;
}

static struct trf_pt_span span_of(const struct trf_history *history, const struct trf_chunk *chunk)
{
	return trf_span_around(&history->points, chunk->segment, chunk->first_item);
}

bool trf_recent_spans_add(struct trf_recent_spans *recent, const struct trf_history *history,
			  const struct trf_chunk *chunk, struct trf_pt_span *span)
{
	if (!chunk->segment.buffer)
		return false;

	struct trf_pt_span *last = &recent->last[place_of(chunk->segment)];
	*span = span_of(history, chunk);
	if (trf_is_same_span(*last, *span))
		return false;
	*last = *span;
	return true;
}

static bool next_span(void *context, struct trf_pt_span *span)
{
	struct trf_replay *replay = context;
	const struct trf_chunk *chunks = replay->thread->index.chunks.items;

	while (replay->chunk_ahead < replay->end_chunk)
		if (trf_recent_spans_add(&replay->ahead, replay->whole_history,
					 &chunks[replay->chunk_ahead++], span))
			return true;
	return false;
}

/* A range that resumes has the stack that the one before it ended with. */
static struct trf_outcome first_stack(const struct trf_replay *replay, bool resumes)
{
	const struct trf_chunk_start *start = &replay->history->chunks.items[replay->chunk];

	return resumes ? replay->history->outcomes
				 .items[start[-1].first_outcome + start[-1].outcome_count - 1]
		       : (struct trf_outcome){.frame = start->frame, .stint = start->stint};
}

bool trf_replay_start(struct trf_replay *replay, struct trf_range range,
		      const struct trf_history *history, bool timed)
{
	const struct trf_index *index = &range.thread->index;
	struct trf_route route = {
		.table = history->table,
		.scan_flags = range.thread->trace->pt->scan_flags | (timed ? TRF_SCAN_TIMED : 0),
		.next_span = next_span,
		.context = replay,
	};
	size_t kept;

	replay->thread = range.thread;
	replay->history = &history->threads[range.thread->number];
	replay->whole_history = history;
	replay->timed = timed;
	replay->stint = 0;
	replay->is_loaded = false;
	replay->stack.count = replay->chunk = replay->end_chunk = 0;
	replay->walk = NULL;
	replay->ahead = (struct trf_recent_spans){0};
	for (size_t i = 0; i < TRF_HELD_WALKS; i++)
		replay->held[i].span.segment.buffer = NULL;
	if (range.from_id >= range.to_id)
		return true;

	const struct trf_chunk *first =
		trf_index_find(index, range.from_id - (range.from_id && !range.resumes));
	replay->chunk = replay->chunk_ahead = first - index->chunks.items;
	replay->end_chunk = trf_index_find(index, range.to_id - 1) + 1 - index->chunks.items;
	/* A time depends on the next clock reading, so only an untimed walk can stop early. */
	if (!timed && first->segment.buffer && range.to_id < trf_chunk_end(index, first))
		route.items_needed = first->first_item + (range.to_id - first->first_id);
	trf_convoy_begin(&replay->convoy, route);

	struct trf_outcome stack = first_stack(replay, range.resumes);
	replay->stint = stack.stint;
	return adopt(replay, stack.frame, &kept);
}

void trf_replay_free(struct trf_replay *replay)
{
	trf_convoy_free(&replay->convoy);
	free(replay->stack.items);
	free(replay->found.items);
	for (size_t i = 0; i < TRF_HELD_WALKS; i++)
		trf_timed_walk_free(&replay->held[i].timed);
}

/* NULL if that span is not held. */
static const struct trf_timed_walk *held_walk(const struct trf_replay *replay,
					      struct trf_pt_span span)
{
	const struct trf_held_walk *held = &replay->held[place_of(span.segment)];

	if (replay->whole_history->residue)
		return trf_residue_walk(replay->whole_history->residue, span.segment);
	return trf_is_same_span(held->span, span) ? &held->timed : NULL;
}

/* NULL if memory ran out. */
static const struct trf_timed_walk *take_next_walk(struct trf_replay *replay,
						   struct trf_pt_span span)
{
	struct trf_held_walk *held = &replay->held[place_of(span.segment)];
	struct trf_walk *next = trf_convoy_next(&replay->convoy), old = held->timed.walk;

	if (!next)
		return NULL;
	held->span = span;
	held->timed.walk = *next;
	*next = old;
	replay->walk = NULL;
	if (!replay->timed)
		return &held->timed;
	trf_walk_settle_readings(&held->timed.walk);
	return trf_timed_walk_fill(&held->timed) ? &held->timed : NULL;
}

static bool walk_span(struct trf_replay *replay, struct trf_pt_span span)
{
	const struct trf_timed_walk *timed = held_walk(replay, span);

	if (!timed && !(timed = take_next_walk(replay, span)))
		return false;
	if (replay->walk != &timed->walk)
		replay->mark = replay->reading = 0;
	replay->walk = &timed->walk;
	replay->skipped_transfers = span.from ? span.from->transfers : 0;
	replay->instructions = timed->instructions.items;
	replay->sifted_ticks = timed->sifted_ticks;
	return true;
}

static bool load(struct trf_replay *replay, const struct trf_chunk *chunk)
{
	const struct trf_chunk_start *start = &replay->history->chunks.items[replay->chunk];

	if (!walk_span(replay, span_of(replay->whole_history, chunk)))
		return false;

	const struct trf_walk *walk = replay->walk;
	replay->transfer = start->first_transfer - replay->skipped_transfers;
	replay->end_transfer =
		TRF_MIN(start->end_transfer - replay->skipped_transfers, walk->transfers.count);
	replay->outcome = start->first_outcome;
	if (replay->mark && walk->marks.items[replay->mark - 1].item >= chunk->first_item)
		replay->mark = replay->reading = 0;
	if (!replay->mark && walk->marks.count)
		replay->marked_items = walk->marks.items->item - walk->marks.items->instructions;
	for (; replay->mark < walk->marks.count &&
	       (walk->marks.items[replay->mark].item < chunk->first_item ||
		(walk->marks.items[replay->mark].item == chunk->first_item &&
		 walk->marks.items[replay->mark].kind == TRF_MARK_CONTEXT));
	     replay->mark++)
		replay->marked_items += walk->marks.items[replay->mark].kind != TRF_MARK_CONTEXT;
	for (replay->end_mark = replay->mark;
	     replay->end_mark < walk->marks.count &&
	     walk->marks.items[replay->end_mark].kind != TRF_MARK_CONTEXT;)
		replay->end_mark++;
	replay->is_loaded = true;
	return true;
}

static bool take_transfer(struct trf_replay *replay, struct trf_replay_step *step)
{
	const struct trf_chunk_start *start = &replay->history->chunks.items[replay->chunk];
	const struct trf_outcome *outcomes = replay->history->outcomes.items, *outcome = NULL;
	size_t index = replay->transfer++, depth = replay->stack.count;
	const struct trf_transfer *transfer = &replay->walk->transfers.items[index];
	const struct trf_owner *owners = replay->convoy.route.table->graph.owners;
	const struct trf_hints *hints = &replay->walk->hints;
	enum trf_move move = trf_how_move(transfer->how);
	const struct trf_hint *hint =
		move == TRF_MOVE_HINTED
			? &hints->all.items[TRF_COUNT_UP_TO(&hints->all, transfer, index) - 1]
			: NULL;

	step->kind = TRF_REPLAY_MOVE;
	step->move = hint ? hint->move : move;
	step->tsc = transfer->cost;
	step->kept = depth;
	step->is_seen = true;
	step->follows_call = false;
	step->left_stint = 0;
	step->sifted_ticks = replay->sifted_ticks ? replay->sifted_ticks[index] : 0;
	while (replay->outcome < start->first_outcome + start->outcome_count &&
	       outcomes[replay->outcome].transfer == replay->skipped_transfers + index)
		outcome = &outcomes[replay->outcome++];
	if (!outcome) {
		step->kept = trf_replay_follow(&replay->stack, owners, transfer);
		return true;
	}

	if (!adopt(replay, outcome->frame, &step->kept))
		return false;
	if (outcome->stint != replay->stint) {
		step->left_stint = replay->stint;
		step->kept = 0;
		replay->stint = outcome->stint;
		return true;
	}
	if (trf_is_omission(*transfer) || (hint && hint->lists_callers)) {
		step->is_seen = false;
		step->follows_call = hint && hint->pushes && replay->stack.count;
		step->kept = TRF_MIN(step->kept, replay->stack.count - step->follows_call);
		return true;
	}

	/* Unwinding and signals count as seen, unlike frames that turn up after a gap. */
	size_t entered = replay->stack.count - step->kept;
	bool enters = move == TRF_MOVE_INTERRUPT || TRF_MOVE_DEPTH(move) > 0 ||
		      owners[transfer->target].is_entry;
	step->is_seen = entered ? entered == 1 && (enters || move < TRF_BRANCH_MOVES) && depth
				: move != TRF_MOVE_START || step->kept + 1 >= depth;
	return true;
}

static void take_mark(struct trf_replay *replay, struct trf_replay_step *step)
{
	const struct trf_mark *mark = &replay->walk->marks.items[replay->mark++];

	replay->marked_items++;
	step->kind = TRF_REPLAY_ITEM;
	step->item =
		(struct trf_item){.value = mark->value, .kind = mark->kind, .code = mark->code};
	step->tsc = trf_walk_item_time(replay->walk, mark->item);
}

static unsigned bus_ratio(struct trf_replay *replay)
{
	const struct trf_walk *walk = replay->walk;

	while (replay->reading + 1 < walk->readings.count &&
	       walk->readings.items[replay->reading + 1].transfers <= replay->transfer)
		replay->reading++;
	return walk->readings.count ? walk->readings.items[replay->reading].bus_ratio : 0;
}

static uint64_t instructions_before(const struct trf_replay *replay, size_t transfer)
{
	return replay->timed ? replay->instructions[transfer]
			     : replay->walk->transfers.items[transfer].cost;
}

bool trf_replay_next(struct trf_replay *replay, uint64_t up_to, struct trf_replay_step *step)
{
	const struct trf_index *index = &replay->thread->index;

	step->kind = TRF_REPLAY_END;
	if (!TRF_RESERVE(&replay->stack, replay->stack.count + MOST_PLAIN + 1))
		return false;
	for (; replay->chunk < replay->end_chunk; replay->chunk++, replay->is_loaded = false) {
		const struct trf_chunk *chunk = &index->chunks.items[replay->chunk];

		if (chunk->first_id > up_to)
			break;
		if (!chunk->segment.buffer) {
			if (chunk->first_id == up_to)
				break;
			*step = (struct trf_replay_step){.kind = TRF_REPLAY_ITEM,
							 .id = chunk->first_id,
							 .tsc = chunk->start_tsc,
							 .item = chunk->item};
			replay->chunk++;
			break;
		}
		if (!replay->is_loaded && !load(replay, chunk))
			return false;

		const struct trf_walk *walk = replay->walk;
		bool has_transfer = replay->transfer < replay->end_transfer;
		bool is_mark = replay->mark < replay->end_mark &&
			       (!has_transfer ||
				walk->marks.items[replay->mark].transfers <= replay->transfer);
		if (!is_mark && !has_transfer)
			continue;

		uint64_t item = is_mark ? walk->marks.items[replay->mark].item
					: instructions_before(replay, replay->transfer) +
						  replay->marked_items;
		step->id = chunk->first_id + (item - chunk->first_item);
		if (step->id + is_mark > up_to)
			break;
		step->bus_ratio = bus_ratio(replay);
		if (is_mark)
			take_mark(replay, step);
		else if (!take_transfer(replay, step))
			return false;
		if (chunk->start_tsc != UINT64_MAX)
			step->tsc = TRF_MIN(TRF_MAX(step->tsc, chunk->start_tsc),
					    trf_chunk_end_tsc(index, chunk));
		break;
	}
	return true;
}

/* The next transfer that has an outcome, or that a mark or a new frequency comes before. */
static size_t end_of_plain(const struct trf_replay *replay)
{
	const struct trf_chunk_start *start = &replay->history->chunks.items[replay->chunk];
	const struct trf_walk *walk = replay->walk;
	size_t end = TRF_MIN(replay->end_transfer, replay->transfer + MOST_PLAIN);

	if (replay->outcome < start->first_outcome + start->outcome_count)
		end = TRF_MIN(end, replay->history->outcomes.items[replay->outcome].transfer -
					   replay->skipped_transfers);
	if (replay->mark < replay->end_mark)
		end = TRF_MIN(end, walk->marks.items[replay->mark].transfers);
	for (size_t i = replay->reading + 1;
	     i < walk->readings.count && walk->readings.items[i].transfers < end; i++)
		if (walk->readings.items[i].bus_ratio != walk->readings.items[i - 1].bus_ratio)
			end = walk->readings.items[i].transfers;
	return TRF_MAX(end, replay->transfer);
}

struct trf_transfer_row trf_replay_plain(struct trf_replay *replay, uint64_t up_to)
{
	if (!replay->is_loaded || replay->sifted_ticks)
		return (struct trf_transfer_row){0};

	const struct trf_chunk *chunk = &replay->thread->index.chunks.items[replay->chunk];
	uint64_t first_id = chunk->first_id + replay->marked_items - chunk->first_item;
	size_t first = replay->transfer, end = end_of_plain(replay);

	while (end > first && first_id + instructions_before(replay, end - 1) > up_to)
		end--;
	replay->transfer = end;
	return (struct trf_transfer_row){end ? replay->walk->transfers.items + first : NULL,
					 replay->timed && end ? replay->instructions + first : NULL,
					 end - first, first_id,
					 trf_chunk_end_tsc(&replay->thread->index, chunk)};
}

uint64_t trf_replay_time(const struct trf_replay *replay, uint64_t id)
{
	const struct trf_index *index = &replay->thread->index;

	if (!index->items)
		return 0;

	const struct trf_chunk *chunk = trf_index_find(index, id - (id > 0));
	if (!id)
		return chunk->start_tsc == UINT64_MAX ? 0 : chunk->start_tsc;
	if (!chunk->segment.buffer)
		return trf_index_time(index, chunk, NULL, id - 1);

	const struct trf_timed_walk *held =
		held_walk(replay, span_of(replay->whole_history, chunk));
	return held ? trf_index_time(index, chunk, &held->walk, id - 1) : 0;
}

#include "trace/replay.h"

#include "pt/lanes.h"
#include "pt/timing.h"
#include "trace/index.h"

static bool is_same_call(const struct trf_open_call *a, const struct trf_open_call *b)
{
	return a->function == b->function && (a->link == b->link || !a->link || !b->link);
}

/* Takes time for what changes, not for the depth of the stack. */
static bool adopt(struct trf_replay *replay, uint32_t frame, size_t *kept)
{
	const struct trf_frames *frames = &replay->history->stacks.frames;
	trf_open_calls *stack = &replay->stack, *found = &replay->found;
	size_t depth = replay->history->depths[frame], old_depth = stack->count;

	if (!TRF_RESERVE(stack, depth + 1) || !TRF_RESERVE(found, depth + 1))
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

		agrees = agrees && depth < old_depth && is_same_call(&stack->items[depth], &call);
		*kept += agrees;
		agrees = agrees && stack->items[depth].scope == call.scope;
		stack->items[depth] = call;
	}
	return true;
}

bool trf_replay_start(struct trf_replay *replay, const struct trf_thread *thread,
		      const struct trf_history *history, bool timed, uint64_t id, uint64_t limit)
{
	const struct trf_index *index = &thread->index;
	size_t kept;

	replay->thread = thread;
	replay->history = &history->threads[thread->number];
	replay->timed = timed;
	replay->limit = limit;
	replay->is_loaded = false;
	replay->stack.count = 0;
	replay->walk.extent.stream = NULL;
	replay->walker.table = history->table;
	replay->walker.cache = &replay->cache;
	if (id >= index->items) {
		replay->portion = index->portions.count;
		return true;
	}
	replay->portion = trf_index_find(index, id) - index->portions.items;
	return adopt(replay, replay->history->portions.items[replay->portion].frame, &kept);
}

void trf_replay_free(struct trf_replay *replay)
{
	trf_walker_free(&replay->walker);
	trf_walk_free(&replay->walk);
	free(replay->stack.items);
	free(replay->found.items);
	free(replay->instructions.items);
}

static bool time_walk(struct trf_replay *replay)
{
	struct trf_walk *walk = &replay->walk;

	if (!TRF_RESERVE(&replay->instructions, walk->transfers.count))
		return false;
	for (size_t i = 0; i < walk->transfers.count; i++)
		replay->instructions.items[i] = walk->transfers.items[i].cost;
	trf_walk_settle_readings(walk);
	trf_walk_time_transfers(walk);
	return true;
}

static bool walk_segment(struct trf_replay *replay, const struct trf_portion *portion)
{
	struct trf_walker *walker = &replay->walker;
	unsigned flags = replay->thread->trace->scan_flags | (replay->timed ? TRF_SCAN_TIMED : 0);
	bool stops_early =
		!replay->timed && replay->limit < trf_portion_end(&replay->thread->index, portion);

	if (replay->walk.extent.stream == portion->extent.stream &&
	    replay->walk.extent.offset == portion->extent.offset)
		return true;
	if (!trf_walker_start(walker, portion->extent, flags, &replay->walk))
		return false;
	trf_lanes_reach(walker, stops_early
					? portion->first_item + (replay->limit - portion->first_id)
					: UINT64_MAX);
	return !walker->failed && (!replay->timed || time_walk(replay));
}

static bool load(struct trf_replay *replay, const struct trf_portion *portion)
{
	const struct trf_portion_start *start = &replay->history->portions.items[replay->portion];
	const struct trf_walk *walk = &replay->walk;

	if (!walk_segment(replay, portion))
		return false;
	replay->transfer = start->first_transfer;
	replay->end_transfer = TRF_MIN(start->end_transfer, walk->transfers.count);
	replay->outcome = start->first_outcome;
	replay->marked_items = replay->mark = replay->reading = 0;
	for (; replay->mark < walk->marks.count &&
	       (walk->marks.items[replay->mark].item < portion->first_item ||
		(walk->marks.items[replay->mark].item == portion->first_item &&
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

static bool follow(struct trf_replay *replay, const struct trf_transfer *transfer, size_t *kept)
{
	const struct trf_owner *owner = &replay->walker.table->graph.owners[transfer->target];
	int change = trf_move_depth(trf_step_move(transfer->how));
	trf_open_calls *stack = &replay->stack;
	struct trf_open_call call = {owner->scope, owner->function, trf_step_link(transfer->how), 0,
				     false};

	*kept = stack->count;
	if (change > 0)
		return TRF_PUSH(stack, call);
	stack->count += change;

	struct trf_open_call *top = TRF_LAST(stack);
	*kept = stack->count - (top->function != call.function);
	if (top->scope != call.scope)
		*top = (struct trf_open_call){call.scope, call.function, top->link, 0,
					      top->is_handler};
	return true;
}

static bool take_transfer(struct trf_replay *replay, struct trf_replay_step *step)
{
	const struct trf_portion_start *start = &replay->history->portions.items[replay->portion];
	const struct trf_outcome *outcomes = replay->history->outcomes.items, *outcome = NULL;
	size_t index = replay->transfer++, depth = replay->stack.count;
	const struct trf_transfer *transfer = &replay->walk.transfers.items[index];
	enum trf_move move = trf_step_move(transfer->how);

	step->kind = TRF_REPLAY_MOVE;
	step->tsc = transfer->cost;
	step->kept = depth;
	step->is_seen = true;
	while (replay->outcome < start->first_outcome + start->outcome_count &&
	       outcomes[replay->outcome].transfer == index)
		outcome = &outcomes[replay->outcome++];
	if (!outcome)
		return move >= TRF_STEP_MOVES || follow(replay, transfer, &step->kept);

	if (!adopt(replay, outcome->frame, &step->kept))
		return false;

	/* Unwinding and signals are seen. A switch of stacks, or one found again, enters in
	 * mid-call. */
	size_t entered = replay->stack.count - step->kept;
	bool enters = move == TRF_MOVE_INTERRUPT || trf_move_depth(move) > 0 ||
		      replay->walker.table->graph.owners[transfer->target].is_entry;
	step->is_seen = entered ? entered == 1 && (enters || move < TRF_STEP_MOVES) && depth
				: move != TRF_MOVE_START || step->kept + 1 >= depth;
	return true;
}

static void take_mark(struct trf_replay *replay, struct trf_replay_step *step)
{
	const struct trf_mark *mark = &replay->walk.marks.items[replay->mark++];
	double ticks = 0;

	replay->marked_items++;
	step->kind = TRF_REPLAY_ITEM;
	step->item =
		(struct trf_item){.value = mark->value, .kind = mark->kind, .code = mark->code};
	step->tsc = 0;
	trf_walk_item_time(&replay->walk, mark->item, false, &step->tsc, &ticks);
	step->tsc += (uint64_t)ticks;
}

static unsigned bus_ratio(struct trf_replay *replay)
{
	const struct trf_walk *walk = &replay->walk;

	while (replay->reading + 1 < walk->readings.count &&
	       walk->readings.items[replay->reading + 1].transfers <= replay->transfer)
		replay->reading++;
	return walk->readings.count ? walk->readings.items[replay->reading].bus_ratio : 0;
}

bool trf_replay_next(struct trf_replay *replay, uint64_t up_to, struct trf_replay_step *step)
{
	const struct trf_index *index = &replay->thread->index;
	const struct trf_walk *walk = &replay->walk;

	step->kind = TRF_REPLAY_END;
	for (; replay->portion < index->portions.count;
	     replay->portion++, replay->is_loaded = false) {
		const struct trf_portion *portion = &index->portions.items[replay->portion];

		if (portion->first_id > up_to)
			break;
		if (!portion->extent.stream) {
			*step = (struct trf_replay_step){.kind = TRF_REPLAY_ITEM,
							 .id = portion->first_id,
							 .tsc = portion->start_tsc,
							 .item = portion->item};
			replay->portion++;
			break;
		}
		if (!replay->is_loaded && !load(replay, portion))
			return false;

		bool has_transfer = replay->transfer < replay->end_transfer;
		bool is_mark = replay->mark < replay->end_mark &&
			       (!has_transfer ||
				walk->marks.items[replay->mark].transfers <= replay->transfer);
		if (!is_mark && !has_transfer)
			continue;

		uint64_t item = is_mark		? walk->marks.items[replay->mark].item
				: replay->timed ? replay->instructions.items[replay->transfer] +
							  replay->marked_items
						: walk->transfers.items[replay->transfer].cost +
							  replay->marked_items;
		step->id = portion->first_id + (item - portion->first_item);
		if (step->id > up_to)
			break;
		step->bus_ratio = bus_ratio(replay);
		if (!is_mark)
			return take_transfer(replay, step);
		take_mark(replay, step);
		break;
	}
	return true;
}

uint64_t trf_replay_time(const struct trf_replay *replay, uint64_t id)
{
	const struct trf_index *index = &replay->thread->index;
	uint64_t tsc = 0;
	double ticks = 0;

	if (!index->items)
		return 0;

	const struct trf_portion *portion = trf_index_find(index, id);
	if (id == portion->first_id)
		return portion->start_tsc == UINT64_MAX ? 0 : portion->start_tsc;
	if (portion->extent.stream && portion->extent.stream == replay->walk.extent.stream &&
	    portion->extent.offset == replay->walk.extent.offset)
		trf_walk_item_time(&replay->walk,
				   portion->first_item + (id - 1 - portion->first_id), true, &tsc,
				   &ticks);
	return tsc + (uint64_t)ticks;
}

#include "stack/replay/fold.h"

#include "index/index.h"
#include "stack/path_table.h"
#include "stack/replay/replay.h"

struct trf_path_folder {
	const struct trf_fold_rules *rules;
	struct trf_folded *folded;
	struct trf_path_table table;
	TRF_VECTOR(uint32_t) path; /* The root's slot, and then that of each frame. */
	uint32_t top_scope;

	uint64_t now;	 /* An id, or if timed a tick. */
	uint64_t weight; /* All ones while costs count, else 0. */
	struct trf_pause pause;
	bool inherits_pause, failed;
	struct trf_replay replay;
};

struct trf_path_folder *trf_path_folder_create(const struct trf_fold_rules *rules)
{
	struct trf_path_folder *folder = calloc(1, sizeof(*folder));

	if (folder)
		folder->rules = rules;
	return folder;
}

void trf_path_folder_free(struct trf_path_folder *folder)
{
	if (!folder)
		return;
	trf_replay_free(&folder->replay);
	trf_path_table_free(&folder->table);
	free(folder->path.items);
	free(folder);
}

static bool end_piece(struct trf_path_folder *folder)
{
	struct trf_folded *folded = folder->folded;
	uint32_t count = folder->table.count;

	if (!TRF_PUSH(&folded->pieces, (struct trf_folded_piece){.node_count = count}) ||
	    !TRF_RESERVE(&folded->nodes, folded->nodes.count + count + 1))
		return false;
	trf_path_table_empty(&folder->table, folded->nodes.items + folded->nodes.count);
	folded->nodes.count += count;
	return true;
}

/*
 * Finds the slots of the replay's stack, whose first @p known frames have theirs, and leaves room
 * for @p more paths and frames.
 */
static bool find_path(struct trf_path_folder *folder, size_t known, size_t more)
{
	const trf_open_calls *stack = &folder->replay.stack;
	struct trf_path_table *table = &folder->table;

	if (table->count && !trf_path_table_has_room(table, stack->count - known + more) &&
	    !end_piece(folder))
		return false;
	if (!table->count) {
		known = 0;
		/* Twice the stack, so that a deep one is not written out again at every step. */
		if (!trf_path_table_reserve(table, 2 * stack->count + more))
			return false;
	}
	if (!TRF_RESERVE(&folder->path, stack->count + more + 2))
		return false;

	uint32_t *path = folder->path.items;
	path[0] = trf_path_table_root(table);
	for (size_t frame = known; frame < stack->count; frame++)
		path[frame + 1] =
			trf_path_table_find(table, path[frame], stack->items[frame].scope);
	folder->path.count = stack->count + 1;
	folder->top_scope = stack->count ? TRF_LAST(stack)->scope : 0;
	return true;
}

static void pass_time(struct trf_path_folder *folder, uint64_t tsc)
{
	folder->now = TRF_MAX(folder->now, TRF_MIN(tsc, folder->rules->to_ticks));
}

/* Charges the top frame with what has run since the last time. */
static void advance(struct trf_path_folder *folder, uint64_t id, uint64_t tsc)
{
	uint64_t before = folder->now;

	if (folder->rules->timed)
		pass_time(folder, tsc);
	else
		folder->now = id;
	if (folder->pause.function)
		return;
	folder->table.slots[*TRF_LAST(&folder->path)].cost +=
		(folder->now - before) & folder->weight;
}

/* A pause is charged when it ends or the stack changes, as only then is it known to be no gap. */
static void charge_pause(struct trf_path_folder *folder, uint64_t id)
{
	struct trf_path_table *table = &folder->table;
	uint32_t top = *TRF_LAST(&folder->path);
	uint64_t ticks = folder->now - folder->pause.ticks;
	/* Code that never goes on has ended, not paused. */
	bool counts =
		folder->weight && folder->path.count > 1 && id < folder->replay.thread->index.items;

	if (!folder->pause.function)
		return;
	folder->pause.ticks = folder->now;
	if (!folder->inherits_pause) {
		if (counts && ticks)
			table->slots[trf_path_table_find(table, top, folder->pause.function)]
				.cost += ticks;
		return;
	}
	if (!end_piece(folder)) {
		folder->failed = true;
		return;
	}
	TRF_LAST(&folder->folded->pieces)->pause = folder->pause;
	TRF_LAST(&folder->folded->pieces)->paused_node =
		counts ? table->numbers[top] : TRF_PIECE_BASE;
}

static bool pauses(enum trf_move move)
{
	return move >= TRF_MOVE_STOP && move <= TRF_MOVE_GAP;
}

static uint32_t pause_after(uint32_t function, enum trf_move move)
{
	if (!pauses(move) || (move == TRF_MOVE_STOP && function == TRF_FUNCTION_GAP))
		return function;
	return move == TRF_MOVE_STOP  ? TRF_FUNCTION_UNTRACED
	       : move == TRF_MOVE_GAP ? TRF_FUNCTION_GAP
				      : 0;
}

/* The replay's stack has moved, and the folder's path is still the old one. */
static void take_move(struct trf_path_folder *folder, enum trf_move move, size_t kept, uint64_t id)
{
	const trf_open_calls *stack = &folder->replay.stack;
	bool has_changed = kept + 1 < folder->path.count || kept < stack->count ||
			   (kept && TRF_LAST(stack)->scope != folder->top_scope);

	if (folder->rules->timed) {
		uint32_t next = pause_after(folder->pause.function, move);

		if (!folder->pause.function)
			folder->pause.ticks = folder->now;
		if (next)
			folder->pause.function = next;
		if (has_changed || !next)
			charge_pause(folder, id);
		folder->pause.function = next;
		folder->inherits_pause &= next != 0;
	}
	folder->failed |= !find_path(folder, kept - (kept > 0), 1);
}

static void take_item(struct trf_path_folder *folder, const struct trf_replay_step *step)
{
	const struct trf_item *item = &step->item;
	bool is_event = item->kind == TRF_ITEM_EVENT;

	/* It has an id, and is no instruction. */
	folder->now += !folder->rules->timed;
	if (is_event && item->code == TRF_EVENT_OMISSION) {
		charge_pause(folder, step->id);
		folder->failed |= !find_path(folder, folder->replay.stack.count, 1);
	}
	if (is_event && item->code == TRF_EVENT_CPU_CHANGED && folder->rules->has_cpu)
		folder->weight = item->value == folder->rules->cpu ? UINT64_MAX : 0;
	if (item->kind == TRF_ITEM_ERROR && folder->pause.function)
		folder->pause.function = TRF_FUNCTION_GAP;
}

/*
 * Nearly all of the time goes here. It does what trf_replay_follow() and advance() do, with no
 * branch that is hard to predict, up to a transfer that is not plain. Returns how many it took.
 */
static inline __attribute__((always_inline)) size_t take_quickly(struct trf_path_folder *folder,
								 struct trf_transfer_row plain,
								 bool timed)
{
	const struct trf_owner *owners = folder->rules->history->table->graph.owners;
	const struct trf_transfer *transfer = plain.transfers, *end = transfer + plain.count;
	const uint64_t limit = TRF_MIN(plain.end_tsc, folder->rules->to_ticks);
	const uint64_t weight = folder->weight, shift = timed ? 0 : plain.first_id;
	trf_open_calls *stack = &folder->replay.stack;
	struct trf_open_call *top = TRF_LAST(stack), *bottom = stack->items;
	struct trf_path_table table = folder->table;
	uint32_t *at = TRF_LAST(&folder->path), slot = *at;
	uint64_t now = folder->now - shift;

	for (; transfer < end; transfer++) {
		struct trf_transfer next = *transfer;
		const struct trf_plain_rule *rule = trf_plain_rule(next.how);
		const struct trf_owner *to = &owners[next.target];

		if (__builtin_expect(rule->is_never_plain || top - bottom + rule->depth < 0, 0))
			break;
		if (timed)
			next.cost = TRF_MAX(now, TRF_MIN(next.cost, limit));
		table.slots[slot].cost += (next.cost - now) & weight;
		now = next.cost;
		top = TRF_PLAIN_FOLLOW(top, next.how);
		top->scope = to->scope;
		top->function = to->function;
		top->frame = 0;
		top->is_handler = false; /* Only backtraces need to know. */
		at += rule->depth;
		*at = slot = trf_path_table_find(&table, at[-1], to->scope);
	}
	stack->count = top - bottom + 1;
	folder->path.count = stack->count + 1;
	folder->top_scope = top->scope;
	folder->table.count = table.count;
	folder->now = now + shift;
	return transfer - plain.transfers;
}

/* On its own, so that the loops have all the registers. */
static __attribute__((noinline)) size_t take_burst(struct trf_path_folder *folder,
						   struct trf_transfer_row plain)
{
	return folder->rules->timed ? take_quickly(folder, plain, true)
				    : take_quickly(folder, plain, false);
}

static void take_carefully(struct trf_path_folder *folder, struct trf_transfer_row plain)
{
	const struct trf_transfer *transfer = plain.transfers;
	uint64_t id = plain.first_id + (plain.instructions ? *plain.instructions : transfer->cost);

	advance(folder, id, TRF_MIN(transfer->cost, plain.end_tsc));
	take_move(folder, trf_how_move(transfer->how),
		  trf_replay_follow(&folder->replay.stack,
				    folder->rules->history->table->graph.owners, transfer),
		  id);
}

static void take_plain(struct trf_path_folder *folder, struct trf_transfer_row plain)
{
	const trf_open_calls *stack = &folder->replay.stack;

	while (plain.count && !folder->failed) {
		if (!find_path(folder, stack->count, plain.count + 1)) {
			folder->failed = true;
			break;
		}

		size_t taken =
			stack->count && !folder->pause.function ? take_burst(folder, plain) : 0;
		if (!taken) {
			take_carefully(folder, plain);
			taken = 1;
		}
		plain.transfers += taken;
		plain.count -= taken;
		if (plain.instructions)
			plain.instructions += taken;
	}
}

/* False at the end. */
static bool next_step(struct trf_path_folder *folder, uint64_t up_to, struct trf_replay_step *step)
{
	folder->failed = folder->failed || !trf_replay_next(&folder->replay, up_to, step);
	if (folder->failed || step->kind == TRF_REPLAY_END)
		return false;
	if (step->tsc == UINT64_MAX)
		step->tsc = 0;
	return true;
}

/* Follows the stack, the clock and the pauses from the start of a chunk to the range's first id. */
static void approach(struct trf_path_folder *folder, uint64_t id)
{
	struct trf_replay *replay = &folder->replay;
	const struct trf_owner *owners = folder->rules->history->table->graph.owners;
	uint32_t *pause = &folder->pause.function;
	struct trf_replay_step step;

	*pause = replay->history->chunks.items[replay->chunk].is_lost ? TRF_FUNCTION_GAP
								      : TRF_FUNCTION_UNTRACED;
	while (next_step(folder, id, &step)) {
		struct trf_transfer_row plain = trf_replay_plain(replay, id);

		pass_time(folder, step.tsc);
		if (step.kind == TRF_REPLAY_MOVE)
			*pause = pause_after(*pause, step.move);
		for (size_t i = 0; i < plain.count; i++) {
			trf_replay_follow(&replay->stack, owners, &plain.transfers[i]);
			pass_time(folder, TRF_MIN(plain.transfers[i].cost, plain.end_tsc));
			*pause = pause_after(*pause, trf_how_move(plain.transfers[i].how));
		}
	}
	pass_time(folder, trf_replay_time(replay, id));
}

static bool start(struct trf_path_folder *folder, struct trf_range range)
{
	const struct trf_fold_rules *rules = folder->rules;
	const struct trf_index *index = &range.thread->index;
	const struct trf_stamp *cpu = trf_stamp_at(&index->cpus, range.from_id);

	if (!trf_replay_start(&folder->replay, range, rules->history, rules->timed))
		return false;
	folder->weight = !rules->has_cpu || (cpu && cpu->value == rules->cpu) ? UINT64_MAX : 0;
	folder->inherits_pause = range.resumes && rules->timed;
	folder->pause.function = TRF_FUNCTION_UNTRACED;
	folder->now = TRF_MIN(rules->from_ticks, rules->to_ticks);
	pass_time(folder, range.thread->trace->first_tsc);
	if (range.resumes)
		pass_time(folder, trf_index_find(index, range.from_id)->start_tsc);
	else
		approach(folder, range.from_id);
	folder->pause.ticks = folder->now;
	if (!rules->timed) {
		folder->now = range.from_id;
		folder->pause.function = 0;
	}
	return !folder->failed && find_path(folder, 0, 1);
}

bool trf_fold(struct trf_path_folder *folder, struct trf_range range, struct trf_folded *folded)
{
	/* The next part will not see the transfers after this one's last instruction. */
	uint64_t up_to = range.goes_on ? UINT64_MAX : range.to_id;
	struct trf_replay_step step;

	folded->pieces.count = folded->nodes.count = 0;
	folder->folded = folded;
	folder->failed = folder->failed || !start(folder, range);
	while (next_step(folder, up_to, &step)) {
		advance(folder, step.id, step.tsc);
		if (step.kind == TRF_REPLAY_MOVE)
			take_move(folder, step.move, step.kept, step.id);
		else
			take_item(folder, &step);
		take_plain(folder, trf_replay_plain(&folder->replay, up_to));
	}
	if (folder->failed)
		return false;
	advance(folder, range.to_id,
		range.goes_on ? 0 : trf_replay_time(&folder->replay, range.to_id));
	if (!range.goes_on)
		charge_pause(folder, range.to_id);
	folded->last = folder->pause;
	folded->is_one_pause = folder->inherits_pause;
	return !folder->failed && end_piece(folder);
}

/* A pause of which any part is a gap is a gap from there on. */
static uint32_t worse(uint32_t function, uint32_t other)
{
	return other == TRF_FUNCTION_GAP ? other : function;
}

bool trf_folded_join(const struct trf_folded *folded, struct trf_pause *pause,
		     struct trf_charges *charges)
{
	const struct trf_piece_node *nodes = folded->nodes.items;

	TRF_EACH(piece, &folded->pieces) {
		uint64_t ticks = piece->pause.ticks - TRF_MIN(pause->ticks, piece->pause.ticks);

		if (!trf_charges_add(charges, NULL, TRF_ROOT_FRAME, nodes, piece->node_count))
			return false;
		nodes += piece->node_count;
		if (!piece->pause.function)
			continue;
		*pause = (struct trf_pause){worse(piece->pause.function, pause->function),
					    piece->pause.ticks};
		if (ticks && piece->paused_node != TRF_PIECE_BASE &&
		    !trf_charges_add_callee(charges, piece->paused_node, pause->function, ticks))
			return false;
	}
	if (folded->is_one_pause)
		pause->function = worse(folded->last.function, pause->function);
	else
		*pause = folded->last;
	return true;
}

void trf_folded_free(struct trf_folded *folded)
{
	free(folded->pieces.items);
	free(folded->nodes.items);
}

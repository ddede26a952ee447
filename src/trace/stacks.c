#include "trace/stacks.h"

#include <string.h>

/* How far below the top the frame of a scheduler's entry, or of an unwinder, is looked for. */
enum { ROLE_SEARCH_DEPTH = 32 };
enum { PREFETCH_DISTANCE = 16 };

bool trf_stacks_init(struct trf_stacks *stacks, const struct trf_graph *graph, bool timed)
{
	*stacks = (struct trf_stacks){.graph = graph, .timed = timed};
	return trf_frames_init(&stacks->frames);
}

void trf_stacks_free(struct trf_stacks *stacks)
{
	trf_frames_free(&stacks->frames);
	free(stacks->costs.items);
	free(stacks->doubt.suspects.items);
	free(stacks->parked.items);
	free(stacks->grafted.items);
	trf_map_free(&stacks->parked_at);
	trf_map_free(&stacks->coroutine_floors);
	trf_map_free(&stacks->jump_points);
}

static void check(struct trf_stacks *stacks, bool allocated)
{
	stacks->frames.failed |= !allocated;
}

static struct trf_owner owner_of(const struct trf_stacks *stacks, uint32_t run)
{
	return stacks->graph->owners[run];
}

static const struct trf_frame *top_frame(const struct trf_stacks *stacks)
{
	return trf_frame(&stacks->frames, stacks->top);
}

static void go_on_in(struct trf_stacks *stacks, uint32_t frame, uint32_t run)
{
	stacks->top = trf_frames_replace(&stacks->frames, frame, owner_of(stacks, run));
}

static void push(struct trf_stacks *stacks, uint32_t parent, uint32_t run, uint32_t link,
		 enum trf_frame_kind kind)
{
	stacks->top = trf_frames_push(&stacks->frames, parent, owner_of(stacks, run), link, kind);
}

static void settle(struct trf_stacks *stacks)
{
	stacks->top = trf_doubt_settle(&stacks->doubt, &stacks->frames, stacks->graph->owners,
				       stacks->top);
}

static void doubt(struct trf_stacks *stacks, uint32_t run, uint32_t label,
		  const struct trf_suspects *suspects)
{
	settle(stacks);
	stacks->top = trf_doubt_open(&stacks->doubt, &stacks->frames, stacks->top,
				     owner_of(stacks, run), label, suspects);
}

/* Leaves @p frame for its caller, at @p run. */
static void return_from(struct trf_stacks *stacks, uint32_t frame, uint32_t run)
{
	struct trf_frames *frames = &stacks->frames;
	uint32_t caller = trf_frame_parent(frames, frame);

	if (trf_frame(frames, caller)->kind == TRF_FRAME_LABEL) {
		doubt(stacks, run, trf_frame(frames, caller)->owner.function, NULL);
		stacks->doubt.before = caller;
		stacks->doubt.returned_to = owner_of(stacks, run).function;
		return;
	}
	if (trf_frame(frames, caller)->kind == TRF_FRAME_FLOOR)
		trf_frames_fill(frames, caller, owner_of(stacks, run), run);
	go_on_in(stacks, caller, run);
	if (caller == stacks->doubt.floor && trf_doubt_narrow(&stacks->doubt, frames))
		settle(stacks);
}

static bool return_deeper(struct trf_stacks *stacks, uint32_t run)
{
	const struct trf_frames *frames = &stacks->frames;

	for (uint32_t at = stacks->top; trf_frame_exists(frames, at);
	     at = trf_frame_parent(frames, at)) {
		if (trf_graph_is_same_place(stacks->graph, trf_frame_link(frames, at), run)) {
			return_from(stacks, at, run);
			return true;
		}
	}
	return false;
}

static uint32_t frame_with_role(const struct trf_stacks *stacks, enum trf_role role)
{
	uint32_t at = stacks->top;

	for (int i = 0; i < ROLE_SEARCH_DEPTH && at;
	     i++, at = trf_frame_parent(&stacks->frames, at))
		if (trf_frame(&stacks->frames, at)->owner.role == role)
			return at;
	return TRF_ROOT_FRAME;
}

/* Names a place in the stack, whichever inlined copy or tail call fills it now. */
static uint64_t jump_point(const struct trf_frames *frames, uint32_t caller, uint32_t run)
{
	return trf_hash(
		       trf_pair(trf_frame_parent(frames, caller), trf_frame_link(frames, caller))) +
	       run;
}

/* The frames in which a jump to @p run may go on. The surer kinds of evidence push out the rest. */
static void find_catchers(const struct trf_stacks *stacks, uint32_t run, struct trf_suspects *found)
{
	const struct trf_frames *frames = &stacks->frames;
	uint32_t function = owner_of(stacks, run).function;
	bool called_setjmp = false;

	found->count = 0;
	for (uint32_t callee = stacks->top, at;
	     trf_frame_exists(frames, at = trf_frame_parent(frames, callee)); callee = at) {
		if (trf_frame(frames, at)->owner.function != function)
			continue;
		if (trf_graph_lands_at(stacks->graph, trf_frame_link(frames, callee), run)) {
			found->count = 0;
			trf_suspects_add(found, at);
			return;
		}

		bool is_marked = trf_map_get(&stacks->jump_points, jump_point(frames, at, run));
		if (is_marked && !called_setjmp)
			found->count = 0;
		called_setjmp |= is_marked;
		if (is_marked == called_setjmp)
			trf_suspects_add(found, at);
	}
}

/* longjmp and exceptions. False if no frame is in the function of @p run. */
static bool unwind(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_suspects catchers;

	find_catchers(stacks, run, &catchers);
	if (catchers.count != 1 && stacks->doubt.floor) {
		settle(stacks);
		find_catchers(stacks, run, &catchers);
	}
	if (catchers.count == 1)
		go_on_in(stacks, catchers.frames[0], run);
	else if (catchers.count)
		doubt(stacks, run, TRF_FUNCTION_UNKNOWN, &catchers);
	return catchers.count;
}

static void park(struct trf_stacks *stacks, uint32_t frame)
{
	uint32_t link = trf_frame_link(&stacks->frames, frame);
	uint32_t first = trf_map_get(&stacks->parked_at, link);

	if (!frame || !link)
		return;
	for (uint32_t at = first, seen = 0; at && seen++ <= TRF_MAX_SUSPECTS;
	     at = stacks->parked.items[at - 1].next) {
		if (stacks->parked.items[at - 1].frame == frame) {
			stacks->parked.items[at - 1].count++;
			return;
		}
	}

	uint32_t at = stacks->spare_parked;
	if (at)
		stacks->spare_parked = stacks->parked.items[at - 1].next;
	else if (TRF_PUSH(&stacks->parked, (struct trf_parked){0}))
		at = stacks->parked.count;
	if (at)
		stacks->parked.items[at - 1] = (struct trf_parked){frame, first, 1};
	check(stacks, at && trf_map_set(&stacks->parked_at, link, at));
}

/* The next stack in the list that is still parked. Those that are not leave the list. */
static uint32_t next_parked(struct trf_stacks *stacks, uint32_t at)
{
	struct trf_parked *parked = stacks->parked.items;

	for (uint32_t next; (next = parked[at - 1].next) && !parked[next - 1].count;) {
		parked[at - 1].next = parked[next - 1].next;
		parked[next - 1].next = stacks->spare_parked;
		stacks->spare_parked = next;
	}
	return parked[at - 1].next;
}

/* Coroutines with one entry function share a floor, so that their equal stacks are equal. */
static void begin_coroutine(struct trf_stacks *stacks, uint32_t run)
{
	uint32_t function = owner_of(stacks, run).function;
	uint32_t floor = trf_map_get(&stacks->coroutine_floors, function);

	if (!floor) {
		floor = trf_frames_add_floor(&stacks->frames);
		check(stacks, trf_map_set(&stacks->coroutine_floors, function, floor));
	}
	push(stacks, floor, run, TRF_NO_RUN, TRF_FRAME_CALL);
}

static void switch_stacks(struct trf_stacks *stacks, uint32_t run, bool by_return)
{
	const struct trf_frames *frames = &stacks->frames;
	struct trf_suspects callers;
	struct trf_parked *only = NULL;

	settle(stacks);
	callers.count = 0;
	for (uint32_t at = trf_map_get(&stacks->parked_at, run);
	     at && callers.count <= TRF_MAX_SUSPECTS; at = next_parked(stacks, at)) {
		if (stacks->parked.items[at - 1].count) {
			only = &stacks->parked.items[at - 1];
			trf_suspects_add(&callers, trf_frame_parent(frames, only->frame));
		}
	}

	/* A scheduler may well pick the stack that entered it; a direct switch goes elsewhere. */
	uint32_t scheduled = by_return ? TRF_ROOT_FRAME : frame_with_role(stacks, TRF_ROLE_PARKS);
	uint32_t left = scheduled ? scheduled : stacks->top;
	if (trf_frame_link(frames, left) == run && (scheduled || !only)) {
		if (!only || (callers.count == 1 && only->frame == left)) {
			return_from(stacks, left, run);
			return;
		}
		trf_suspects_add(&callers, trf_frame_parent(frames, left));
	}

	if (callers.count == 1) {
		only->count--;
		return_from(stacks, only->frame, run);
	} else if (callers.count) {
		doubt(stacks, run, TRF_FUNCTION_UNKNOWN, &callers);
	} else if (owner_of(stacks, run).is_entry) {
		begin_coroutine(stacks, run);
	} else if (!unwind(stacks, run)) {
		doubt(stacks, run, TRF_FUNCTION_UNKNOWN, NULL);
	}
	park(stacks, left);
}

/* In a function that is not on the stack: by a tail jump, or on a stack that was never seen. */
static void land_elsewhere(struct trf_stacks *stacks, uint32_t run, bool leaves_stack)
{
	if (leaves_stack)
		doubt(stacks, run, TRF_FUNCTION_UNKNOWN, NULL);
	else
		go_on_in(stacks, stacks->top, run);
}

/* A jump into the middle of another function. */
static void jump(struct trf_stacks *stacks, uint32_t run)
{
	if (trf_map_get(&stacks->parked_at, run))
		switch_stacks(stacks, run, false);
	else if (!unwind(stacks, run))
		land_elsewhere(stacks, run, frame_with_role(stacks, TRF_ROLE_UNWINDS));
}

static bool is_unknown(const struct trf_frame *frame)
{
	return frame->kind == TRF_FRAME_CALL && frame->owner.function == TRF_FUNCTION_UNKNOWN;
}

/* The kernel, or code that is not traced, has handed control to @p run. */
static void arrive(struct trf_stacks *stacks, uint32_t expected, uint32_t run)
{
	const struct trf_frame *top = top_frame(stacks);
	struct trf_owner owner = owner_of(stacks, run);

	if (top->kind == TRF_FRAME_RESTORER && run != expected) {
		/* The handler is over. The kernel may restart a system call, or deliver again. */
		expected = top->link;
		stacks->top = trf_frame_parent(&stacks->frames, stacks->top);
		top = top_frame(stacks);
	}
	/* Each callback that ends in a jump to untraced code would leave one more such frame. */
	if (!top->link && is_unknown(top) && is_unknown(trf_frame(&stacks->frames, top->parent))) {
		stacks->top = top->parent;
		top = top_frame(stacks);
	}
	if (run == expected || run == TRF_RUN_NOWHERE ||
	    (owner.function == top->owner.function && !owner.is_entry))
		go_on_in(stacks, stacks->top, run);
	else if (owner.is_entry)
		push(stacks, stacks->top, run, expected,
		     expected ? TRF_FRAME_HANDLER : TRF_FRAME_CALL);
	else if (!return_deeper(stacks, run) && !unwind(stacks, run))
		land_elsewhere(stacks, run,
			       top_frame(stacks)->owner.function != TRF_FUNCTION_UNKNOWN);
}

static void take_return(struct trf_stacks *stacks, uint32_t run, bool is_far)
{
	const struct trf_frame *top = top_frame(stacks);
	uint32_t link = trf_frame_link(&stacks->frames, stacks->top);

	if (trf_graph_is_same_place(stacks->graph, link, run) || !link ||
	    (run == TRF_RUN_NOWHERE && top->kind == TRF_FRAME_CALL)) {
		return_from(stacks, stacks->top, run);
	} else if (is_far) {
		return_from(stacks, stacks->top, link);
		arrive(stacks, link, run);
	} else if (top->kind != TRF_FRAME_CALL) {
		push(stacks, top->parent, run, top->link, TRF_FRAME_RESTORER);
	} else if (!return_deeper(stacks, run)) {
		switch_stacks(stacks, run, true);
	}
}

/* Gives each path a cost. False if there is nothing to charge to. */
static bool may_charge(struct trf_stacks *stacks)
{
	size_t known = stacks->costs.count, count = stacks->frames.paths.nodes.count;

	check(stacks, TRF_RESERVE(&stacks->costs, count));
	if (stacks->is_muted || stacks->frames.failed)
		return false;
	memset(stacks->costs.items + known, 0, (count - known) * sizeof(uint64_t));
	stacks->costs.count = count;
	return true;
}

/* A recursion of unknown depth has one label, however often it is interrupted. */
static void go_on_over_lost_calls(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_frames *frames = &stacks->frames;
	uint32_t label = stacks->top;

	for (int i = 0; i < ROLE_SEARCH_DEPTH && label && label != stacks->recursion_label; i++)
		label = trf_frame_parent(frames, label);
	if (!label || label != stacks->recursion_label)
		stacks->recursion_label =
			trf_frames_push_label(frames, stacks->top, TRF_FUNCTION_GAP);
	push(stacks, stacks->recursion_label, run, TRF_NO_RUN, TRF_FRAME_CALL);
}

static void start(struct trf_stacks *stacks, struct trf_transfer transfer)
{
	if (stacks->timed && stacks->top && stacks->stopped_at &&
	    transfer.cost > stacks->stopped_at) {
		uint32_t node =
			trf_tree_child(&stacks->frames.paths, top_frame(stacks)->node,
				       stacks->is_lost ? TRF_FUNCTION_GAP : TRF_FUNCTION_UNTRACED);

		check(stacks, node);
		if (may_charge(stacks))
			stacks->costs.items[node] += transfer.cost - stacks->stopped_at;
	}
	if (!stacks->top)
		push(stacks, trf_frames_add_floor(&stacks->frames), transfer.target, TRF_NO_RUN,
		     TRF_FRAME_CALL);
	else if (!stacks->is_lost)
		arrive(stacks, stacks->expected, transfer.target);
	else if (stacks->lost_only_calls)
		go_on_over_lost_calls(stacks, transfer.target);
	else if (trf_frame_link(&stacks->frames, stacks->top) == transfer.target)
		return_from(stacks, stacks->top, transfer.target);
	else
		doubt(stacks, transfer.target, TRF_FUNCTION_GAP, NULL);
	stacks->is_lost = false;
}

static void take_ending(struct trf_stacks *stacks, struct trf_transfer ending)
{
	enum trf_move move = trf_step_move(ending.how);
	struct trf_frames *frames = &stacks->frames;
	enum trf_role role = top_frame(stacks)->owner.role;
	bool is_return = move == TRF_MOVE_RETURN || move == TRF_MOVE_COMPRESSED_RETURN;

	if (move == TRF_MOVE_ON)
		return;
	if (move < TRF_STEP_MOVES && role == TRF_ROLE_SETS_JUMP)
		check(stacks, trf_map_set(&stacks->jump_points,
					  jump_point(frames, trf_frame_parent(frames, stacks->top),
						     trf_frame_link(frames, stacks->top)),
					  1));
	if (move == TRF_MOVE_START) {
		start(stacks, ending);
	} else if (move == TRF_MOVE_STOP || move == TRF_MOVE_GAP) {
		if (!stacks->is_lost && ending.cost)
			stacks->stopped_at = ending.cost;
		stacks->expected = ending.target;
		if (move == TRF_MOVE_GAP)
			stacks->lost_only_calls = !stacks->is_lost && trf_step_link(ending.how);
		stacks->is_lost |= move == TRF_MOVE_GAP;
	} else if (move == TRF_MOVE_INTERRUPT) {
		push(stacks, stacks->top, ending.target, trf_step_link(ending.how),
		     TRF_FRAME_HANDLER);
	} else if (role == TRF_ROLE_SWITCHES && (is_return || move == TRF_MOVE_INDIRECT_JUMP)) {
		switch_stacks(stacks, ending.target, is_return);
	} else if (is_return || move == TRF_MOVE_FAR_RETURN) {
		take_return(stacks, ending.target, !is_return);
	} else if (move == TRF_MOVE_INDIRECT_JUMP && ending.target != TRF_RUN_NOWHERE &&
		   !owner_of(stacks, ending.target).is_entry) {
		jump(stacks, ending.target);
	} else {
		go_on_in(stacks, stacks->top, ending.target);
	}
}

static void graft_nodes(struct trf_stacks *stacks, const struct trf_piece_node *nodes, size_t count)
{
	struct trf_tree *paths = &stacks->frames.paths;
	uint32_t base = trf_frame(&stacks->frames, top_frame(stacks)->parent)->node;

	check(stacks, TRF_RESERVE(&stacks->grafted, count));

	uint32_t *grafted = stacks->grafted.items;
	for (size_t i = 0; i < count && !stacks->frames.failed; i++) {
		const struct trf_piece_node *ahead =
			&nodes[TRF_MIN(i + PREFETCH_DISTANCE, count - 1)];

		if (ahead->parent < i)
			trf_tree_prefetch(paths, grafted[ahead->parent], ahead->scope);
		grafted[i] = trf_tree_child(
			paths, nodes[i].parent == TRF_PIECE_BASE ? base : grafted[nodes[i].parent],
			nodes[i].scope);
		check(stacks, grafted[i]);
	}
	if (may_charge(stacks))
		for (size_t i = 0; i < count; i++)
			stacks->costs.items[grafted[i]] += nodes[i].cost;
}

bool trf_stacks_join(struct trf_stacks *stacks, const struct trf_digest *digest,
		     struct trf_digest_place *at)
{
	const struct trf_piece *piece = &digest->pieces.items[at->piece++];

	if (piece->node_count)
		graft_nodes(stacks, &digest->nodes.items[at->node], piece->node_count);
	at->node += piece->node_count;
	for (size_t i = 0; i < piece->frame_count; i++) {
		const struct trf_piece_frame *frame = &digest->frames.items[at->frame++];

		if (i)
			push(stacks, stacks->top, frame->run, frame->link, TRF_FRAME_CALL);
		else
			go_on_in(stacks, stacks->top, frame->run);
	}
	if (!stacks->frames.failed)
		take_ending(stacks, piece->ending);
	return !stacks->frames.failed;
}

bool trf_stacks_begin_turn(struct trf_stacks *stacks, uint32_t execs, bool follows_gap)
{
	bool has_new_program = stacks->execs != execs;

	stacks->is_lost |= follows_gap;
	stacks->lost_only_calls = false;
	stacks->execs = execs;
	return !has_new_program || trf_stacks_end(stacks);
}

bool trf_stacks_end(struct trf_stacks *stacks)
{
	settle(stacks);
	stacks->top = stacks->doubt.last_known = TRF_ROOT_FRAME;
	trf_map_free(&stacks->parked_at);
	return !stacks->frames.failed;
}

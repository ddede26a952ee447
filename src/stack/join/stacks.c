/* Joining pieces, and the rules for signals and gaps. stack/join/rules.h has the others. */
#include "stack/join/rules.h"

/* In TSC ticks: how long a resumption is put off at first, and by how much clocks may differ. */
enum { FIRST_PATIENCE = 1 << 10, MOST_SKEW = 1 << 15 };

static struct trf_process_stacks *process_of(const struct trf_stacks *stacks)
{
	return &stacks->all->processes.items[stacks->process];
}

static bool add_thread(struct trf_all_stacks *all, struct trf_map *processes_by_space,
		       const struct trf_thread *thread)
{
	uint32_t process = trf_map_get(processes_by_space, (uintptr_t)thread->space);

	if (!process) {
		process = all->processes.count + 1;
		if (!TRF_PUSH(&all->processes, (struct trf_process_stacks){0}) ||
		    !trf_map_set(processes_by_space, (uintptr_t)thread->space, process))
			return false;
	}
	all->threads[all->thread_count++] = (struct trf_stacks){.all = all,
								.frames = &all->frames,
								.thread = thread->number,
								.process = process - 1,
								.stint = trf_first_stint(thread)};
	return TRF_PUSH(&all->processes.items[process - 1].threads, thread->number) &&
	       TRF_PUSH(&all->stints, (struct trf_stint){.thread = thread->number});
}

bool trf_all_stacks_init(struct trf_all_stacks *all, const struct trf_trace *trace,
			 const struct trf_graph *graph)
{
	struct trf_map processes_by_space = {0};

	*all = (struct trf_all_stacks){
		.graph = graph,
		.has_losses = trace->recorded_losses,
		.threads = calloc(trace->threads.count + 1, sizeof(*all->threads))};

	bool has_memory = all->threads && trf_frames_init(&all->frames, graph) &&
			  TRF_PUSH(&all->stints, (struct trf_stint){0});
	TRF_EACH(thread, &trace->threads)
		has_memory = has_memory && add_thread(all, &processes_by_space, *thread);
	trf_map_free(&processes_by_space);
	return has_memory;
}

void trf_all_stacks_free(struct trf_all_stacks *all)
{
	for (size_t i = 0; i < all->thread_count; i++) {
		free(all->threads[i].doubt.suspects.items);
		free(all->threads[i].slots.items);
	}
	TRF_EACH(process, &all->processes)
		free(process->threads.items);
	trf_frames_free(&all->frames);
	trf_parking_free(&all->parking);
	trf_map_free(&all->coroutine_floors);
	free(all->processes.items);
	free(all->stints.items);
	free(all->threads);
	*all = (struct trf_all_stacks){0};
}

/* In a function that is not on the stack: by a tail jump, or on a stack that was never seen. */
static void land_elsewhere(struct trf_stacks *stacks, uint32_t run, bool leaves_stack)
{
	if (leaves_stack)
		trf_open_doubt(stacks, run, TRF_FUNCTION_UNKNOWN, NULL);
	else
		trf_go_on_in(stacks, stacks->top, run);
}

/* A jump into the middle of another function. */
static void jump(struct trf_stacks *stacks, uint32_t run)
{
	bool is_awaited = trf_is_awaited_by_a_stack(stacks, run);
	bool unwinds = trf_frame_with_role(stacks, TRF_ROLE_UNWINDS);

	/* In code with no symbols, each function's entry looks like the middle of its callers. */
	if (!is_awaited && (unwinds || !trf_owner_of(stacks, run).is_nameless) &&
	    trf_unwind(stacks, run))
		return;
	if (is_awaited || unwinds)
		trf_switch_stacks(stacks, run);
	else
		trf_go_on_in(stacks, stacks->top, run);
}

static bool is_unknown(const struct trf_frame *frame)
{
	return frame->kind == TRF_FRAME_CALL && frame->owner.function == TRF_FUNCTION_UNKNOWN;
}

static bool is_expected(const struct trf_stacks *stacks, uint32_t run)
{
	return trf_graph_is_same_place(stacks->all->graph, run, stacks->expected);
}

/* Once a handler is over, the kernel may restart a system call, or deliver another signal. */
static void leave_restorer(struct trf_stacks *stacks, uint32_t run)
{
	const struct trf_frame *top = trf_top_frame(stacks);

	if (top->kind == TRF_FRAME_RESTORER && !is_expected(stacks, run)) {
		stacks->expected = top->link;
		stacks->top = trf_frame_parent(stacks->frames, stacks->top);
	}
}

/* The kernel, or code that is not traced, has handed control to @p run. */
static void arrive(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_owner owner = trf_owner_of(stacks, run);

	leave_restorer(stacks, run);

	/* Each callback that ends in a jump to untraced code would leave one more such frame. */
	const struct trf_frame *top = trf_top_frame(stacks);
	if (!top->link && is_unknown(top) && is_unknown(trf_frame(stacks->frames, top->parent))) {
		stacks->top = top->parent;
		top = trf_top_frame(stacks);
	}
	if (stacks->has_hints || is_expected(stacks, run) || run == TRF_RUN_NOWHERE ||
	    (owner.function == top->owner.function && !owner.is_entry))
		trf_go_on_in(stacks, stacks->top, run);
	else if (owner.is_entry)
		trf_enter(stacks, stacks->top, run, stacks->expected,
			  stacks->expected ? TRF_FRAME_HANDLER : TRF_FRAME_CALL);
	else if (!trf_return_deeper(stacks, run) && !trf_unwind(stacks, run))
		land_elsewhere(stacks, run,
			       trf_top_frame(stacks)->owner.function != TRF_FUNCTION_UNKNOWN);
}

static void take_return(struct trf_stacks *stacks, uint32_t run, bool is_far)
{
	const struct trf_frame *top = trf_top_frame(stacks);
	uint32_t link = trf_frame_link(stacks->frames, stacks->top);

	if (trf_returns_to(stacks, stacks->top, run) || !link ||
	    (top->kind == TRF_FRAME_CALL && run == TRF_RUN_NOWHERE)) {
		trf_return_from(stacks, stacks->top, run);
	} else if (top->kind == TRF_FRAME_CALL && stacks->has_hints) {
		if (stacks->is_coroutine && trf_may_miss_switches(stacks))
			trf_open_doubt(stacks, run, TRF_FUNCTION_UNKNOWN, NULL);
		else
			trf_return_from(stacks, stacks->top, run);
	} else if (is_far) {
		trf_return_from(stacks, stacks->top, link);
		stacks->expected = link;
		arrive(stacks, run);
	} else if (!trf_return_deeper(stacks, run)) {
		if (top->kind == TRF_FRAME_CALL)
			trf_switch_stacks(stacks, run);
		else
			trf_enter(stacks, top->parent, run, top->link, TRF_FRAME_RESTORER);
	}
}

/* A recursion of unknown depth has one label, however often it is interrupted. */
static void go_on_over_lost_calls(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_frames *frames = stacks->frames;
	uint32_t label = stacks->top;

	for (int i = 0; i < TRF_NEAR_FRAMES && label && label != stacks->recursion_label; i++)
		label = trf_frame_parent(frames, label);
	if (!label || label != stacks->recursion_label)
		stacks->recursion_label =
			trf_frames_push_label(frames, stacks->top, TRF_FUNCTION_GAP);
	trf_enter(stacks, stacks->recursion_label, run, TRF_NO_RUN, TRF_FRAME_CALL);
}

static void charge(struct trf_stacks *stacks, uint32_t base, const struct trf_piece_node *nodes,
		   size_t count)
{
	if (stacks->charges &&
	    !trf_charges_add(stacks->charges, stacks->frames, base, nodes, count))
		stacks->frames->failed = true;
}

static void charge_pause(struct trf_stacks *stacks, uint64_t until)
{
	struct trf_piece_node pause = {TRF_PIECE_BASE,
				       stacks->is_lost ? TRF_FUNCTION_GAP : TRF_FUNCTION_UNTRACED,
				       until - stacks->stopped_at};

	if (stacks->charges && stacks->charges->is_timed && stacks->stopped_in &&
	    stacks->stopped_at && until > stacks->stopped_at)
		charge(stacks, stacks->stopped_in, &pause, 1);
	stacks->stopped_at = 0;
}

static void start(struct trf_stacks *stacks, struct trf_transfer transfer,
		  const struct trf_hint *hint)
{
	stacks->has_hints |= trf_how_link(transfer.how) != TRF_NO_RUN;
	charge_pause(stacks, transfer.cost);
	if (!stacks->top && *process_of(stacks)->threads.items == stacks->thread)
		process_of(stacks)->is_whole = trf_owner_of(stacks, transfer.target).is_entry;
	process_of(stacks)->is_whole &= !stacks->is_lost;
	if (!stacks->top)
		trf_enter(stacks, trf_frames_add_floor(stacks->frames), transfer.target, TRF_NO_RUN,
			  TRF_FRAME_CALL);
	else if (!stacks->is_lost && hint)
		trf_take_hint(stacks, hint, transfer.target);
	else if (!stacks->is_lost)
		arrive(stacks, transfer.target);
	else if (stacks->lost_only_calls)
		go_on_over_lost_calls(stacks, transfer.target);
	else if (trf_returns_to(stacks, stacks->top, transfer.target))
		trf_return_from(stacks, stacks->top, transfer.target);
	else
		trf_open_doubt(stacks, transfer.target, TRF_FUNCTION_GAP, NULL);
	if (stacks->is_lost)
		stacks->slots.count = 0;
	stacks->is_lost = false;
}

static void stop(struct trf_stacks *stacks, struct trf_transfer ending)
{
	if (!stacks->stopped_at) {
		stacks->stopped_at = ending.cost;
		stacks->stopped_in = stacks->top;
	}
	stacks->expected = ending.target;
	if (trf_how_move(ending.how) == TRF_MOVE_GAP) {
		stacks->lost_only_calls = !stacks->is_lost && trf_how_link(ending.how);
		stacks->is_lost = true;
	}
}

/* At an exec, at an omission, and at the end of the thread. */
static void end_stack(struct trf_stacks *stacks)
{
	trf_settle(stacks);
	stacks->top = stacks->doubt.last_known = TRF_ROOT_FRAME;
	stacks->slots.count = stacks->scheduled.parked = stacks->scheduled.placed = 0;
}

/* Nothing that was known of the stack holds after @p ending. A pause is charged only up to there.
 */
static void forget_stack(struct trf_stacks *stacks, struct trf_transfer ending)
{
	charge_pause(stacks, ending.cost);
	end_stack(stacks);
	stacks->expected = stacks->jump_point = TRF_NO_RUN;
	stacks->thrower = TRF_ROOT_FRAME;
	stacks->is_lost = process_of(stacks)->is_whole = false;
	stacks->has_hints = true;
}

static void take_branch(struct trf_stacks *stacks, enum trf_move move, struct trf_transfer ending)
{
	enum trf_role role = trf_top_frame(stacks)->owner.role;
	bool is_return = trf_is_near_return(move);
	bool may_leap = !stacks->has_hints && (is_return || move == TRF_MOVE_INDIRECT_JUMP);

	if (TRF_MOVE_DEPTH(move) > 0)
		trf_take_call(stacks, ending);
	else if (may_leap && trf_follow_v8(stacks, ending.target, is_return))
		return;
	else if (may_leap && role == TRF_ROLE_SWITCHES)
		trf_switch_stacks(stacks, ending.target);
	else if (is_return || move == TRF_MOVE_FAR_RETURN)
		take_return(stacks, ending.target, !is_return);
	else if (may_leap && ending.target != TRF_RUN_NOWHERE &&
		 !trf_owner_of(stacks, ending.target).is_entry)
		jump(stacks, ending.target);
	else
		trf_go_on_in(stacks, stacks->top, ending.target);
	stacks->thrower = role == TRF_ROLE_THROWS ? stacks->top : TRF_ROOT_FRAME;
}

/* setjmp may hand over to another function by a jump, so its caller is noted as it is left. */
static void note_setjmp(struct trf_stacks *stacks)
{
	struct trf_frames *frames = stacks->frames;
	struct trf_frame top = *trf_top_frame(stacks);
	uint32_t caller = trf_frame_parent(frames, stacks->top);

	stacks->jump_point = trf_frame_link(frames, stacks->top);
	if (trf_frame(frames, caller)->kind == TRF_FRAME_CALL)
		stacks->top = trf_frames_push(frames, trf_frames_note_setjmp(frames, caller),
					      top.owner, stacks->jump_point, top.kind);
}

static void take_ending(struct trf_stacks *stacks, struct trf_transfer ending,
			const struct trf_hints *hints, const struct trf_hint *hint)
{
	enum trf_move move = hint ? hint->move : trf_how_move(ending.how);

	if (move == TRF_MOVE_ON)
		return;
	if (trf_is_omission(ending)) {
		forget_stack(stacks, ending);
		trf_abandon_stack(stacks);
		return;
	}
	if (hint && hint->lists_callers) {
		forget_stack(stacks, ending);
		trf_take_callers(stacks, hints, hint, ending.target);
		return;
	}
	if (hint && hint->kind == TRF_HINT_TIME)
		hint = NULL;
	if (move < TRF_BRANCH_MOVES && trf_top_frame(stacks)->owner.role == TRF_ROLE_SETS_JUMP)
		note_setjmp(stacks);
	if (move == TRF_MOVE_START)
		start(stacks, ending, hint);
	else if (move == TRF_MOVE_STOP || move == TRF_MOVE_GAP)
		stop(stacks, ending);
	else if (move == TRF_MOVE_INTERRUPT)
		trf_enter(stacks, stacks->top, ending.target, trf_how_link(ending.how),
			  TRF_FRAME_HANDLER);
	else if (hint)
		trf_take_hint(stacks, hint, ending.target);
	else
		take_branch(stacks, move, ending);
}

static void take_body(struct trf_stacks *stacks, const struct trf_digest *digest,
		      struct trf_digest_place *at)
{
	const struct trf_piece *piece = &digest->pieces.items[at->piece];

	if (piece->node_count)
		charge(stacks, trf_top_frame(stacks)->parent, &digest->nodes.items[at->node],
		       piece->node_count);
	if (piece->node_count && digest->seconds.count && stacks->charges &&
	    !stacks->frames->failed)
		stacks->frames->failed = !trf_charges_add_seconds(
			stacks->charges, &digest->seconds.items[at->node], piece->node_count);
	at->node += piece->node_count;
	for (size_t i = 0; i < piece->frame_count; i++) {
		const struct trf_piece_frame *frame = &digest->frames.items[at->frame++];

		if (i)
			trf_enter(stacks, stacks->top, frame->run, frame->link, TRF_FRAME_CALL);
		else
			trf_go_on_in(stacks, stacks->top, frame->run);
	}
	stacks->top_before_ending = stacks->top;
}

static void prepare_for_hint(struct trf_stacks *stacks, const struct trf_hints *hints,
			     const struct trf_hint *hint, uint32_t run)
{
	if (hint->move == TRF_MOVE_START && !stacks->is_lost)
		leave_restorer(stacks, run);
	if (hint->kind == TRF_HINT_ARRIVE || hint->kind == TRF_HINT_MOVE)
		trf_list_slots(stacks, hints, hint);
}

static bool must_wait(const struct trf_stacks *stacks, const struct trf_hint *hint)
{
	return hint->tsc && process_of(stacks)->threads.count > 1 &&
	       !trf_resumes_scheduled(stacks) && !trf_hint_stays_on_stack(stacks, hint);
}

/* The other threads have come to later resumptions, unless the clock is too coarse to say so. */
static bool is_order_sure(const struct trf_stacks *stacks, const struct trf_hint *hint)
{
	const struct trf_process_stacks *process = process_of(stacks);

	if (!hint || !hint->tsc)
		return process->switchers == trf_has_switched(stacks);
	if (hint->kind != TRF_HINT_TIME)
		return true;
	TRF_EACH(thread, &process->threads) {
		const struct trf_stacks *other = &stacks->all->threads[*thread];

		if (other->is_waiting && other->waits_from_tsc < hint->tsc)
			return false;
	}
	return !process->is_disordered;
}

/* Clocks are read only now and then, so the stack may be left at what seems a later time. */
static bool must_wait_longer(struct trf_stacks *stacks, const struct trf_hint *hint, uint32_t run)
{
	struct trf_process_stacks *process = process_of(stacks);

	if (hint->kind != TRF_HINT_TIME || !process->is_whole ||
	    !trf_resumes_too_early(stacks, run, process->is_disordered))
		return false;
	stacks->patience = 2 * stacks->patience + FIRST_PATIENCE;
	process->is_whole = stacks->patience < hint->tsc;
	process->is_disordered |= process->is_whole && stacks->patience > MOST_SKEW;
	return process->is_whole;
}

bool trf_stacks_join(struct trf_stacks *stacks, const struct trf_hints *hints,
		     const struct trf_digest *digest, struct trf_digest_place *at,
		     uint64_t *waits_until)
{
	struct trf_transfer ending = digest->pieces.items[at->piece].ending;
	const struct trf_hint *hint =
		trf_how_move(ending.how) == TRF_MOVE_HINTED ? &hints->all.items[at->hint] : NULL;

	stacks->ahead = &digest->pieces.items[at->piece + 1];
	stacks->ahead_count = digest->pieces.count - at->piece - 1;
	if (stacks->is_waiting) {
		stacks->is_waiting = hint && must_wait_longer(stacks, hint, ending.target);
	} else {
		take_body(stacks, digest, at);
		if (hint)
			prepare_for_hint(stacks, hints, hint, ending.target);
		stacks->is_waiting = hint && must_wait(stacks, hint);
		stacks->patience = 0;
	}
	if (hint && stacks->is_waiting) {
		trf_settle(stacks);
		stacks->waits_from_tsc = hint->earliest_tsc;
		*waits_until = hint->tsc + stacks->patience;
		return !stacks->frames->failed;
	}
	stacks->may_be_out_of_order = !is_order_sure(stacks, hint);
	at->piece++;
	at->hint += hint != NULL;
	if (!stacks->frames->failed)
		take_ending(stacks, ending, hints, hint);
	return !stacks->frames->failed;
}

bool trf_stacks_begin_batch(struct trf_stacks *stacks, uint32_t execs, bool follows_gap)
{
	if (stacks->is_waiting)
		return true;
	if (stacks->execs != execs)
		end_stack(stacks);
	stacks->is_lost |= follows_gap;
	stacks->lost_only_calls = false;
	stacks->execs = execs;
	return !stacks->frames->failed;
}

bool trf_all_stacks_end(struct trf_all_stacks *all)
{
	for (size_t i = 0; i < all->thread_count; i++)
		end_stack(&all->threads[i]);
	trf_parking_free(&all->parking);
	all->parking = (struct trf_parking){0};
	return !all->frames.failed;
}

/* Switches of stacks, told by where they go on. */
#include "stack/join/rules.h"

static struct trf_stint *current_stint(const struct trf_stacks *stacks)
{
	return &stacks->all->stints.items[stacks->stint];
}

struct trf_parker trf_parker_of(const struct trf_stacks *stacks)
{
	return (struct trf_parker){&stacks->all->parking, stacks->frames,
				   trf_hash(trf_pair(stacks->execs, stacks->process)),
				   stacks->thread};
}

static void begin_stint(struct trf_stacks *stacks, enum trf_stint_kind kind)
{
	struct trf_all_stacks *all = stacks->all;

	all->processes.items[stacks->process].switchers += !trf_has_switched(stacks);
	if (all->stints.count < UINT32_MAX &&
	    TRF_PUSH(&all->stints, (struct trf_stint){.thread = stacks->thread, .kind = kind}))
		stacks->stint = all->stints.count - 1;
	else
		all->frames.failed = true;
	stacks->is_coroutine = true;
	stacks->scheduled.parked = stacks->scheduled.placed = 0;
	stacks->jump_point = TRF_NO_RUN;
	stacks->slots.count = stacks->goroutine = 0;
}

void trf_abandon_stack(struct trf_stacks *stacks)
{
	if (stacks->is_coroutine)
		begin_stint(stacks, TRF_STINT_RESUMES);
	stacks->is_coroutine = false;
}

void trf_identify_stack(struct trf_stacks *stacks, uint32_t parked, uint32_t stint)
{
	struct trf_stint *stints = stacks->all->stints.items;
	bool is_sure = stint || !stacks->was_out_of_order;

	stacks->is_coroutine = trf_parked(trf_parker_of(stacks), parked)->thread == TRF_ANY_THREAD;
	stint = trf_unpark(trf_parker_of(stacks), parked, stint);
	if (stint && is_sure && stint < stacks->stint && !stints[stint].next) {
		stints[stint].next = stacks->stint;
		stints[stacks->stint].previous = stint;
	}
}

void trf_resume_stack(struct trf_stacks *stacks, uint32_t parked, uint32_t stint)
{
	begin_stint(stacks, TRF_STINT_RESUMES);
	stacks->top = trf_parked(trf_parker_of(stacks), parked)->frame;
	trf_identify_stack(stacks, parked, stint);
}

/* Coroutines with one entry function share a floor, so that their equal stacks are equal. */
static void begin_stack(struct trf_stacks *stacks, struct trf_owner owner, bool is_entry)
{
	struct trf_map *floors = &stacks->all->coroutine_floors;
	uint32_t floor = is_entry ? trf_map_get(floors, owner.function) : 0;

	if (!floor) {
		floor = trf_frames_add_floor(stacks->frames);
		stacks->frames->failed |=
			floor && is_entry && !trf_map_set(floors, owner.function, floor);
	}
	stacks->top = trf_frames_push(stacks->frames, floor, owner, TRF_NO_RUN, TRF_FRAME_CALL);
}

/*
 * A function that calls setjmp, and then itself calls for a switch, will be resumed by a longjmp.
 * Returns its stack as it was in setjmp, or the root.
 */
static uint32_t stack_in_setjmp(struct trf_stacks *stacks)
{
	struct trf_frames *frames = stacks->frames;
	uint32_t function = trf_owner_of(stacks, stacks->jump_point).function, at = stacks->top;

	for (int i = 0; stacks->jump_point && at && i < TRF_NEAR_FRAMES; i++) {
		struct trf_owner owner = trf_frame(frames, at)->owner;

		at = trf_frame_parent(frames, at);
		if ((owner.role == TRF_ROLE_UNWINDS || owner.role == TRF_ROLE_SWITCHES) &&
		    trf_frame(frames, at)->called_setjmp &&
		    trf_frame(frames, at)->owner.function == function)
			return trf_frames_push(frames, at, owner, stacks->jump_point,
					       TRF_FRAME_CALL);
	}
	return TRF_ROOT_FRAME;
}

static void park(struct trf_stacks *stacks, uint64_t goroutine)
{
	struct trf_parker parker = trf_parker_of(stacks);

	trf_settle(stacks);
	if (stacks->is_coroutine)
		parker.thread = TRF_ANY_THREAD;
	if (!stacks->has_hints)
		trf_park(parker, stack_in_setjmp(stacks), stacks->stint);
	stacks->scheduled.stint = stacks->stint;
	stacks->scheduled.parked = trf_park(parker, stacks->top, stacks->stint);
	stacks->scheduled.placed = trf_place(parker, stacks->scheduled.parked, stacks->stint,
					     &stacks->slots, goroutine);
}

void trf_leave_stack(struct trf_stacks *stacks)
{
	if (current_stint(stacks)->kind != TRF_STINT_SCHEDULES)
		park(stacks, 0);
}

static void enter_scheduler(struct trf_stacks *stacks)
{
	struct trf_owner parking = trf_top_frame(stacks)->owner;

	stacks->is_coroutine = true;
	park(stacks, stacks->goroutine);

	__typeof__(stacks->scheduled) scheduled = stacks->scheduled;
	begin_stint(stacks, TRF_STINT_SCHEDULES);
	stacks->scheduled = scheduled;
	begin_stack(stacks, parking, true);
}

void trf_take_call(struct trf_stacks *stacks, struct trf_transfer call)
{
	if (trf_top_frame(stacks)->owner.role == TRF_ROLE_PARKS)
		enter_scheduler(stacks);
	trf_enter(stacks, stacks->top, call.target, trf_how_link(call.how), TRF_FRAME_CALL);
}

bool trf_resumes_scheduled(const struct trf_stacks *stacks)
{
	uint32_t caller = trf_frame_parent(stacks->frames, stacks->top);

	return stacks->scheduled.parked &&
	       trf_frame(stacks->frames, caller)->owner.role == TRF_ROLE_RESUMES;
}

bool trf_is_awaited_by_a_stack(const struct trf_stacks *stacks, uint32_t run)
{
	struct trf_suspects found;

	trf_parking_find(trf_parker_of(stacks), run, false, &found);
	return found.count;
}

static void find_callers(const struct trf_stacks *stacks, uint32_t run, bool out_of_order,
			 struct trf_suspects *callers)
{
	trf_parking_find(trf_parker_of(stacks), run, out_of_order, callers);
	if (trf_look_ahead(stacks, callers) == TRF_NONE_FITS)
		callers->count = 0;
}

static bool is_on_stack(const struct trf_stacks *stacks, uint32_t function)
{
	uint32_t at = stacks->top;

	while (at && trf_frame(stacks->frames, at)->owner.function != function)
		at = trf_frame_parent(stacks->frames, at);
	return at;
}

bool trf_resumes_too_early(const struct trf_stacks *stacks, uint32_t run, bool out_of_order)
{
	struct trf_suspects callers;

	if (trf_owner_of(stacks, run).is_entry ||
	    is_on_stack(stacks, trf_owner_of(stacks, run).function))
		return false;
	find_callers(stacks, run, out_of_order, &callers);
	return !callers.count;
}

static void go_on_with_one_of(struct trf_stacks *stacks, uint32_t run,
			      const struct trf_suspects *callers)
{
	struct trf_owner owner = trf_owner_of(stacks, run);

	trf_leave_stack(stacks);
	if (callers->count == 1) {
		trf_resume_stack(stacks, callers->all[0].parked, 0);
		trf_return_from(stacks, stacks->top, run);
	} else if (!callers->count && (owner.is_entry || stacks->has_hints)) {
		begin_stint(stacks, owner.is_entry ? TRF_STINT_BEGINS : TRF_STINT_RESUMES);
		begin_stack(stacks, owner, owner.is_entry);
	} else {
		begin_stint(stacks, TRF_STINT_RESUMES);
		trf_open_doubt(stacks, run, TRF_FUNCTION_UNKNOWN, callers->count ? callers : NULL);
	}
}

void trf_switch_stacks(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_suspects callers;

	trf_settle(stacks);
	if (trf_resumes_scheduled(stacks)) {
		trf_resume_stack(stacks, stacks->scheduled.parked, stacks->scheduled.stint);
		if (trf_returns_to(stacks, stacks->top, run))
			trf_return_from(stacks, stacks->top, run);
		else if (!trf_unwind(stacks, run))
			trf_open_doubt(stacks, run, TRF_FUNCTION_UNKNOWN, NULL);
		return;
	}
	stacks->was_out_of_order = stacks->may_be_out_of_order;
	find_callers(stacks, run, stacks->was_out_of_order, &callers);
	if (!callers.count && trf_returns_to(stacks, stacks->top, run))
		trf_return_from(stacks, stacks->top, run);
	else if (callers.count || trf_owner_of(stacks, run).is_entry || !trf_unwind(stacks, run))
		go_on_with_one_of(stacks, run, &callers);
}

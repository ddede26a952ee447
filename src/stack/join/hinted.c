/*
 * Unwinding and switches as the recorder's hints tell them. A slot is where a frame's return
 * address lies. Suppose that main calls f, f calls g and g calls longjmp, with the slots 0x900,
 * 0x8c0 and 0x880. A jump that leaves the stack pointer at 0x8c8, just above g's slot, goes on in
 * f.
 */
#include "stack/join/rules.h"

/* A frame whose end is not known is taken to be no larger than this. */
enum { LARGEST_FRAME = 1 << 16 };

static uint64_t address_of(uint64_t slot)
{
	return slot & ~(uint64_t)TRF_SLOT_IS_APART;
}

void trf_list_slots(struct trf_stacks *stacks, const struct trf_hints *hints,
		    const struct trf_hint *hint)
{
	trf_slots *slots = &stacks->slots;

	slots->count -= hint->is_cut ? slots->count : TRF_MIN(slots->count, hint->ended);
	for (size_t i = 0; i < hint->count; i++)
		stacks->frames->failed |=
			!TRF_PUSH(slots, hints->slots.items[hint->first_slot + i]);
}

/* Where a stack pointer lies in a stack. */
struct landing {
	size_t dropped; /* The frames below it. */
	enum { MISSES, INSIDE, CLOSE } fit;
};

/*
 * A frame may hold a whole other stack in an array. So only a place that is close above a callee's
 * slot is surely the frame's own.
 */
static struct landing find_landing(const trf_slots *slots, uint64_t sp)
{
	struct landing best = {0};

	for (size_t i = slots->count; i--;) {
		uint64_t slot = address_of(slots->items[i]);
		uint64_t above = i ? address_of(slots->items[i - 1]) : slot;
		bool is_apart = slots->items[i] & TRF_SLOT_IS_APART;
		size_t dropped = slots->count - i;

		if (sp == slot + sizeof(slot))
			return (struct landing){dropped, CLOSE};
		if (is_apart ? i && above - sp <= TRF_STACK_NEAR : sp > slot && sp <= above)
			return (struct landing){
				dropped, is_apart || sp - slot <= TRF_STACK_SLACK ? CLOSE : INSIDE};
	}
	if (slots->count && address_of(*TRF_LAST(slots)) - sp <= LARGEST_FRAME)
		best.fit = INSIDE;
	return best;
}

/* The outermost of the @p count innermost frames, as far as they are known. */
static uint32_t last_dropped(const struct trf_frames *frames, uint32_t frame, size_t count)
{
	for (uint32_t caller; count > 1; count--, frame = caller) {
		caller = trf_frame_parent(frames, frame);
		if (trf_frame(frames, caller)->kind >= TRF_FRAME_LABEL)
			break;
	}
	return frame;
}

static void drop(struct trf_stacks *stacks, size_t count, uint32_t run)
{
	if (count)
		trf_return_from(stacks, last_dropped(stacks->frames, stacks->top, count), run);
	else
		trf_go_on_in(stacks, stacks->top, run);
}

static void land(struct trf_stacks *stacks, struct landing landing, uint32_t run)
{
	/* The recorder may have seen the stack pointer before the last few pops. */
	if (!landing.dropped && trf_returns_to(stacks, stacks->top, run))
		landing.dropped = 1;
	stacks->slots.count -= landing.dropped;
	drop(stacks, landing.dropped, run);
}

/* Whether the code at @p run belongs in the frame of stack @p top that the landing is in. */
static bool is_borne_out(const struct trf_stacks *stacks, uint32_t top, struct landing landing,
			 uint32_t run)
{
	struct trf_owner owner = trf_owner_of(stacks, run);
	uint32_t last = last_dropped(stacks->frames, top, landing.dropped);
	uint32_t frame = landing.dropped ? trf_frame_parent(stacks->frames, last) : top;

	return landing.fit && (!owner.is_entry || owner.role == TRF_ROLE_INTERPRETS) &&
	       (owner.is_entry || trf_returns_to(stacks, last, run) ||
		trf_frame(stacks->frames, frame)->owner.function == owner.function);
}

static void resume(struct trf_stacks *stacks, uint32_t number, struct landing landing, uint32_t run)
{
	struct trf_parker parker = trf_parker_of(stacks);
	struct trf_placed placed = *trf_placed(parker, number);

	trf_leave_stack(stacks);
	trf_resume_stack(stacks, placed.parked, placed.stint);
	trf_unplace(parker, number, &stacks->slots);
	land(stacks, landing, run);
}

static bool is_belied(const struct trf_stacks *stacks, uint32_t top, struct landing landing,
		      uint32_t run)
{
	size_t dropped = landing.dropped ? landing.dropped : trf_returns_to(stacks, top, run);
	struct trf_suspects suspects = {.count = 1};

	suspects.all->frame = dropped ? trf_frame_parent(stacks->frames,
							 last_dropped(stacks->frames, top, dropped))
				      : top;
	return trf_may_miss_switches(stacks) && trf_look_ahead(stacks, &suspects) == TRF_NONE_FITS;
}

static bool try_stack(struct trf_stacks *stacks, uint32_t number, uint64_t sp, uint32_t run)
{
	struct trf_parker parker = trf_parker_of(stacks);
	const struct trf_placed *placed = trf_placed(parker, number);
	struct landing landing = find_landing(&placed->slots, sp);
	uint32_t top = trf_parked(parker, placed->parked)->frame;
	bool fits =
		is_borne_out(stacks, top, landing, run) && !is_belied(stacks, top, landing, run);

	if (fits)
		resume(stacks, number, landing, run);
	return fits;
}

/* Go copies a parked stack to make it larger or smaller. */
static bool try_goroutine(struct trf_stacks *stacks, uint32_t number, uint64_t sp, uint32_t run)
{
	struct trf_parker parker = trf_parker_of(stacks);
	struct trf_placed *placed = trf_placed(parker, number);

	if (!placed->parked)
		return false;
	if (trf_returns_to(stacks, trf_parked(parker, placed->parked)->frame, run)) {
		uint64_t moved_by = sp - sizeof(sp) - address_of(*TRF_LAST(&placed->slots));

		TRF_EACH(slot, &placed->slots)
			*slot += moved_by;
	}
	return try_stack(stacks, number, sp, run);
}

static bool resume_placed(struct trf_stacks *stacks, const struct trf_hint *hint, uint32_t run)
{
	struct trf_parker parker = trf_parker_of(stacks);
	uint32_t number = trf_resumes_scheduled(stacks) ? stacks->scheduled.placed
			  : hint->r14			? trf_placed_goroutine(parker, hint->r14)
							: 0;

	if (number && try_goroutine(stacks, number, hint->sp, run))
		return true;
	for (unsigned attempt = 0; trf_placed_near(parker, hint->sp, attempt, &number); attempt++)
		if (number && try_stack(stacks, number, hint->sp, run))
			return true;
	return false;
}

bool trf_hint_stays_on_stack(const struct trf_stacks *stacks, const struct trf_hint *hint)
{
	return find_landing(&stacks->slots, hint->sp).fit == CLOSE;
}

static void arrive(struct trf_stacks *stacks, const struct trf_hint *hint, uint32_t run)
{
	struct landing landing = find_landing(&stacks->slots, hint->sp);
	uint32_t stint = stacks->stint;

	if (landing.fit == CLOSE) {
		land(stacks, landing, run);
		return;
	}
	if (!resume_placed(stacks, hint, run)) {
		if (is_borne_out(stacks, stacks->top, landing, run))
			land(stacks, landing, run);
		else
			trf_switch_stacks(stacks, run);
	}
	if (stacks->stint != stint)
		stacks->goroutine = hint->r14;
}

void trf_take_hint(struct trf_stacks *stacks, const struct trf_hint *hint, uint32_t run)
{
	if (hint->pushes)
		trf_enter(stacks, stacks->top, run, stacks->expected, TRF_FRAME_HANDLER);
	else if (hint->kind == TRF_HINT_ARRIVE)
		arrive(stacks, hint, run);
	else
		drop(stacks, hint->kind == TRF_HINT_DROP ? hint->count : 0, run);
}

void trf_take_callers(struct trf_stacks *stacks, const struct trf_hints *hints,
		      const struct trf_hint *hint, uint32_t run)
{
	struct trf_caller caller = {.link = TRF_NO_RUN};

	/* On the root, equal lists make one stack. With no list, returns will show the callers. */
	if (!hint->count)
		stacks->top = trf_frames_add_floor(stacks->frames);
	else if (hint->is_cut)
		stacks->top =
			trf_frames_push_label(stacks->frames, TRF_ROOT_FRAME, TRF_FUNCTION_UNKNOWN);
	else
		stacks->top = TRF_ROOT_FRAME;
	for (size_t i = 0; i <= hint->count; i++) {
		union trf_caller_slot next = {.caller.run = run};

		if (i < hint->count)
			next.slot = hints->slots.items[hint->first_slot + i];
		trf_enter(stacks, stacks->top, next.caller.run, caller.link,
			  caller.was_interrupted ? TRF_FRAME_HANDLER : TRF_FRAME_CALL);
		caller = next.caller;
	}
}

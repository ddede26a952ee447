/* Shared by the files that hold the rules for unusual control flow. Each moves stacks->top. */
#ifndef TRF_STACK_JOIN_RULES_H
#define TRF_STACK_JOIN_RULES_H

#include "stack/join/stacks.h"

/* How far below the top the frame of an unwinder, or of a recursion's label, is looked for. */
enum { TRF_NEAR_FRAMES = 32 };

static inline struct trf_owner trf_owner_of(const struct trf_stacks *stacks, uint32_t run)
{
	return stacks->all->graph->owners[run];
}

static inline const struct trf_frame *trf_top_frame(const struct trf_stacks *stacks)
{
	return trf_frame(stacks->frames, stacks->top);
}

static inline void trf_go_on_in(struct trf_stacks *stacks, uint32_t frame, uint32_t run)
{
	stacks->top = trf_frames_replace(stacks->frames, frame, trf_owner_of(stacks, run));
}

static inline void trf_enter(struct trf_stacks *stacks, uint32_t parent, uint32_t run,
			     uint32_t link, enum trf_frame_kind kind)
{
	stacks->top =
		trf_frames_push(stacks->frames, parent, trf_owner_of(stacks, run), link, kind);
}

static inline bool trf_returns_to(const struct trf_stacks *stacks, uint32_t frame, uint32_t run)
{
	return trf_frame_returns_to(stacks->frames, frame, run);
}

static inline bool trf_has_switched(const struct trf_stacks *stacks)
{
	return stacks->all->stints.items[stacks->stint].kind != TRF_STINT_OPENS;
}

/* If so, a parked stack may have ended unseen, and another may now lie in its place. */
static inline bool trf_may_miss_switches(const struct trf_stacks *stacks)
{
	return stacks->all->has_losses || !stacks->all->processes.items[stacks->process].is_whole;
}

static inline bool trf_is_near_return(enum trf_move move)
{
	return move == TRF_MOVE_RETURN || move == TRF_MOVE_COMPRESSED_RETURN;
}

/* foresight.c: keeps the suspects that the coming returns fit, unless that is none. */
enum trf_foresight { TRF_NONE_FITS, TRF_SOME_FIT, TRF_NO_MORE_TO_LEARN };
enum trf_foresight trf_look_ahead(const struct trf_stacks *stacks, struct trf_suspects *suspects);

/* unwinding.c: returns, longjmp and exceptions. */
void trf_settle(struct trf_stacks *stacks);
void trf_open_doubt(struct trf_stacks *stacks, uint32_t run, uint32_t label,
		    const struct trf_suspects *suspects);

/* Leaves @p frame for its caller, at @p run. */
void trf_return_from(struct trf_stacks *stacks, uint32_t frame, uint32_t run);

/* These two are false, with no frame left, if none returns to @p run or is in its function. */
bool trf_return_deeper(struct trf_stacks *stacks, uint32_t run);
bool trf_unwind(struct trf_stacks *stacks, uint32_t run);

/* The innermost that is near the top, or the root. */
uint32_t trf_frame_with_role(const struct trf_stacks *stacks, enum trf_role role);

/* switching.c: coroutines, as far as control flow shows them. */
struct trf_parker trf_parker_of(const struct trf_stacks *stacks);

/* Parks the stack, unless it is a scheduler's. */
void trf_leave_stack(struct trf_stacks *stacks);

/* The thread goes on with a stack that is not known, so a coroutine's strand ends here. */
void trf_abandon_stack(struct trf_stacks *stacks);

/* Goes on with the stack of one of the parked, whose top frame is still to be left. */
void trf_resume_stack(struct trf_stacks *stacks, uint32_t parked, uint32_t stint);

/* Says which of the parked the stack has turned out to be. */
void trf_identify_stack(struct trf_stacks *stacks, uint32_t parked, uint32_t stint);

/* Whether a scheduler hands control straight back to the stack that entered it. */
bool trf_resumes_scheduled(const struct trf_stacks *stacks);
bool trf_is_awaited_by_a_stack(const struct trf_stacks *stacks, uint32_t run);

/* Whether a switch to @p run resumes a stack that no thread is seen to have left yet. */
bool trf_resumes_too_early(const struct trf_stacks *stacks, uint32_t run, bool out_of_order);

/* A transfer to @p run that is, or may be, a switch. */
void trf_switch_stacks(struct trf_stacks *stacks, uint32_t run);

/* With a call, a function that has TRF_ROLE_PARKS goes over to its scheduler's stack. */
void trf_take_call(struct trf_stacks *stacks, struct trf_transfer call);

/* v8.c: false unless the return or jump to @p run is part of an exception or a deoptimization. */
bool trf_follow_v8(struct trf_stacks *stacks, uint32_t run, bool is_return);

/* hinted.c: what the recorder has said. The first brings stacks->slots up to date. */
void trf_list_slots(struct trf_stacks *stacks, const struct trf_hints *hints,
		    const struct trf_hint *hint);
bool trf_hint_stays_on_stack(const struct trf_stacks *stacks, const struct trf_hint *hint);
void trf_take_hint(struct trf_stacks *stacks, const struct trf_hint *hint, uint32_t run);

/* Replaces the stack with the callers that a hint lists, and a frame for @p run on top. */
void trf_take_callers(struct trf_stacks *stacks, const struct trf_hints *hints,
		      const struct trf_hint *hint, uint32_t run);

#endif

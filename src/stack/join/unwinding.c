/* Leaving frames: by returns, longjmp and exceptions. */
#include "stack/join/rules.h"

void trf_settle(struct trf_stacks *stacks)
{
	struct trf_doubt *doubt = &stacks->doubt;

	if (!doubt->floor)
		return;
	stacks->top =
		trf_doubt_settle(doubt, stacks->frames, stacks->all->graph->owners, stacks->top);
	if (doubt->suspects.count == 1 && doubt->suspects.items->parked) {
		trf_identify_stack(stacks, doubt->suspects.items->parked, 0);
		return;
	}
	TRF_EACH(suspect, &doubt->suspects)
		if (suspect->parked)
			trf_parked(trf_parker_of(stacks), suspect->parked)->is_mixed = true;
}

void trf_open_doubt(struct trf_stacks *stacks, uint32_t run, uint32_t label,
		    const struct trf_suspects *suspects)
{
	trf_settle(stacks);
	stacks->top = trf_doubt_open(&stacks->doubt, stacks->frames, stacks->top,
				     trf_owner_of(stacks, run), label, suspects);
}

void trf_return_from(struct trf_stacks *stacks, uint32_t frame, uint32_t run)
{
	struct trf_frames *frames = stacks->frames;
	uint32_t caller = trf_frame_parent(frames, frame);

	if (trf_frame(frames, caller)->kind == TRF_FRAME_LABEL) {
		trf_open_doubt(stacks, run, trf_frame(frames, caller)->owner.function, NULL);
		stacks->doubt.before = caller;
		stacks->doubt.returned_to = trf_owner_of(stacks, run).function;
		return;
	}
	if (trf_frame(frames, caller)->kind == TRF_FRAME_FLOOR)
		trf_frames_fill(frames, caller, trf_owner_of(stacks, run), run);
	trf_go_on_in(stacks, caller, run);
	if (caller == stacks->doubt.floor && trf_doubt_narrow(&stacks->doubt, frames))
		trf_settle(stacks);
}

bool trf_return_deeper(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_frames *frames = stacks->frames;

	for (uint32_t at = stacks->top; trf_frame_exists(frames, at);
	     at = trf_frame_parent(frames, at)) {
		if (trf_returns_to(stacks, at, run)) {
			/* The frames that it skips may have ended in an earlier longjmp. */
			trf_frames_lose_bets(frames, stacks->top);
			trf_return_from(stacks, at, run);
			return true;
		}
	}
	return false;
}

uint32_t trf_frame_with_role(const struct trf_stacks *stacks, enum trf_role role)
{
	uint32_t at = stacks->top;

	for (int i = 0; i < TRF_NEAR_FRAMES && at; i++, at = trf_frame_parent(stacks->frames, at))
		if (trf_frame(stacks->frames, at)->owner.role == role)
			return at;
	return TRF_ROOT_FRAME;
}

enum evidence { SAME_FUNCTION, CALLED_SETJMP, HAS_LANDING_PAD };

/* The frames in which a jump to @p run may go on. The surer kinds of evidence push out the rest. */
static enum evidence find_catchers(const struct trf_stacks *stacks, uint32_t run,
				   struct trf_suspects *found)
{
	const struct trf_frames *frames = stacks->frames;
	uint32_t function = trf_owner_of(stacks, run).function;
	enum evidence best = SAME_FUNCTION;

	found->count = 0;
	for (uint32_t callee = stacks->top, at;
	     best != HAS_LANDING_PAD &&
	     trf_frame_exists(frames, at = trf_frame_parent(frames, callee));
	     callee = at) {
		const struct trf_frame *frame = trf_frame(frames, at);
		enum evidence evidence = frame->called_setjmp ? CALLED_SETJMP : SAME_FUNCTION;

		if (frame->owner.function != function)
			continue;
		if (trf_graph_lands_at(stacks->all->graph, trf_frame_link(frames, callee), run))
			evidence = HAS_LANDING_PAD;
		if (evidence > best) {
			best = evidence;
			found->count = 0;
		}
		if (evidence == best && (best != CALLED_SETJMP || found->count < TRF_MAX_SUSPECTS))
			trf_suspects_add(found, at, 0);
	}
	return best;
}

bool trf_unwind(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_suspects catchers;
	enum evidence evidence = find_catchers(stacks, run, &catchers);

	/* More frames that could catch it may lie under the floor. */
	if (evidence != HAS_LANDING_PAD && stacks->doubt.floor &&
	    (catchers.count != 1 || stacks->doubt.suspects.count)) {
		trf_settle(stacks);
		evidence = find_catchers(stacks, run, &catchers);
	}

	bool is_final =
		catchers.count > 1 && trf_look_ahead(stacks, &catchers) == TRF_NO_MORE_TO_LEARN;
	if (catchers.count == 1) {
		trf_go_on_in(stacks, catchers.all[0].frame, run);
	} else if (is_final && evidence == CALLED_SETJMP) {
		trf_go_on_in(stacks,
			     trf_frames_bet(stacks->frames, catchers.all[catchers.count - 1].frame,
					    catchers.all[0].frame),
			     run);
	} else if (catchers.count) {
		trf_open_doubt(stacks, run, TRF_FUNCTION_UNKNOWN, &catchers);
		stacks->doubt.bets = evidence == CALLED_SETJMP;
	}
	return catchers.count;
}

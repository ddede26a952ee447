/* V8's exceptions and deoptimizations, in a trace with no hints. */
#include "stack/join/rules.h"

static void find_frames(const struct trf_stacks *stacks, const struct trf_owner *wanted,
			struct trf_suspects *found)
{
	const struct trf_frames *frames = stacks->frames;

	found->count = 0;
	for (uint32_t at = stacks->top; trf_frame(frames, at)->kind < TRF_FRAME_LABEL;
	     at = trf_frame_parent(frames, at)) {
		struct trf_owner owner = trf_frame(frames, at)->owner;

		if (!wanted || owner.function == wanted->function)
			trf_suspects_add(found, at, 0);
		if (owner.role == TRF_ROLE_CATCHES_ALL)
			break;
	}
}

/* All interpreted functions share their code, so only the returns that follow tell which caught. */
static void catch_exception(struct trf_stacks *stacks, uint32_t run)
{
	struct trf_owner owner = trf_owner_of(stacks, run);
	struct trf_suspects catchers;

	trf_settle(stacks);
	find_frames(stacks, &owner, &catchers);
	if (!catchers.count)
		find_frames(stacks, NULL, &catchers);
	if (catchers.count == 1)
		trf_go_on_in(stacks, catchers.all[0].frame, run);
	else
		trf_open_doubt(stacks, run, TRF_FUNCTION_UNKNOWN, &catchers);
}

bool trf_follow_v8(struct trf_stacks *stacks, uint32_t run, bool is_return)
{
	const struct trf_frame *top = trf_top_frame(stacks);
	struct trf_owner owner = trf_owner_of(stacks, run);
	bool is_rebuilt = is_return && owner.is_entry;

	if (!is_return && stacks->top == stacks->thrower)
		catch_exception(stacks, run);
	else if (is_rebuilt && owner.role == TRF_ROLE_DEOPTIMIZED)
		trf_go_on_in(stacks, stacks->top, run);
	else if (is_rebuilt && owner.role == TRF_ROLE_INTERPRETS)
		/* The optimized frame stays, for each of the interpreter's in turn to return to. */
		trf_enter(stacks,
			  top->owner.role == TRF_ROLE_DEOPTIMIZED ? top->parent : stacks->top, run,
			  TRF_NO_RUN, TRF_FRAME_CALL);
	else
		return false;
	stacks->thrower = TRF_ROOT_FRAME;
	return true;
}

#include "stack/ending_calls.h"

/* As the stack before: the top frame of the stack after was called, whatever came before. */
static const uint32_t SURE = UINT32_MAX;

struct trf_stack_change {
	uint32_t before, after;
	uint64_t count;
};

static bool count(struct trf_ending_calls *calls, uint32_t before, uint32_t after)
{
	uint32_t found = TRF_MAP_INTERN(&calls->index, trf_pair(before, after), &calls->changes,
					(struct trf_stack_change){before, after, 0});

	if (found)
		calls->changes.items[found - 1].count++;
	return found;
}

bool trf_ending_calls_note(struct trf_ending_calls *calls, const struct trf_stacks *stacks,
			   const struct trf_piece *piece, const struct trf_hint *hint)
{
	uint32_t before = piece->frame_count ? stacks->top_before_ending : calls->top;
	bool switches = stacks->stint != (calls->stint ? calls->stint : stacks->thread + 1);
	enum trf_stint_kind kind = stacks->all->stints.items[stacks->stint].kind;
	enum trf_move move = trf_how_move(piece->ending.how);

	calls->top = stacks->top;
	calls->stint = stacks->stint;
	if (switches)
		return (kind != TRF_STINT_BEGINS && kind != TRF_STINT_SCHEDULES) ||
		       count(calls, SURE, stacks->top);
	if (trf_is_omission(piece->ending) || (hint && hint->lists_callers))
		return !hint || !hint->pushes || count(calls, SURE, stacks->top);
	if (before == stacks->top || (move > TRF_MOVE_INTERRUPT &&
				      !stacks->all->graph->owners[piece->ending.target].is_entry))
		return true;
	return count(calls, before, stacks->top);
}

static bool is_same_call(const struct trf_frames *frames, uint32_t a, uint32_t b)
{
	return trf_frame(frames, a)->owner.function == trf_frame(frames, b)->owner.function &&
	       trf_links_agree(frames, trf_frame_link(frames, a), trf_frame_link(frames, b));
}

/* Whether the top frame is the only one of the stack after that the stack before did not have. */
static bool enters_one_frame(const struct trf_frames *frames, const uint32_t *depths,
			     uint32_t before, uint32_t after)
{
	if (!depths[before] || depths[before] + 1 < depths[after])
		return false;
	while (depths[before] > depths[after])
		before = trf_frame_parent(frames, before);
	if (depths[before] == depths[after]) {
		if (is_same_call(frames, before, after))
			return false;
		before = trf_frame_parent(frames, before);
	}
	for (after = trf_frame_parent(frames, after); depths[after] && after != before;
	     after = trf_frame_parent(frames, after), before = trf_frame_parent(frames, before))
		if (!is_same_call(frames, before, after))
			return false;
	return true;
}

bool trf_ending_calls_charge(const struct trf_ending_calls *calls, const struct trf_frames *frames,
			     const uint32_t *depths, struct trf_charges *charges)
{
	TRF_EACH(change, &calls->changes) {
		const struct trf_frame *top = trf_frame(frames, change->after);
		const struct trf_piece_node node = {TRF_PIECE_BASE, top->owner.scope, 0};

		if (depths[change->after] &&
		    (change->before == SURE ||
		     enters_one_frame(frames, depths, change->before, change->after)) &&
		    !(trf_charges_add(charges, frames, top->parent, &node, 1) &&
		      trf_charges_add_seconds(charges, &change->count, 1)))
			return false;
	}
	return true;
}

void trf_ending_calls_free(struct trf_ending_calls *calls)
{
	free(calls->changes.items);
	trf_map_free(&calls->index);
}

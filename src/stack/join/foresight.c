/*
 * A longjmp or a switch of stacks may fit several frames. The returns that follow tell which it
 * went to, and they can be read ahead, as the endings of the next pieces.
 */
#include "stack/join/rules.h"

enum { MOST_PIECES = 64 };

struct returns {
	uint32_t targets[MOST_PIECES];
	size_t count;
	bool are_all; /* Another such jump comes before any more returns. */
};

/* Finds the returns that leave the frame that the next piece starts in, and then its callers. */
static void find_returns(const struct trf_stacks *stacks, struct returns *returns)
{
	size_t depth = 0;

	returns->count = returns->are_all = 0;
	for (size_t i = 0; i < TRF_MIN(stacks->ahead_count, MOST_PIECES); i++) {
		const struct trf_piece *piece = &stacks->ahead[i];
		enum trf_move move = trf_how_move(piece->ending.how);
		bool goes_on = i && move == TRF_MOVE_START &&
			       trf_graph_is_same_place(stacks->all->graph, piece->ending.target,
						       piece[-1].ending.target);

		/* A return that ends a piece which made its call may be a switch too. */
		if (trf_is_near_return(move) && (piece->is_in_switch || piece->frame_count > 1))
			return;
		depth += piece->frame_count - (piece->frame_count > 0);
		if (trf_is_near_return(move) && depth) {
			depth--;
		} else if (trf_is_near_return(move)) {
			returns->targets[returns->count++] = piece->ending.target;
		} else if (!goes_on && move != TRF_MOVE_ON && move != TRF_MOVE_JUMP &&
			   move != TRF_MOVE_STOP) {
			returns->are_all = move == TRF_MOVE_INDIRECT_JUMP;
			return;
		}
	}
}

static bool fits(const struct trf_stacks *stacks, uint32_t frame, const struct returns *returns)
{
	for (size_t i = 0; i < returns->count && trf_frame_link(stacks->frames, frame); i++) {
		/* A signal's handler returns to the start of a restorer. */
		if (!trf_returns_to(stacks, frame, returns->targets[i]))
			return trf_frame(stacks->frames, frame)->kind != TRF_FRAME_CALL &&
			       trf_owner_of(stacks, returns->targets[i]).is_entry;
		frame = trf_frame_parent(stacks->frames, frame);
	}
	return true;
}

enum trf_foresight trf_look_ahead(const struct trf_stacks *stacks, struct trf_suspects *suspects)
{
	struct returns returns;
	size_t kept = 0;

	if (suspects->count > TRF_MAX_SUSPECTS)
		return TRF_SOME_FIT;
	find_returns(stacks, &returns);
	for (size_t i = 0; i < suspects->count; i++)
		if (fits(stacks, suspects->all[i].frame, &returns))
			suspects->all[kept++] = suspects->all[i];
	if (!kept)
		return TRF_NONE_FITS;
	suspects->count = kept;
	return returns.are_all ? TRF_NO_MORE_TO_LEARN : TRF_SOME_FIT;
}

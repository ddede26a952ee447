/* The calls of plain transfers, which are nearly all. */
#include "query/calls/shown.h"

void trf_show_with_inlines(struct replayed_calls *calls, size_t kept, uint64_t id, bool is_unseen)
{
	const trf_open_calls *stack = &calls->replay.stack;

	close_down_to(calls, count_shown(calls, kept), id, is_unseen);
	for (size_t frame = kept - (kept > 0); frame < stack->count; frame++) {
		size_t at = count_shown(calls, frame);

		calls->failed |= !trf_inline_chain_list(&calls->chain, &calls->trace->functions,
							stack->items[frame].scope);
		for (; at < calls->shown.count && calls->chain.scopes.count &&
		       calls->shown.items[at].scope == *TRF_LAST(&calls->chain.scopes);
		     at++)
			calls->chain.scopes.count--;
		close_down_to(calls, at, id, is_unseen);
		while (calls->chain.scopes.count)
			enter(calls, calls->chain.scopes.items[--calls->chain.scopes.count], frame,
			      id, is_unseen);
	}
}

static inline void follow(struct replayed_calls *calls, const struct trf_transfer *transfer,
			  uint64_t id, uint64_t tsc)
{
	size_t kept = trf_replay_follow(&calls->replay.stack, calls->history->table->graph.owners,
					transfer);

	pass_time(calls, tsc);
	note_pause(calls, trf_how_move(transfer->how), id);
	if (calls->has_begun)
		show(calls, kept, id, false);
}

/* Without a sieve, nearly all of the time goes here. */
static __attribute__((flatten)) void follow_row(struct replayed_calls *calls,
						struct trf_transfer_row row)
{
	for (size_t i = 0; i < row.count; i++)
		follow(calls, &row.transfers[i], row.first_id + trf_row_instructions(&row, i),
		       TRF_MIN(row.transfers[i].cost, row.end_tsc));
}

/* Takes the row's first transfers, and returns how many. */
static __attribute__((flatten)) size_t sift_row(struct replayed_calls *calls,
						const struct trf_transfer_row *row)
{
	const struct trf_calls_pass *pass = calls->sifter;
	struct trf_sifter *sifter = calls->quick;

	sifter->owners = calls->history->table->graph.owners;
	sifter->function = TRF_LAST(&calls->shown)->scope;
	sifter->depth = calls->shown.count - 1;
	sifter->ticks = calls->ticks;
	sifter->is_plain = true;
	sifter->names_callers = pass->needs_callers;
	sifter->below_ticks = calls->sift_below;
	sifter->from_depth = TRF_MIN(calls->sift_depth, UINT32_MAX);

	size_t taken = (pass->sift ? trf_sift_all : trf_sift_short)(sifter, row);
	if (pass->sift && sifter->sifted_count)
		calls->failed |= !pass->sift(pass->context, calls->sifter_state, &calls->public,
					     sifter->whole, sifter->sifted_count);
	calls->sifted_count += sifter->sifted_count;
	for (const struct trf_left_edge *left = sifter->left;
	     left < sifter->left + sifter->left_count; left++) {
		TRF_LAST(&calls->shown)->sifted_ticks += left->sifted_ticks;
		pass_time(calls, left->ticks);
		if (left->how)
			follow(calls, &(struct trf_transfer){.target = left->run, .how = left->how},
			       left->id, left->ticks);
		else
			close_down_to(calls, calls->replay.stack.count--, left->id, false);
	}
	TRF_LAST(&calls->shown)->sifted_ticks += sifter->sifted_ticks;
	pass_time(calls, sifter->ticks);
	return taken;
}

void trf_show_row(struct replayed_calls *calls, struct trf_transfer_row row)
{
	/* A call that is entered at the range's last id is none of its own. */
	bool sifts = calls->quick && calls->has_begun && row.count &&
		     row.first_id + trf_row_instructions(&row, row.count - 1) < calls->end_id;

	while (sifts && row.count && calls->shown.count > 1) {
		trf_row_advance(&row, sift_row(calls, &row));

		struct trf_transfer_row other = row;
		other.count = TRF_MIN(row.count, 1);
		follow_row(calls, other);
		trf_row_advance(&row, other.count);
	}
	follow_row(calls, row);
}

#include "query/inspect/lasting.h"

/* Frames with different numbers may still be one call, which a replay then keeps open. */
static uint32_t shared_frames(const struct trf_history *history, uint32_t a, uint32_t b)
{
	const struct trf_frames *frames = &history->stacks.frames;
	uint32_t depth = TRF_MIN(history->depths[a], history->depths[b]), shared = depth;

	for (uint32_t extra = history->depths[a] - depth; extra; extra--)
		a = trf_frame_parent(frames, a);
	for (uint32_t extra = history->depths[b] - depth; extra; extra--)
		b = trf_frame_parent(frames, b);
	for (; depth && a != b; depth--) {
		const struct trf_owner *first = &trf_frame(frames, a)->owner;
		const struct trf_owner *second = &trf_frame(frames, b)->owner;

		if (first->function != second->function ||
		    !trf_frame_returns_to(frames, a, trf_frame_link(frames, b)))
			shared = depth - 1;
		else if (first->scope != second->scope)
			shared = depth;
		a = trf_frame_parent(frames, a);
		b = trf_frame_parent(frames, b);
	}
	return shared;
}

/* The stack that a replay has when it comes to a chunk. */
static struct trf_outcome outcome_before(const struct trf_thread_history *own, size_t chunk)
{
	while (chunk--) {
		const struct trf_chunk_start *start = &own->chunks.items[chunk];

		if (start->outcome_count)
			return own->outcomes.items[start->first_outcome + start->outcome_count - 1];
	}
	return (struct trf_outcome){.frame = own->chunks.items->frame,
				    .stint = own->chunks.items->stint};
}

/* One transfer may have several outcomes. */
static bool has_plain_transfers(const struct trf_thread_history *own,
				const struct trf_chunk_start *start)
{
	const struct trf_outcome *outcomes = own->outcomes.items;
	uint32_t plain = start->end_transfer - start->first_transfer;

	for (size_t i = start->first_outcome; i < start->first_outcome + start->outcome_count; i++)
		plain -= i == start->first_outcome ||
			 outcomes[i].transfer != outcomes[i - 1].transfer;
	return plain;
}

uint32_t trf_lasting_frames(const struct trf_history *history, const struct trf_thread *thread,
			    size_t chunk)
{
	const struct trf_thread_history *own = &history->threads[thread->number];
	const struct trf_chunk_start *start = &own->chunks.items[chunk];
	bool has_plain = has_plain_transfers(own, start);
	uint32_t lasting = TRF_ALL_FRAMES;

	if (!start->outcome_count)
		return has_plain ? 0 : TRF_ALL_FRAMES;

	struct trf_outcome before = outcome_before(own, chunk);
	for (uint32_t i = 0; i < start->outcome_count; i++) {
		struct trf_outcome after = own->outcomes.items[start->first_outcome + i];
		uint32_t depth = history->depths[before.frame];

		if (after.stint != before.stint)
			return 0;
		if (has_plain || after.frame != before.frame) {
			uint32_t shared = shared_frames(history, before.frame, after.frame);

			lasting = TRF_MIN(lasting, shared);
		}
		if (after.follows_tail_call && depth)
			lasting = TRF_MIN(lasting, depth - 1);
		before = after;
	}
	return lasting;
}

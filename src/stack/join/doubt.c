#include "stack/join/doubt.h"

static void set_suspects(struct trf_doubt *doubt, struct trf_frames *frames,
			 const struct trf_suspects *suspects)
{
	doubt->is_crowded = suspects->count > TRF_MAX_SUSPECTS;
	for (size_t i = 0; i < TRF_MIN(suspects->count, TRF_MAX_SUSPECTS); i++)
		frames->failed |= !TRF_PUSH(&doubt->suspects, suspects->all[i]);
}

uint32_t trf_doubt_open(struct trf_doubt *doubt, struct trf_frames *frames, uint32_t before,
			struct trf_owner owner, uint32_t label, const struct trf_suspects *suspects)
{
	doubt->floor = trf_frames_add_floor(frames);
	doubt->label = label;
	doubt->suspects.count = 0;
	doubt->is_crowded = doubt->bets = false;
	doubt->before = suspects ? TRF_ROOT_FRAME : before;
	doubt->returned_to = TRF_FUNCTION_UNKNOWN;
	if (suspects)
		set_suspects(doubt, frames, suspects);
	return trf_frames_push(frames, doubt->floor, owner, TRF_NO_RUN, TRF_FRAME_CALL);
}

/* Keeps the suspects that return to @p link, and goes on with their callers. */
static void follow_return(struct trf_doubt *doubt, const struct trf_frames *frames, uint32_t link)
{
	size_t kept = 0;

	if (doubt->is_crowded)
		return;
	TRF_EACH(suspect, &doubt->suspects)
		if (trf_frame_returns_to(frames, suspect->frame, link))
			doubt->suspects.items[kept++] = (struct trf_suspect){
				trf_frame_parent(frames, suspect->frame), suspect->parked};
	doubt->suspects.count = kept;
}

static void suspect_function(struct trf_doubt *doubt, struct trf_frames *frames, uint32_t stack,
			     uint32_t function)
{
	struct trf_suspects found;

	found.count = 0;
	for (; trf_frame_exists(frames, stack); stack = trf_frame_parent(frames, stack))
		if (trf_frame(frames, stack)->owner.function == function)
			trf_suspects_add(&found, stack, 0);
	set_suspects(doubt, frames, &found);
}

static bool have_one_link(const struct trf_frames *frames, uint32_t a, uint32_t b)
{
	return trf_frame_returns_to(frames, a, trf_frame_link(frames, b));
}

static bool have_one_parent(const struct trf_frames *frames, uint32_t a, uint32_t b)
{
	return trf_frame_parent(frames, a) == trf_frame_parent(frames, b);
}

static bool all_suspects(const struct trf_doubt *doubt, const struct trf_frames *frames,
			 bool (*agree)(const struct trf_frames *, uint32_t, uint32_t))
{
	TRF_EACH(suspect, &doubt->suspects)
		if (!agree(frames, suspect->frame, doubt->suspects.items->frame))
			return false;
	return doubt->suspects.count && !doubt->is_crowded;
}

bool trf_doubt_narrow(struct trf_doubt *doubt, const struct trf_frames *frames)
{
	const struct trf_frame *caller = trf_frame(frames, doubt->floor);

	follow_return(doubt, frames, caller->child_link);
	doubt->returned_to = caller->owner.function;
	doubt->floor = caller->parent;
	return all_suspects(doubt, frames, have_one_link) &&
	       all_suspects(doubt, frames, have_one_parent);
}

static uint32_t label_over_shared(const struct trf_doubt *doubt, struct trf_frames *frames)
{
	uint32_t shared = TRF_ROOT_FRAME;

	TRF_EACH(suspect, &doubt->suspects) {
		uint32_t parent = trf_frame_parent(frames, suspect->frame);

		shared = suspect == doubt->suspects.items
				 ? parent
				 : trf_frames_shared(frames, shared, parent);
	}
	if (shared && trf_frame(frames, shared)->kind == TRF_FRAME_LABEL)
		return shared;
	return trf_frames_push_label(frames, shared, doubt->label);
}

/* @p frame is the one that the frame on @p floor has turned out to be. */
static uint32_t settle_on(struct trf_doubt *doubt, struct trf_frames *frames, uint32_t floor,
			  uint32_t frame, uint32_t top)
{
	struct trf_frame like = *trf_frame(frames, frame);

	like.link = trf_frame_link(frames, frame);
	while (trf_frame(frames, like.parent)->kind == TRF_FRAME_ALIAS)
		like.parent = trf_frame(frames, like.parent)->parent;
	doubt->last_known = TRF_ROOT_FRAME;
	return trf_frames_graft(frames, floor, like, top);
}

uint32_t trf_doubt_settle(struct trf_doubt *doubt, struct trf_frames *frames,
			  const struct trf_owner *owners, uint32_t top)
{
	uint32_t floor = doubt->floor, outermost = doubt->returned_to;

	if (!floor || frames->failed)
		return top;
	doubt->floor = 0;
	if (doubt->before && outermost != TRF_FUNCTION_UNKNOWN) {
		suspect_function(doubt, frames, doubt->before, outermost);
		if (!doubt->suspects.count)
			suspect_function(doubt, frames, doubt->last_known, outermost);
	}

	if (doubt->bets && doubt->suspects.count > 1)
		return settle_on(doubt, frames, floor,
				 trf_frames_bet(frames, TRF_LAST(&doubt->suspects)->frame,
						doubt->suspects.items->frame),
				 top);

	/* Where the suspects differ only further out, their next caller is known all the same. */
	while (all_suspects(doubt, frames, have_one_link) && !frames->failed) {
		uint32_t first = doubt->suspects.items->frame, link = trf_frame_link(frames, first);

		if (all_suspects(doubt, frames, have_one_parent))
			return settle_on(doubt, frames, floor, first, top);
		if (!link)
			break;
		trf_frames_fill(frames, floor, owners[link], link);
		floor = trf_frame(frames, floor)->parent;
		follow_return(doubt, frames, link);
	}
	if (!doubt->last_known)
		doubt->last_known = doubt->before;
	return trf_frames_graft(
		frames, floor, (struct trf_frame){.parent = label_over_shared(doubt, frames)}, top);
}

#include "stack/frames.h"

bool trf_frames_init(struct trf_frames *all, const struct trf_graph *graph)
{
	*all = (struct trf_frames){.graph = graph};
	return TRF_PUSH(&all->frames, (struct trf_frame){.kind = TRF_FRAME_LABEL});
}

void trf_frames_free(struct trf_frames *all)
{
	free(all->frames.items);
	trf_map_free(&all->index);
}

static uint32_t add(struct trf_frames *all, struct trf_frame frame)
{
	all->failed |= all->frames.count >= INT32_MAX || !TRF_PUSH(&all->frames, frame);
	return all->failed ? TRF_ROOT_FRAME : all->frames.count - 1;
}

static uint64_t key_of(const struct trf_frame *frame)
{
	return trf_hash(trf_pair(frame->parent, frame->link)) +
	       trf_pair(frame->kind * 2 + frame->called_setjmp, frame->owner.scope);
}

static bool is_same(const struct trf_frame *frame, const struct trf_frame *other)
{
	return frame->parent == other->parent && frame->link == other->link &&
	       frame->kind == other->kind && frame->owner.scope == other->owner.scope &&
	       frame->called_setjmp == other->called_setjmp;
}

static uint32_t intern(struct trf_frames *all, struct trf_frame wanted)
{
	uint64_t key = key_of(&wanted);
	uint32_t found = TRF_MAP_FIND(&all->index, key, i, is_same(trf_frame(all, i + 1), &wanted));

	if (found)
		return found;
	wanted.child_link = TRF_NO_RUN;
	found = add(all, wanted);
	all->failed |= found && !trf_map_set(&all->index, key, found);
	return found;
}

uint32_t trf_frames_push(struct trf_frames *all, uint32_t parent, struct trf_owner owner,
			 uint32_t link, enum trf_frame_kind kind)
{
	return intern(all, (struct trf_frame){parent, link, .owner = owner, .kind = kind});
}

uint32_t trf_frames_push_label(struct trf_frames *all, uint32_t parent, uint32_t label)
{
	return trf_frames_push(all, parent, (struct trf_owner){.scope = label, .function = label},
			       TRF_NO_RUN, TRF_FRAME_LABEL);
}

uint32_t trf_frames_replace(struct trf_frames *all, uint32_t frame, struct trf_owner owner)
{
	struct trf_frame changed = *trf_frame(all, frame);

	if (changed.owner.scope == owner.scope)
		return frame;
	changed.called_setjmp &= changed.owner.function == owner.function;
	changed.owner = owner;
	return intern(all, changed);
}

uint32_t trf_frames_note_setjmp(struct trf_frames *all, uint32_t frame)
{
	struct trf_frame changed = *trf_frame(all, frame);

	changed.called_setjmp = true;
	return intern(all, changed);
}

uint32_t trf_frames_add_floor(struct trf_frames *all)
{
	return add(all, (struct trf_frame){.kind = TRF_FRAME_FLOOR});
}

void trf_frames_fill(struct trf_frames *all, uint32_t floor, struct trf_owner owner, uint32_t link)
{
	uint32_t lower = trf_frames_add_floor(all);
	struct trf_frame *frame = &all->frames.items[floor];

	if (all->failed)
		return;
	*frame = (struct trf_frame){lower, TRF_NO_RUN, link, owner, .kind = TRF_FRAME_CALL};
	all->failed |= !trf_map_set(&all->index, key_of(frame), floor);
}

/* Puts the frames of stack @p top that lie above @p base on @p parent, and returns that stack. */
static uint32_t copy_frames(struct trf_frames *all, uint32_t base, uint32_t top, uint32_t parent,
			    bool called_setjmp)
{
	TRF_VECTOR(uint32_t) above = {0};

	for (; top && top != base && !all->failed; top = trf_frame(all, top)->parent)
		if (trf_frame(all, top)->kind < TRF_FRAME_ALIAS)
			all->failed |= !TRF_PUSH(&above, top);
	for (; above.count--; called_setjmp = false) {
		struct trf_frame copy = *trf_frame(all, above.items[above.count]);

		copy.link = trf_frame_link(all, above.items[above.count]);
		copy.parent = parent;
		copy.called_setjmp |= called_setjmp;
		parent = intern(all, copy);
	}
	free(above.items);
	return parent;
}

uint32_t trf_frames_graft(struct trf_frames *all, uint32_t floor, struct trf_frame like,
			  uint32_t top)
{
	if (!all->failed)
		all->frames.items[floor] = (struct trf_frame){like.parent, .child_link = like.link,
							      .kind = TRF_FRAME_ALIAS};
	return copy_frames(all, floor, top, like.parent, like.called_setjmp);
}

uint32_t trf_frames_bet(struct trf_frames *all, uint32_t outermost, uint32_t top)
{
	uint32_t base = trf_frame(all, outermost)->parent;

	for (uint32_t at = base; at; at = trf_frame(all, at)->parent)
		if (trf_frame(all, at)->kind == TRF_FRAME_BET)
			return top;
	return copy_frames(all, base, top,
			   add(all, (struct trf_frame){base, .kind = TRF_FRAME_BET}), false);
}

void trf_frames_lose_bets(struct trf_frames *all, uint32_t top)
{
	for (; top; top = trf_frame(all, top)->parent)
		if (trf_frame(all, top)->kind == TRF_FRAME_BET)
			all->frames.items[top].kind = TRF_FRAME_LABEL;
}

static size_t depth_of(const struct trf_frames *all, uint32_t frame)
{
	size_t depth = 0;

	for (; frame; frame = trf_frame_parent(all, frame))
		depth++;
	return depth;
}

uint32_t trf_frames_shared(const struct trf_frames *all, uint32_t a, uint32_t b)
{
	size_t a_depth = depth_of(all, a), b_depth = depth_of(all, b);

	while (a != b) {
		if (a_depth-- >= b_depth) {
			a = trf_frame_parent(all, a);
		} else {
			b = trf_frame_parent(all, b);
			a_depth++;
			b_depth--;
		}
	}
	return a;
}

/* A caller that was learnt late has a higher number than its callees, so go up and then down. */
uint32_t *trf_frames_depths(const struct trf_frames *all)
{
	uint32_t *depths = calloc(all->frames.count, sizeof(*depths));

	if (!depths)
		return NULL;
	for (uint32_t frame = 1; frame < all->frames.count; frame++) {
		uint32_t depth = 0, at = frame;

		if (trf_frame(all, frame)->kind >= TRF_FRAME_ALIAS)
			continue;
		for (; trf_frame_exists(all, at) && !depths[at]; at = trf_frame_parent(all, at))
			depth++;
		depth += depths[at];
		for (uint32_t below = frame; below != at; below = trf_frame_parent(all, below))
			depths[below] = depth--;
	}
	return depths;
}

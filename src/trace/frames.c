#include "trace/frames.h"

bool trf_frames_init(struct trf_frames *all)
{
	*all = (struct trf_frames){0};
	return trf_tree_init(&all->paths) &&
	       TRF_PUSH(&all->frames, (struct trf_frame){.kind = TRF_FRAME_LABEL});
}

void trf_frames_free(struct trf_frames *all)
{
	free(all->frames.items);
	trf_map_free(&all->index);
	trf_tree_free(&all->paths);
}

static uint32_t add(struct trf_frames *all, struct trf_frame frame)
{
	all->failed |=
		!frame.node || all->frames.count >= INT32_MAX || !TRF_PUSH(&all->frames, frame);
	return all->failed ? TRF_ROOT_FRAME : all->frames.count - 1;
}

uint32_t trf_frames_push(struct trf_frames *all, uint32_t parent, struct trf_owner owner,
			 uint32_t link, enum trf_frame_kind kind)
{
	uint64_t key = trf_hash(trf_pair(parent, link)) + trf_pair(kind, owner.scope);
	uint32_t found;

	for (; (found = trf_map_get(&all->index, key)); key++) {
		const struct trf_frame *frame = trf_frame(all, found);

		if (frame->parent == parent && frame->link == link && frame->kind == kind &&
		    frame->owner.scope == owner.scope)
			return found;
	}
	found = add(all, (struct trf_frame){
				 .parent = parent,
				 .link = link,
				 .node = trf_tree_child(&all->paths, trf_frame(all, parent)->node,
							owner.scope),
				 .owner = owner,
				 .kind = kind,
			 });
	all->failed |= found && !trf_map_set(&all->index, key, found);
	return found;
}

uint32_t trf_frames_push_label(struct trf_frames *all, uint32_t parent, uint32_t label)
{
	return trf_frames_push(all, parent, (struct trf_owner){.scope = label, .function = label},
			       TRF_NO_RUN, TRF_FRAME_LABEL);
}

uint32_t trf_frames_replace(struct trf_frames *all, uint32_t frame, struct trf_owner owner)
{
	const struct trf_frame *old = trf_frame(all, frame);

	return old->owner.scope == owner.scope
		       ? frame
		       : trf_frames_push(all, old->parent, owner, old->link, old->kind);
}

uint32_t trf_frames_add_floor(struct trf_frames *all)
{
	return add(all, (struct trf_frame){.node = trf_tree_add_blank(&all->paths),
					   .kind = TRF_FRAME_FLOOR});
}

void trf_frames_fill(struct trf_frames *all, uint32_t floor, struct trf_owner owner, uint32_t link)
{
	uint32_t lower = trf_frames_add_floor(all);
	struct trf_frame *frame = &all->frames.items[floor];
	struct trf_node node = {trf_frame(all, lower)->node, owner.scope};

	if (all->failed)
		return;
	*frame = (struct trf_frame){lower, TRF_NO_RUN, link, frame->node, owner, TRF_FRAME_CALL};
	trf_tree_fill_blank(&all->paths, frame->node, node);
	all->failed |= !trf_map_set(&all->index,
				    trf_hash(trf_pair(lower, TRF_NO_RUN)) + owner.scope, floor);
}

uint32_t trf_frames_graft(struct trf_frames *all, uint32_t floor, uint32_t parent, uint32_t link,
			  uint32_t top)
{
	TRF_VECTOR(uint32_t) above = {0};
	struct trf_frame *alias = &all->frames.items[floor];

	for (; top && top != floor && !all->failed; top = trf_frame(all, top)->parent)
		all->failed |= !TRF_PUSH(&above, top);
	if (!all->failed) {
		alias->kind = TRF_FRAME_ALIAS;
		alias->parent = parent;
		alias->child_link = link;
		all->paths.nodes.items[alias->node].parent = trf_frame(all, parent)->node;
	}
	for (top = parent; above.count--;) {
		uint32_t old = above.items[above.count];

		top = trf_frames_push(all, top, trf_frame(all, old)->owner,
				      trf_frame_link(all, old), trf_frame(all, old)->kind);
	}
	free(above.items);
	return top;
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

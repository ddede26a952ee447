/* The critical call chains, in the layout of pmcstat's calltree view. */
#include "profile/start_up.h"
#include "view/top/rows.h"

static enum trf_status arrange(struct trf_top *top, struct trf_error *error)
{
	return trf_chains_find(top->profile, &top->weights, top->options.threshold_percent,
			       top->zoom, top->outermost, &top->chains)
		       ? TRF_OK
		       : trf_no_memory(error);
}

static const struct trf_link *frame_at(const struct trf_top *top, size_t depth)
{
	return &top->chains.links.items[top->frames.items[top->frames.count - 1 - depth]];
}

static uint64_t self_cost(const struct trf_top *top, size_t depth, size_t length)
{
	uint64_t self = 0;

	for (size_t i = 0; i < length; i++)
		self += frame_at(top, depth + i)->self;
	return self;
}

/* With no @p recursion, the frames are those of the start-up. */
static bool spell_frames(struct trf_top *top, uint64_t self, const struct trf_recursion *recursion,
			 const char *image)
{
	uint32_t function = recursion ? *recursion->functions : TRF_NO_FUNCTION;
	bool is_hot = trf_is_above(self, top->total, top->options.threshold_percent);
	char figure[16] = "";

	if (top->options.skiplink && !is_hot)
		return trf_top_put_name(top, ".", 0, function);
	if (is_hot)
		trf_print(figure, sizeof(figure), "(%.1f%%)", trf_top_percent(top, self));
	if (!recursion)
		trf_out_format(&top->spelling, TRF_START_UP_NAME "%s", figure);
	else if (!trf_top_write_label(top, &(struct trf_top_label){recursion->functions,
								   recursion->count,
								   recursion->length, image, figure,
								   trf_top_line_room(top)}))
		return false;
	return trf_top_end_word(top, is_hot ? trf_top_percent(top, self) : 0, function);
}

static bool list_frames(struct trf_top *top, uint32_t link)
{
	top->frames.count = top->functions.count = 0;
	for (; link; link = top->chains.links.items[link].caller)
		if (!TRF_PUSH(&top->frames, link))
			return false;
	for (size_t depth = 0; depth < top->frames.count; depth++)
		if (!TRF_PUSH(&top->functions, frame_at(top, depth)->function))
			return false;
	return true;
}

static bool spell(struct trf_top *top, size_t row)
{
	const struct trf_chain *chain = &top->chains.all.items[row];
	struct trf_recursion recursion;
	const char *previous = "";
	size_t depth = 0;

	if (!list_frames(top, chain->link) ||
	    !trf_top_put_percent(top, trf_top_percent(top, chain->cost)))
		return false;

	const uint32_t *functions = top->functions.items;
	size_t count = top->functions.count;
	if (top->options.folds_start_up && top->zoom == TRF_NO_FUNCTION)
		depth = trf_start_up_length(top->profile, functions, count);
	if (depth == 1)
		depth = 0;
	if (depth && !spell_frames(top, self_cost(top, 0, depth), NULL, NULL))
		return false;
	for (; depth < count; depth += recursion.length) {
		const char *image = top->profile->functions.items[functions[depth]].image;

		trf_recursion_find(functions + depth,
				   top->options.folds_recursion ? count - depth : 1, &recursion);
		if (!spell_frames(top, self_cost(top, depth, recursion.length), &recursion,
				  strcmp(image, previous) ? image : NULL))
			return false;
		previous = top->profile->functions.items[functions[depth + recursion.length - 1]]
				   .image;
	}
	return true;
}

const struct trf_top_view_kind trf_top_calltree = {"%SAMP CALLTREE", 2, arrange, spell};

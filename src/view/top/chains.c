/* The critical call chains, in the layout of pmcstat's calltree view. */
#include "view/top/rows.h"

enum { SHORTEST_FOLDED_RUN = 4 };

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

/* How many frames from @p depth on make one word. */
static size_t run_length(const struct trf_top *top, size_t depth)
{
	size_t length = 1;

	while (top->options.folds_recursion && depth + length < top->frames.count &&
	       frame_at(top, depth + length)->function == frame_at(top, depth)->function)
		length++;
	return length < SHORTEST_FOLDED_RUN ? 1 : length;
}

static bool spell_frames(struct trf_top *top, size_t depth, size_t length,
			 const char *previous_image)
{
	uint32_t number = frame_at(top, depth)->function;
	const struct trf_function *function = &top->profile->functions.items[number];
	uint64_t self = 0;

	for (size_t i = 0; i < length; i++)
		self += frame_at(top, depth + i)->self;

	bool is_hot = trf_is_above(self, top->total, top->options.threshold_percent);
	if (top->options.skiplink && !is_hot)
		return trf_top_put_name(top, ".", 0, number);
	trf_out_name(&top->spelling, function->name, "");
	if (*function->image && strcmp(function->image, previous_image) != 0) {
		trf_out_char(&top->spelling, '@');
		trf_out_name(&top->spelling, function->image, "");
	}
	if (length > 1)
		trf_out_format(&top->spelling, "{x%zu}", length);
	if (is_hot)
		trf_out_format(&top->spelling, "(%.1f%%)", trf_top_percent(top, self));
	return trf_top_end_word(top, is_hot ? trf_top_percent(top, self) : 0, number);
}

static bool spell(struct trf_top *top, size_t row)
{
	const struct trf_chain *chain = &top->chains.all.items[row];
	const char *image = "";

	top->frames.count = 0;
	for (uint32_t link = chain->link; link; link = top->chains.links.items[link].caller)
		if (!TRF_PUSH(&top->frames, link))
			return false;
	if (!trf_top_put_percent(top, trf_top_percent(top, chain->cost)))
		return false;
	for (size_t depth = 0, length; depth < top->frames.count; depth += length) {
		length = run_length(top, depth);
		if (!spell_frames(top, depth, length, image))
			return false;
		image = top->profile->functions.items[frame_at(top, depth)->function].image;
	}
	return true;
}

const struct trf_top_view_kind trf_top_calltree = {"%SAMP CALLTREE", 2, arrange, spell};

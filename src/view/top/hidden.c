/* Which profile the views of `top` show: the whole, or one without the frames that are hidden. */
#include "profile/hiding.h"
#include "view/top/rows.h"

static bool has_same_patterns(const struct trf_top *top)
{
	const char *known = top->hidden.begin;

	for (const char *const *pattern = top->options.hidden; pattern && *pattern; pattern++) {
		if (known == top->hidden.at || strcmp(known, *pattern) != 0)
			return false;
		known += strlen(known) + 1;
	}
	return known == top->hidden.at;
}

static bool make_part(struct trf_top *top)
{
	const char *const *patterns = top->options.hidden;
	bool *hidden = calloc(top->whole->functions.count + 1, sizeof(*hidden));
	bool has_memory = hidden, has_match;

	for (size_t i = 0; has_memory && patterns[i]; i++) {
		has_memory = trf_hiding_match(top->whole, patterns[i], hidden, &has_match);
		trf_out_bytes(&top->hidden, patterns[i], strlen(patterns[i]) + 1);
		trf_out_string(&top->hidden_note, i ? ", " : " , hiding ");
		trf_out_name(&top->hidden_note, patterns[i], "");
		trf_out_string(&top->hidden_note, has_match ? "" : " (no match)");
	}
	if (has_memory && !top->hidden.failure && !top->hidden_note.failure)
		top->part = trf_hiding_apply(top->whole, hidden);
	free(hidden);
	return top->part;
}

bool trf_top_hide(struct trf_top *top)
{
	if (has_same_patterns(top) && (top->part || !trf_out_size(&top->hidden)))
		return true;
	trf_hiding_free(top->part);
	free(top->outermost);
	top->part = NULL;
	top->outermost = NULL;
	top->weights.metric = NULL;
	top->hidden.at = top->hidden.begin;
	top->hidden_note.at = top->hidden_note.begin;

	bool has_memory = !top->options.hidden || !*top->options.hidden || make_part(top);
	top->profile = top->part ?: top->whole;
	return has_memory;
}

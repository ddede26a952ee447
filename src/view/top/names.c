/* How the views of `top` name functions: short, unlike each other, and cut to fit. */
#include "binary/symbols/short_name.h"
#include "view/top/rows.h"

enum { NARROWEST_NAME = 8 };

struct chosen {
	uint32_t *places;
	TRF_VECTOR(const char *) names;
};

static bool choose(const struct trf_top *top, struct chosen *chosen, uint32_t function)
{
	if (function == TRF_NO_FUNCTION || chosen->places[function])
		return true;
	chosen->places[function] = chosen->names.count + 1;
	return TRF_PUSH(&chosen->names, top->profile->functions.items[function].name);
}

static bool choose_shown(const struct trf_top *top, struct chosen *chosen)
{
	enum trf_top_view view = top->options.view;
	bool has_memory = true;

	if (view == TRF_TOP_SOURCE || view == TRF_TOP_ASSEMBLY || view == TRF_TOP_THREADS)
		return true;
	TRF_EACH(entry, &top->entries)
		has_memory = has_memory && choose(top, chosen, entry->function);
	TRF_EACH(caller, &top->callers)
		has_memory = has_memory && choose(top, chosen, caller->function);
	for (size_t i = 1; view == TRF_TOP_CALLTREE && i < top->chains.links.count; i++)
		has_memory = has_memory && choose(top, chosen, top->chains.links.items[i].function);
	for (size_t i = 0; view == TRF_TOP_TREE && i < top->entries.count; i++) {
		const struct trf_branch *branch =
			&top->outline.branches.items[top->entries.items[i].first];

		for (size_t j = 0; j < TRF_MIN(branch->function_count, TRF_BRANCH_NAMES); j++)
			has_memory = has_memory && choose(top, chosen, branch->functions[j]);
	}
	return has_memory;
}

bool trf_top_choose_names(struct trf_top *top)
{
	free(top->short_names);
	free(top->name_places);
	top->short_names = NULL;
	top->name_places = NULL;
	if (top->options.full_names)
		return true;

	struct chosen chosen = {
		.places = calloc(top->profile->functions.count + 1, sizeof(uint32_t))};
	if (chosen.places && choose_shown(top, &chosen))
		top->short_names = trf_short_names(chosen.names.items, chosen.names.count);
	top->name_places = chosen.places;
	free(chosen.names.items);
	return top->short_names;
}

const char *trf_top_name(const struct trf_top *top, uint32_t function)
{
	return top->short_names && top->name_places[function]
		       ? top->short_names[top->name_places[function] - 1]
		       : top->profile->functions.items[function].name;
}

static bool write_cut(struct trf_top *top, const char *name, size_t room)
{
	if (!top->options.width || top->options.full_names || strlen(name) <= room) {
		trf_out_name(&top->spelling, name, "");
		return true;
	}

	char *cut = strdup(name);
	if (!cut)
		return false;
	trf_name_cut(cut, TRF_MAX(room, NARROWEST_NAME));
	trf_out_name(&top->spelling, cut, "");
	free(cut);
	return true;
}

bool trf_top_write_label(struct trf_top *top, const struct trf_top_label *label)
{
	size_t named = TRF_MIN(label->count, TRF_BRANCH_NAMES), room = label->room;
	char others[32] = "", frames[32] = "";
	const char *image = label->image ?: "", *figure = label->figure ?: "";

	if (label->count > named)
		snprintf(others, sizeof(others), "|+%zu", label->count - named);
	if (label->frames > 1)
		snprintf(frames, sizeof(frames), "{x%zu}", label->frames);
	room -= TRF_MIN(room, named - 1 + strlen(others) + (*image ? 1 + strlen(image) : 0) +
				      strlen(frames) + strlen(figure));
	for (size_t i = 0; i < named; i++) {
		const char *name = trf_top_name(top, label->functions[i]);
		size_t share = room / (named - i);

		if (i)
			trf_out_char(&top->spelling, '|');
		if (!write_cut(top, name, share))
			return false;
		room -= TRF_MIN(share, strlen(name));
	}
	trf_out_string(&top->spelling, others);
	if (*image) {
		trf_out_char(&top->spelling, '@');
		trf_out_name(&top->spelling, image, "");
	}
	trf_out_string(&top->spelling, frames);
	trf_out_string(&top->spelling, figure);
	return true;
}

bool trf_top_is_short_for(const char *typed, const char *name, bool *is_it)
{
	*is_it = false;
	for (unsigned detail = 0; !*is_it && detail < TRF_NAME_FULL; detail++) {
		char *shown = trf_name_at_detail(name, detail);

		if (!shown)
			return false;
		*is_it = !strcmp(shown, typed);
		free(shown);
	}
	return true;
}

#include "binary/space/placements.h"

enum { SLICES = (1 << TRF_ERA_BITS) / 2 - 1 };

bool trf_placements_add(struct trf_modules *modules, const struct trf_space *process,
			const struct trf_space *part)
{
	TRF_EACH(index, &part->by_image) {
		const struct trf_mapping *mapping = &part->mappings.items[*index];
		uint32_t *last = &modules->images.items[mapping->image].last_placement;

		if (!TRF_PUSH(&modules->placements,
			      (struct trf_placement){process, mapping, *last}))
			return false;
		*last = modules->placements.count;
	}
	return true;
}

/* The time from the layer's first change to its last is cut into equal slices. */
static unsigned slice_of(const struct trf_space *layer, size_t change)
{
	uint64_t first = layer->changes.items->tsc;

	if (change == layer->changes.count)
		return SLICES;
	return (layer->changes.items[change].tsc - first) /
	       ((TRF_LAST(&layer->changes)->tsc - first) / SLICES + 1);
}

/*
 * The era that follows @p past changes. The layouts that lie within one slice share an era, and any
 * longer one has an era to itself.
 */
static unsigned era_after(const struct trf_space *layer, size_t past)
{
	return 1 + slice_of(layer, past - (past > 0)) + slice_of(layer, past);
}

struct trf_image_place trf_placements_locate(struct trf_layout layout,
					     const struct trf_mapping *mapping, uint64_t address)
{
	const struct trf_space *layer = layout.space->shared;
	struct trf_image_place place = {address - mapping->start, mapping->image, 0};

	if (layer && layer->is_layer && layer->changes.count &&
	    (uintptr_t)mapping - (uintptr_t)layer->mappings.items <
		    layer->mappings.count * sizeof(*mapping))
		place.era =
			era_after(layer, TRF_COUNT_UP_TO(&layer->changes, tsc, layout.since_tsc));
	return place;
}

static uint64_t start_of_era(const struct trf_space *layer, unsigned era)
{
	size_t past = TRF_PARTITION(layer->changes.count + 1, at, era_after(layer, at) < era);

	if (past > layer->changes.count)
		return UINT64_MAX;
	return past ? layer->changes.items[past - 1].tsc : 0;
}

/* A time in which a branch of one process can be taken, and what it then leads to at first. */
struct term {
	const struct trf_space *process;
	uint64_t from_tsc, until_tsc;
	const struct trf_mapping *target;
};

static struct term term_of(const struct trf_placement *placement, unsigned era)
{
	struct term term = {placement->process, placement->mapping->born_tsc,
			    .until_tsc = placement->mapping->died_tsc};
	const struct trf_space *layer = era && term.process ? term.process->shared : NULL;

	if (layer && layer->is_layer && layer->changes.count) {
		uint64_t start = start_of_era(layer, era), end = start_of_era(layer, era + 1);

		term.from_tsc = TRF_MAX(term.from_tsc, start);
		term.until_tsc = TRF_MIN(term.until_tsc, end);
	}
	return term;
}

static bool is_rival(const struct trf_mapping *mapping, const void *context)
{
	const struct term *term = context;

	return mapping != term->target && mapping->born_tsc < term->until_tsc &&
	       term->from_tsc < mapping->died_tsc &&
	       trf_module_binary(term->process->modules->images.items[mapping->image].module);
}

/* False unless one mapping has @p address for the whole term. */
static bool find_target(struct term *term, uint64_t address)
{
	term->target = trf_layout_find((struct trf_layout){term->process, term->from_tsc}, address);
	if (!term->target || term->target->died_tsc < term->until_tsc)
		return false;
	for (const struct trf_space *space = term->process; space; space = space->shared)
		if (trf_space_has_overlap(space, (struct trf_vaddr_range){address, address + 1},
					  is_rival, term))
			return false;
	return true;
}

bool trf_placements_settle(const struct trf_modules *modules, struct trf_image_place *place)
{
	const struct trf_image_place from = *place;
	bool is_found = false;

	for (uint32_t at = modules->images.items[from.image].last_placement; at;
	     at = modules->placements.items[at - 1].previous) {
		const struct trf_placement *placement = &modules->placements.items[at - 1];
		uint64_t address = placement->mapping->start + from.offset;
		struct term term = term_of(placement, from.era);

		if (term.from_tsc >= term.until_tsc)
			continue;
		/* Code that all processes share, as the kernel's, may lead elsewhere in each. */
		if (!term.process || !find_target(&term, address))
			return false;

		struct trf_image_place to = trf_placements_locate(
			(struct trf_layout){term.process, term.from_tsc}, term.target, address);
		if ((to.era && to.era != from.era) ||
		    (is_found && (to.image != place->image || to.offset != place->offset ||
				  to.era != place->era)))
			return false;
		*place = to;
		is_found = true;
	}
	return is_found;
}

#include "code/space.h"

#include <string.h>

enum { PAGE_SIZE_X86 = 4096 };

static const struct trf_image *image_of(const struct trf_space *space,
					const struct trf_mapping *mapping)
{
	return &space->modules->images.items[mapping->image];
}

static struct trf_space_change last_change(const struct trf_space *space)
{
	return space->changes.count ? *TRF_LAST(&space->changes) : (struct trf_space_change){0};
}

static bool note_change(struct trf_space *space, uint64_t tsc, bool is_exec)
{
	struct trf_space_change change = last_change(space);

	if (space->changes.count && tsc <= change.tsc)
		space->changes.count--;
	change.tsc = TRF_MAX(change.tsc, tsc);
	change.execs += is_exec;
	return TRF_PUSH(&space->changes, change);
}

/* The range must be free. */
static bool insert(struct trf_space *space, uint64_t start, struct trf_image image)
{
	struct trf_mapping mapping = {
		.start = start,
		.end = start + image.size,
		.born_tsc = last_change(space).tsc,
		.died_tsc = UINT64_MAX,
	};

	for (image.instance = 0;; image.instance++) {
		if (!trf_modules_image(space->modules, image, &mapping.image))
			return false;
		mapping.earlier = trf_map_get(&space->latest_of_image, mapping.image);
		if (!mapping.earlier ||
		    space->mappings.items[mapping.earlier - 1].died_tsc != UINT64_MAX)
			break;
	}
	if (!TRF_RESERVE(&space->entries, space->entries.count + 1) ||
	    !TRF_PUSH(&space->mappings, mapping) ||
	    !trf_map_set(&space->latest_of_image, mapping.image, space->mappings.count))
		return false;

	size_t at = TRF_COUNT_UP_TO(&space->entries, start, start);
	struct trf_space_entry *entry = &space->entries.items[at];
	memmove(entry + 1, entry, (space->entries.count++ - at) * sizeof(*entry));
	*entry = (struct trf_space_entry){start, mapping.end, space->mappings.count - 1};
	return true;
}

static bool insert_part(struct trf_space *space, struct trf_mapping whole, uint64_t start,
			uint64_t end)
{
	struct trf_image part = *image_of(space, &whole);

	part.file_offset += start - whole.start;
	part.size = end - start;
	return start >= end || insert(space, start, part);
}

/* The highest live mapping that overlaps the range, or NULL. */
static struct trf_space_entry *overlap(const struct trf_space *space, uint64_t start, uint64_t end)
{
	size_t below = TRF_COUNT_UP_TO(&space->entries, start, end - 1);

	return below && space->entries.items[below - 1].reach > start
		       ? &space->entries.items[below - 1]
		       : NULL;
}

/* What is left of a mapping becomes a new image, so that no decoded code reaches into the hole. */
bool trf_space_unmap(struct trf_space *space, uint64_t tsc, uint64_t start, uint64_t end)
{
	for (struct trf_space_entry *entry; (entry = overlap(space, start, end));) {
		struct trf_mapping *mapping = &space->mappings.items[entry->mapping];

		if (!note_change(space, tsc, false))
			return false;
		mapping->died_tsc = last_change(space).tsc;
		memmove(entry, entry + 1, (TRF_LAST(&space->entries) - entry) * sizeof(*entry));
		space->entries.count--;

		struct trf_mapping old = *mapping;
		if (!insert_part(space, old, old.start, start) ||
		    !insert_part(space, old, end, old.end))
			return false;
	}
	return true;
}

bool trf_space_map(struct trf_space *space, uint64_t tsc, uint64_t start, uint64_t size,
		   struct trf_module *module, uint64_t file_offset)
{
	size = TRF_MIN(size, UINT64_MAX - start);
	if (!size)
		return true;

	const struct trf_space_entry *entry = overlap(space, start, start + size);
	if (entry && entry->start <= start && entry->reach >= start + size) {
		const struct trf_image *old =
			image_of(space, &space->mappings.items[entry->mapping]);

		/* mprotect reports a mapping again. */
		if (old->module == module && old->file_offset - entry->start == file_offset - start)
			return true;
	}
	return trf_space_unmap(space, tsc, start, start + size) &&
	       insert(space, start, (struct trf_image){module, file_offset, size, 0});
}

bool trf_space_load(struct trf_space *space, uint64_t tsc, struct trf_module *module,
		    uint64_t load_address)
{
	const struct trf_binary *binary = &module->binary;

	TRF_EACH(segment, &binary->segments) {
		uint64_t lowest = binary->segments.items->vaddr;

		/* A loader maps whole pages, and people name the first page as the load address. */
		if (load_address % PAGE_SIZE_X86 == 0)
			lowest -= lowest % PAGE_SIZE_X86;
		if (segment->executable &&
		    !trf_space_map(space, tsc, load_address + (segment->vaddr - lowest),
				   segment->size, module, segment->file_offset))
			return false;
	}
	return true;
}

bool trf_space_exec(struct trf_space *space, uint64_t tsc)
{
	if (!note_change(space, tsc, true))
		return false;
	TRF_EACH(entry, &space->entries)
		space->mappings.items[entry->mapping].died_tsc = last_change(space).tsc;
	space->entries.count = 0;
	return true;
}

bool trf_space_inherit(struct trf_space *space, const struct trf_space *parent)
{
	TRF_EACH(entry, &parent->entries)
		if (!insert(space, entry->start,
			    *image_of(parent, &parent->mappings.items[entry->mapping])))
			return false;
	return true;
}

static int by_start(const void *left, const void *right)
{
	const struct trf_space_entry *a = left, *b = right;

	return TRF_ORDER(a->start, b->start);
}

bool trf_space_seal(struct trf_space *space)
{
	uint64_t reach = 0;

	space->entries.count = 0;
	TRF_EACH(mapping, &space->mappings) {
		struct trf_space_entry entry = {mapping->start, mapping->end,
						mapping - space->mappings.items};

		if (mapping->born_tsc < mapping->died_tsc && !TRF_PUSH(&space->entries, entry))
			return false;
	}
	TRF_SORT(&space->entries, by_start);
	TRF_EACH(entry, &space->entries)
		entry->reach = reach = TRF_MAX(reach, entry->reach);
	return true;
}

void trf_space_free(struct trf_space *space)
{
	free(space->mappings.items);
	free(space->changes.items);
	free(space->entries.items);
	trf_map_free(&space->latest_of_image);
}

struct trf_view trf_space_view(const struct trf_space *space, uint64_t tsc, uint64_t *until_tsc)
{
	struct trf_view view = {.space = space};

	*until_tsc = UINT64_MAX;
	for (; space; space = space->shared) {
		size_t past = TRF_COUNT_UP_TO(&space->changes, tsc, tsc);

		if (past)
			view.since_tsc =
				TRF_MAX(view.since_tsc, space->changes.items[past - 1].tsc);
		if (past < space->changes.count)
			*until_tsc = TRF_MIN(*until_tsc, space->changes.items[past].tsc);
	}
	return view;
}

static bool is_visible(const struct trf_mapping *mapping, struct trf_view view)
{
	return mapping->born_tsc <= view.since_tsc && view.since_tsc < mapping->died_tsc;
}

const struct trf_mapping *trf_view_find(struct trf_view view, uint64_t address)
{
	const struct trf_mapping *found = NULL;

	for (const struct trf_space *space = view.space; space; space = space->shared) {
		size_t at = TRF_COUNT_UP_TO(&space->entries, start, address);

		while (at-- && space->entries.items[at].reach > address) {
			const struct trf_mapping *mapping =
				&space->mappings.items[space->entries.items[at].mapping];

			if (address >= mapping->end || !is_visible(mapping, view))
				continue;
			/* A mapping without bytes yields to code that the user put there. */
			if (trf_module_binary(image_of(space, mapping)->module))
				return mapping;
			found = found ? found : mapping;
		}
	}
	return found;
}

const struct trf_mapping *trf_view_find_image(struct trf_view view, uint32_t image)
{
	for (const struct trf_space *space = view.space; space; space = space->shared) {
		for (uint32_t at = trf_map_get(&space->latest_of_image, image); at;) {
			const struct trf_mapping *mapping = &space->mappings.items[at - 1];

			if (is_visible(mapping, view))
				return mapping;
			at = mapping->earlier;
		}
	}
	return NULL;
}

uint32_t trf_view_execs(struct trf_view view)
{
	size_t past = view.space ? TRF_COUNT_UP_TO(&view.space->changes, tsc, view.since_tsc) : 0;

	return past ? view.space->changes.items[past - 1].execs : 0;
}

struct trf_place trf_view_place(struct trf_view view, uint64_t address)
{
	const struct trf_mapping *mapping = trf_view_find(view, address);

	if (!mapping)
		return (struct trf_place){0};

	const struct trf_image *image = image_of(view.space, mapping);
	return (struct trf_place){image->module, image->file_offset + (address - mapping->start)};
}

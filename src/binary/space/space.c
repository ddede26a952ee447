#include "binary/space/space.h"

#include "base/sort.h"

#include <search.h>

enum { PAGE_SIZE_X86 = 4096, RECENT_COPIES = 8 };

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

/* A mapping that is alive, or a range to look for among those. */
struct alive {
	uint64_t start, end;
	uint32_t mapping;
	uint64_t *next_start; /* In a search, lowered to each start above the range. */
};

static int by_range(const void *left, const void *right)
{
	const struct alive *wanted = left, *other = right;

	if (wanted->end > other->start)
		return wanted->start >= other->end;
	if (wanted->next_start)
		*wanted->next_start = other->start;
	return -1;
}

/* Some live mapping that overlaps the range, or NULL. */
static struct alive *overlap(const struct trf_space *space, uint64_t start, uint64_t end)
{
	struct alive **found =
		tfind(&(struct alive){.start = start, .end = end}, &space->alive, by_range);

	return found ? *found : NULL;
}

uint64_t trf_space_next_start(const struct trf_space *space, uint64_t address)
{
	const struct alive *here = overlap(space, address, address + 1);
	uint64_t next = UINT64_MAX, from = here ? here->end : address;

	/*
	 * An empty range matches nothing, so the search reaches a leaf and passes the next start.
	 */
	tfind(&(struct alive){from, from, .next_start = &next}, &space->alive, by_range);
	return next;
}

/* Finds an instance of @p image that is not mapped now. Only the first and the latest are tried. */
static bool find_vacant(struct trf_space *space, struct trf_image image, uint32_t *index)
{
	uint32_t first = 0;

	for (image.instance = 0;; image.instance++) {
		if (!trf_modules_image(space->modules, image, index))
			return false;

		uint32_t latest = trf_map_get(&space->latest_of_image, *index);
		if (!latest)
			return !image.instance ||
			       trf_map_set(&space->copies_of_image, first, image.instance);
		if (space->mappings.items[latest - 1].died_tsc != UINT64_MAX)
			return true;
		if (!image.instance) {
			first = *index;
			image.instance = TRF_MAX(trf_map_get(&space->copies_of_image, first),
						 RECENT_COPIES) -
					 RECENT_COPIES;
		}
	}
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

	if (!find_vacant(space, image, &mapping.image) || !TRF_PUSH(&space->mappings, mapping) ||
	    !trf_map_set(&space->latest_of_image, mapping.image, space->mappings.count))
		return false;

	struct alive *node = malloc(sizeof(*node));
	if (!node)
		return false;
	*node = (struct alive){mapping.start, mapping.end, .mapping = space->mappings.count - 1};
	if (tsearch(node, &space->alive, by_range))
		return true;
	free(node);
	return false;
}

static bool insert_part(struct trf_space *space, struct trf_mapping whole, uint64_t start,
			uint64_t end)
{
	struct trf_image part = *image_of(space, &whole);

	part.file_offset += start - whole.start;
	part.size = end - start;
	return start >= end || insert(space, start, part);
}

/* What is left of a mapping becomes a new image, so that no decoded code reaches into the hole. */
bool trf_space_unmap(struct trf_space *space, uint64_t tsc, uint64_t start, uint64_t end)
{
	for (struct alive *entry; start < end && (entry = overlap(space, start, end));) {
		struct trf_mapping *mapping = &space->mappings.items[entry->mapping];

		if (!note_change(space, tsc, false))
			return false;
		mapping->died_tsc = last_change(space).tsc;
		tdelete(entry, &space->alive, by_range);
		free(entry);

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

	const struct alive *entry = overlap(space, start, start + size);
	if (entry && entry->start <= start && entry->end >= start + size) {
		const struct trf_image *old =
			image_of(space, &space->mappings.items[entry->mapping]);

		/* mprotect reports a mapping again. */
		if (old->module == module && old->file_offset - entry->start == file_offset - start)
			return true;
	}
	return trf_space_unmap(space, tsc, start, start + size) &&
	       insert(space, start, (struct trf_image){module, file_offset, .size = size});
}

bool trf_space_load(struct trf_space *space, struct trf_module *module, uint64_t load_address)
{
	const struct trf_binary *binary = &module->binary;

	TRF_EACH(segment, &binary->segments) {
		uint64_t lowest = binary->segments.items->vaddr;

		/* A loader maps whole pages, and people name the first page as the load address. */
		if (load_address % PAGE_SIZE_X86 == 0)
			lowest -= lowest % PAGE_SIZE_X86;
		if (segment->executable &&
		    !trf_space_map(space, 0, load_address + (segment->vaddr - lowest),
				   segment->size, module, segment->file_offset))
			return false;
	}
	return true;
}

bool trf_space_exec(struct trf_space *space, uint64_t tsc)
{
	return note_change(space, tsc, true) && trf_space_unmap(space, tsc, 0, UINT64_MAX);
}

bool trf_space_exec_in_place(struct trf_space *space, uint64_t tsc)
{
	return note_change(space, tsc, true);
}

struct inheritance {
	struct trf_space *heir;
	const struct trf_space *parent;
	bool failed;
};

static void inherit(const void *node, VISIT visit, void *context)
{
	struct inheritance *estate = context;
	const struct trf_mapping *mapping =
		&estate->parent->mappings.items[(*(struct alive *const *)node)->mapping];

	if ((visit == postorder || visit == leaf) && !estate->failed)
		estate->failed =
			!insert(estate->heir, mapping->start, *image_of(estate->parent, mapping));
}

bool trf_space_inherit(struct trf_space *space, const struct trf_space *parent)
{
	struct inheritance estate = {space, parent, false};

	twalk_r(parent->alive, inherit, &estate);
	return !estate.failed;
}

/* Mappings are numbered in the order of time. */
static int by_image(const void *left, const void *right, void *mappings)
{
	const struct trf_mapping *all = mappings;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return TRF_ORDER(trf_pair(all[a].image, a), trf_pair(all[b].image, b));
}

static void end_building(struct trf_space *space)
{
	tdestroy(space->alive, free);
	space->alive = NULL;
	trf_map_free(&space->copies_of_image);
}

static struct trf_space_node *node_of(const struct trf_space *space, uint32_t index)
{
	const struct trf_mapping *mapping = &space->mappings.items[index];

	for (size_t low = 0, high = space->nodes.count;;) {
		size_t middle = (low + high) / 2;
		struct trf_space_node *node = &space->nodes.items[middle];

		if (node->address < mapping->start)
			low = middle + 1;
		else if (node->address >= mapping->end)
			high = middle;
		else
			return node;
	}
}

/* by_image holds the mappings that lasted, still in the order of time. */
static bool build_tree(struct trf_space *space)
{
	size_t kept = 0;
	uint32_t first = 0;

	if (!TRF_SORT_BY_KEY(&space->nodes) || !TRF_RESERVE(&space->by_node, space->by_image.count))
		return false;
	TRF_EACH(node, &space->nodes)
		if (!kept || node->address != space->nodes.items[kept - 1].address)
			space->nodes.items[kept++] = *node;
	space->nodes.count = kept;
	TRF_EACH(index, &space->by_image)
		node_of(space, *index)->count++;
	TRF_EACH(node, &space->nodes) {
		node->first = first;
		first += node->count;
		node->count = 0;
	}
	TRF_EACH(index, &space->by_image) {
		struct trf_space_node *node = node_of(space, *index);

		node->start = TRF_MIN(node->start, space->mappings.items[*index].start);
		node->end = TRF_MAX(node->end, space->mappings.items[*index].end);
		space->by_node.items[node->first + node->count++] = *index;
	}
	space->by_node.count = first;
	return true;
}

bool trf_space_seal(struct trf_space *space)
{
	end_building(space);
	space->is_sealed = true;
	for (uint32_t i = 0; i < space->mappings.count; i++) {
		const struct trf_mapping *mapping = &space->mappings.items[i];
		struct trf_space_node node = {.address = mapping->start, .start = UINT64_MAX};

		if (mapping->born_tsc < mapping->died_tsc &&
		    !(TRF_PUSH(&space->nodes, node) && TRF_PUSH(&space->by_image, i)))
			return false;
	}
	if (!build_tree(space))
		return false;
	if (space->by_image.count)
		qsort_r(space->by_image.items, space->by_image.count, sizeof(uint32_t), by_image,
			space->mappings.items);
	return true;
}

void trf_space_free(struct trf_space *space)
{
	end_building(space);
	free(space->mappings.items);
	free(space->changes.items);
	free(space->nodes.items);
	free(space->by_node.items);
	free(space->by_image.items);
	trf_map_free(&space->latest_of_image);
}

struct trf_layout trf_space_layout(const struct trf_space *space, uint64_t tsc, uint64_t *until_tsc)
{
	struct trf_layout layout = {.space = space};

	*until_tsc = UINT64_MAX;
	for (; space; space = space->shared) {
		size_t past = TRF_COUNT_UP_TO(&space->changes, tsc, tsc);

		if (past)
			layout.since_tsc =
				TRF_MAX(layout.since_tsc, space->changes.items[past - 1].tsc);
		if (past < space->changes.count)
			*until_tsc = TRF_MIN(*until_tsc, space->changes.items[past].tsc);
	}
	return layout;
}

static bool is_visible(const struct trf_mapping *mapping, struct trf_layout layout)
{
	return mapping->born_tsc <= layout.since_tsc && layout.since_tsc < mapping->died_tsc;
}

/* A node's mappings never live at once, so only the last born by @p layout can be visible. */
static const struct trf_mapping *latest_of(const struct trf_space *space,
					   const struct trf_space_node *node,
					   struct trf_layout layout)
{
	const struct trf_mapping *mappings = space->mappings.items;
	const uint32_t *own = space->by_node.items + node->first;

	return &mappings[own[TRF_PARTITION(node->count - 1, i,
					   mappings[own[i + 1]].born_tsc <= layout.since_tsc)]];
}

static const struct trf_mapping *find_sealed(const struct trf_space *space,
					     struct trf_layout layout, uint64_t address)
{
	for (size_t low = 0, high = space->nodes.count; low < high;) {
		size_t middle = (low + high) / 2;
		const struct trf_space_node *node = &space->nodes.items[middle];

		if (node->start <= address && address < node->end) {
			const struct trf_mapping *mapping = latest_of(space, node, layout);

			if (mapping->start <= address && address < mapping->end &&
			    is_visible(mapping, layout))
				return mapping;
		}
		if (address < node->address)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

struct overlap_search {
	const struct trf_space *space;
	struct trf_vaddr_range range;
	trf_mapping_test *test;
	const void *context;
};

/* NOLINTNEXTLINE(misc-no-recursion): each level halves the nodes. */
static bool search_nodes(const struct overlap_search *search, size_t low, size_t high)
{
	const struct trf_space *space = search->space;
	size_t middle = (low + high) / 2;

	if (low >= high)
		return false;

	const struct trf_space_node *node = &space->nodes.items[middle];
	for (uint32_t i = node->first; i < node->first + node->count; i++) {
		const struct trf_mapping *mapping = &space->mappings.items[space->by_node.items[i]];

		if (mapping->start < search->range.end && search->range.vaddr < mapping->end &&
		    search->test(mapping, search->context))
			return true;
	}
	return (search->range.vaddr < node->address && search_nodes(search, low, middle)) ||
	       (search->range.end > node->address && search_nodes(search, middle + 1, high));
}

bool trf_space_has_overlap(const struct trf_space *space, struct trf_vaddr_range range,
			   trf_mapping_test *test, const void *context)
{
	return search_nodes(&(struct overlap_search){space, range, test, context}, 0,
			    space->nodes.count);
}

/* For live input. Most samples are of the present, which the tree has; late ones need a scan. */
static const struct trf_mapping *find_unsealed(const struct trf_space *space,
					       struct trf_layout layout, uint64_t address)
{
	if (layout.since_tsc >= last_change(space).tsc) {
		const struct alive *entry =
			address < UINT64_MAX ? overlap(space, address, address + 1) : NULL;

		return entry ? &space->mappings.items[entry->mapping] : NULL;
	}
	TRF_EACH(mapping, &space->mappings)
		if (mapping->start <= address && address < mapping->end &&
		    is_visible(mapping, layout))
			return mapping;
	return NULL;
}

const struct trf_mapping *trf_layout_find(struct trf_layout layout, uint64_t address)
{
	const struct trf_mapping *found = NULL;

	for (const struct trf_space *space = layout.space; space; space = space->shared) {
		const struct trf_mapping *mapping =
			(space->is_sealed ? find_sealed : find_unsealed)(space, layout, address);

		/*
		 * If the mapping's file is missing, code that the user supplied for the address is
		 * used.
		 */
		if (mapping && trf_module_binary(image_of(space, mapping)->module))
			return mapping;
		found = found ? found : mapping;
	}
	return found;
}

static bool is_no_later(const struct trf_mapping *mapping, uint32_t image, struct trf_layout layout)
{
	return mapping->image != image ? mapping->image < image
				       : mapping->born_tsc <= layout.since_tsc;
}

const struct trf_mapping *trf_layout_find_image(struct trf_layout layout, uint32_t image)
{
	for (const struct trf_space *space = layout.space; space; space = space->shared) {
		const struct trf_mapping *mappings = space->mappings.items;
		uint32_t latest = trf_map_get(&space->latest_of_image, image);

		if (!latest)
			continue;
		if (is_visible(&mappings[latest - 1], layout))
			return &mappings[latest - 1];

		const uint32_t *sorted = space->by_image.items;
		size_t count = TRF_PARTITION(space->by_image.count, i,
					     is_no_later(&mappings[sorted[i]], image, layout));
		if (count && mappings[sorted[count - 1]].image == image &&
		    is_visible(&mappings[sorted[count - 1]], layout))
			return &mappings[sorted[count - 1]];
	}
	return NULL;
}

uint64_t trf_space_next_exec(const struct trf_space *space, uint64_t tsc)
{
	const struct trf_space_change *changes = space->changes.items;
	uint32_t execs = trf_layout_execs((struct trf_layout){space, tsc});
	size_t next = TRF_PARTITION(space->changes.count, i, changes[i].execs <= execs);

	return next < space->changes.count ? changes[next].tsc : UINT64_MAX;
}

uint32_t trf_layout_execs(struct trf_layout layout)
{
	size_t past =
		layout.space ? TRF_COUNT_UP_TO(&layout.space->changes, tsc, layout.since_tsc) : 0;

	return past ? layout.space->changes.items[past - 1].execs : 0;
}

struct trf_place trf_layout_place(struct trf_layout layout, uint64_t address)
{
	const struct trf_mapping *mapping = trf_layout_find(layout, address);

	if (!mapping)
		return (struct trf_place){0};

	const struct trf_image *image = image_of(layout.space, mapping);
	return (struct trf_place){image->module, image->file_offset + (address - mapping->start)};
}

#include "query/inspect/loaded.h"

#include "base/sort.h"
#include "index/index.h"

/*
 * An item that no segment holds has no layout, so it takes that of the nearest code, earlier first.
 */
static struct trf_layout layout_near(const struct trf_index *index, const struct trf_chunk *chunk)
{
	const struct trf_chunk *chunks = index->chunks.items;

	for (size_t i = chunk - chunks + 1; i--;)
		if (chunks[i].segment.buffer)
			return chunks[i].layout;
	for (size_t i = chunk - chunks; i < index->chunks.count; i++)
		if (chunks[i].segment.buffer)
			return chunks[i].layout;
	return (struct trf_layout){0};
}

enum trf_status trf_layout_at_item(struct trf_thread *thread, uint64_t id,
				   struct trf_layout *layout, struct trf_error *error)
{
	TRF_TRY(trf_trace_need_items(thread->trace, error));
	TRF_TRY(trf_trace_decode(thread->trace, error));
	if (id >= thread->index.items)
		return trf_fail(error, TRF_ERROR_NO_ITEM, "the thread has no item %" PRIu64, id);
	*layout = layout_near(&thread->index, trf_index_find(&thread->index, id));
	return TRF_OK;
}

struct trf_loaded trf_loaded_from(struct trf_layout layout, const struct trf_mapping *mapping)
{
	const struct trf_image *image = &layout.space->modules->images.items[mapping->image];
	const struct trf_binary *binary = trf_module_binary(image->module);
	struct trf_loaded loaded = {mapping->start, mapping->end, image->file_offset,
				    .module = image->module};

	if (!binary)
		return loaded;

	/* A mapping is of whole pages, so it may start in the segment before that of its code. */
	TRF_EACH(segment, &binary->segments) {
		if (segment->file_offset >= image->file_offset + image->size ||
		    segment->file_offset + segment->size <= image->file_offset)
			continue;
		loaded.binary = binary;
		loaded.bias = mapping->start + (segment->file_offset - image->file_offset) -
			      segment->vaddr;
		if (segment->executable)
			break;
	}
	return loaded;
}

bool trf_loaded_list_all(struct trf_layout layout, trf_loaded_list *list)
{
	for (const struct trf_space *space = layout.space; space; space = space->shared)
		TRF_EACH(mapping, &space->mappings)
			if (trf_layout_find(layout, mapping->start) == mapping &&
			    !TRF_PUSH(list, trf_loaded_from(layout, mapping)))
				return false;
	return TRF_SORT_BY_KEY(list);
}

const struct trf_load_segment *trf_loaded_constants(const struct trf_loaded *loaded,
						    uint64_t address)
{
	if (loaded->binary)
		TRF_EACH(segment, &loaded->binary->segments)
			if (!segment->executable && !segment->writable &&
			    address - loaded->bias - segment->vaddr < segment->size)
				return segment;
	return NULL;
}

/* A thread's mappings at an item, and the bytes that their files hold. */
#include "base/options.h"
#include "query/inspect/loaded.h"

static struct trf_mapping_info describe(const struct trf_loaded *loaded)
{
	const struct trf_binary *binary = loaded->binary;
	const struct trf_build_id *id =
		binary && binary->build_id.size ? &binary->build_id : &loaded->module->build_id;

	return (struct trf_mapping_info){
		.start = loaded->start,
		.end = loaded->end,
		.file_offset = loaded->file_offset,
		.path = loaded->module->path,
		.local_path = binary && binary->file.inode ? binary->file.path : NULL,
		.build_id = id->size ? id->bytes : NULL,
		.build_id_size = id->size,
		.load_bias = loaded->bias,
		.has_bytes = binary,
	};
}

enum trf_status trf_thread_mappings(struct trf_thread *thread, uint64_t id,
				    struct trf_mapping_info *mappings, size_t capacity,
				    size_t *count, struct trf_error *error)
{
	trf_loaded_list list = {0};
	struct trf_layout layout;

	TRF_REQUIRE(thread && count && (mappings || !capacity), error);
	*count = 0;
	TRF_TRY(trf_layout_at_item(thread, id, &layout, error));

	bool has_memory = trf_loaded_list_all(layout, &list);
	*count = has_memory ? list.count : 0;
	for (size_t i = 0; i < TRF_MIN(capacity, *count); i++)
		mappings[i] = describe(&list.items[i]);
	free(list.items);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

/* A stretch of a file. Its size is 0 if the bytes are not known. */
struct stretch {
	const uint8_t *bytes;
	uint64_t size;
};

static struct stretch code_at(struct trf_loaded loaded, uint64_t address)
{
	uint64_t offset = loaded.file_offset + (address - loaded.start);

	if (!loaded.binary || offset >= loaded.binary->file.size)
		return (struct stretch){0};
	return (struct stretch){loaded.binary->file.data + offset,
				TRF_MIN(loaded.end - address, loaded.binary->file.size - offset)};
}

/* Recordings have only the mappings of code, so data is placed by its binary's bias. */
static struct stretch constants_at(const trf_loaded_list *list, uint64_t address)
{
	TRF_EACH(loaded, list) {
		const struct trf_load_segment *segment = trf_loaded_constants(loaded, address);

		if (segment) {
			uint64_t offset = address - loaded->bias - segment->vaddr;

			return (struct stretch){loaded->binary->file.data + segment->file_offset +
							offset,
						segment->size - offset};
		}
	}
	return (struct stretch){0};
}

enum trf_status trf_thread_read_memory(struct trf_thread *thread, uint64_t id, uint64_t address,
				       void *bytes, size_t size, size_t *count,
				       struct trf_error *error)
{
	trf_loaded_list list = {0};
	struct trf_layout layout;
	bool has_memory = true;

	TRF_REQUIRE(thread && count && (bytes || !size), error);
	*count = 0;
	TRF_TRY(trf_layout_at_item(thread, id, &layout, error));
	while (has_memory && *count < size) {
		uint64_t at = address + *count;
		const struct trf_mapping *mapping = trf_layout_find(layout, at);

		if (!mapping && !list.count)
			has_memory = trf_loaded_list_all(layout, &list);

		struct stretch found = mapping ? code_at(trf_loaded_from(layout, mapping), at)
					       : constants_at(&list, at);
		size_t taken = TRF_MIN(found.size, size - *count);
		if (!taken)
			break;
		memcpy((uint8_t *)bytes + *count, found.bytes, taken);
		*count += taken;
	}
	free(list.items);
	if (!has_memory)
		return trf_no_memory(error);
	if (size && !*count)
		return trf_fail(
			error, TRF_ERROR_UNAVAILABLE,
			"0x%" PRIx64
			" is not in the code or the read-only data of a binary that was found",
			address);
	return TRF_OK;
}

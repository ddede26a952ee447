#include "format/perf/jit/jitdump.h"

#include "base/reader.h"
#include "base/sort.h"

enum { MAGIC = 0x4a695444, FILE_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, FLAG_TSC = 1 };
enum { CODE_LOAD = 0, CODE_MOVE = 1 };

/* @p load_of_index gives 1 + the place of a load from the runtime's own number for it. */
static bool take_record(struct trf_jitdump *dump, struct trf_map *load_of_index, uint32_t type,
			struct trf_jit_load load, struct trf_reader *body)
{
	if (type != CODE_LOAD && type != CODE_MOVE)
		return true;
	/* The pid, the tid, the vma, and for a move the old address. */
	trf_read_bytes(body, type == CODE_MOVE ? 24 : 16);
	load.address = trf_read_uint(body, 8);
	load.size = trf_read_uint(body, 8);

	uint64_t index = trf_read_uint(body, 8);
	if (type == CODE_MOVE) {
		uint32_t found = trf_map_get(load_of_index, index);

		body->overrun |= !found || load.size > dump->loads.items[found - 1].size;
		if (body->overrun)
			return true;
		load.file_offset = dump->loads.items[found - 1].file_offset;
		return TRF_PUSH(&dump->loads, load);
	}
	/* As in perf, the code is the end of the record. */
	load.name = trf_read_string(body);
	load.file_offset += body->size - load.size;
	return !trf_read_bytes(body, load.size) ||
	       TRF_MAP_PUSH(load_of_index, index, &dump->loads, load);
}

static enum trf_status read_records(struct trf_reader *reader, const char *path,
				    struct trf_jitdump *dump, struct trf_map *load_of_index,
				    struct trf_error *error)
{
	while (trf_reader_left(reader)) {
		size_t offset = reader->offset;
		uint32_t type = trf_read_uint(reader, 4);
		uint64_t size = trf_read_uint(reader, 4);
		struct trf_jit_load load = {.time = trf_read_uint(reader, 8),
					    .file_offset = offset + RECORD_HEADER_SIZE};
		struct trf_reader body = trf_reader_take(reader, size - RECORD_HEADER_SIZE);

		if (!take_record(dump, load_of_index, type, load, &body))
			return trf_no_memory(error);
		if (body.overrun)
			return trf_bad_input(error, path, offset,
					     "a jitdump record is damaged or cut");
	}
	return TRF_OK;
}

enum trf_status trf_jitdump_read(const struct trf_file *file, struct trf_jitdump *dump,
				 struct trf_error *error)
{
	struct trf_reader reader = {.data = file->data, .size = file->size};
	struct trf_map load_of_index = {0};
	uint32_t magic = trf_read_le(&reader, 4);

	reader.is_big_endian = magic == __builtin_bswap32(MAGIC);
	trf_read_bytes(&reader, 4); /* The version. */

	uint64_t header_size = trf_read_uint(&reader, 4);
	trf_read_bytes(&reader, 20); /* The machine, the pid and the time. */
	*dump = (struct trf_jitdump){.counts_tsc = trf_read_uint(&reader, 8) & FLAG_TSC};
	trf_read_bytes(&reader, header_size - FILE_HEADER_SIZE);
	if (reader.overrun || (magic != MAGIC && !reader.is_big_endian))
		return trf_bad_input(error, file->path, 0, "expected the header of a jitdump");

	enum trf_status status = read_records(&reader, file->path, dump, &load_of_index, error);
	trf_map_free(&load_of_index);
	return TRF_SORT_BY_KEY(&dump->loads) ? status : trf_no_memory(error);
}

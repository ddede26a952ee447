/* The layout is that of perf's Documentation/perf.data-file-format.txt. */
#include "format/perf/file/header.h"

#include "base/error.h"
#include "format/perf/file/feature.h"

enum {
	MAGIC_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	FIRST_ATTR_SIZE = 64,
};

static bool has_magic(const struct trf_file *file, const char *magic)
{
	return file->size >= MAGIC_SIZE && !memcmp(file->data, magic, MAGIC_SIZE);
}

bool trf_perf_recognise(const struct trf_file *file)
{
	return has_magic(file, "PERFILE2") || has_magic(file, "2ELIFREP") ||
	       has_magic(file, "PERFFILE");
}

/* A big-endian compiler lays bit-fields out from the top. */
static uint64_t read_bit_fields(struct trf_reader *reader)
{
	uint64_t word = trf_read_uint(reader, 8), reversed = 0;

	for (int bit = 0; bit < 64; bit++)
		reversed = reversed << 1 | (word >> bit & 1);
	return reader->is_big_endian ? reversed : word;
}

/* Reads a perf_event_attr of any size, and steps over it. */
static struct trf_perf_event read_event(struct trf_reader *reader)
{
	struct trf_perf_event event = {.type = trf_read_uint(reader, 4)};
	uint64_t size = trf_read_uint(reader, 4);
	struct trf_reader attr = trf_reader_take(reader, TRF_MAX(size, FIRST_ATTR_SIZE) - 8);

	event.config = trf_read_uint(&attr, 8);
	event.period = trf_read_uint(&attr, 8);
	event.sample_type = trf_read_uint(&attr, 8);
	event.read_format = trf_read_uint(&attr, 8);
	event.flags = read_bit_fields(&attr);
	trf_read_bytes(&attr, 24); /* Wake-ups and breakpoints. */
	event.branch_sample_type = trf_read_uint(&attr, 8);
	event.user_registers = trf_read_uint(&attr, 8);
	trf_read_bytes(&attr, 8); /* The stack's size and the clock. */
	event.interrupt_registers = trf_read_uint(&attr, 8);
	return event;
}

static bool add_event(struct trf_perf_header *header, struct trf_perf_event event,
		      struct trf_reader ids)
{
	if (!TRF_PUSH(&header->events, event))
		return false;
	while (trf_reader_left(&ids) >= 8)
		if (!trf_map_set(&header->event_of_id, trf_read_uint(&ids, 8),
				 header->events.count))
			return false;
	return true;
}

static void note_damage(struct trf_perf_header *header, const struct trf_reader *reader,
			uint64_t offset)
{
	if (reader->overrun && !header->damaged_offset)
		header->damaged_offset = offset;
}

/* Follows the offset and the size that come next in @p table. */
static struct trf_reader read_section(struct trf_reader file, struct trf_reader *table)
{
	uint64_t offset = trf_read_uint(table, 8), size = trf_read_uint(table, 8);

	file.overrun = table->overrun;
	return trf_reader_at(file, offset, size);
}

static enum trf_status read_events(struct trf_perf_header *header, struct trf_reader *file,
				   const char *path, struct trf_error *error)
{
	uint64_t entry_size = trf_read_uint(file, 8), id_bytes = 0;
	struct trf_reader table = read_section(*file, file);

	if (table.overrun || entry_size < FIRST_ATTR_SIZE + SECTION_SIZE || table.size % entry_size)
		return trf_bad_input(error, path, PIPE_HEADER_SIZE,
				     "the table of events is damaged, or the file ends before it");
	while (trf_reader_left(&table)) {
		uint64_t offset = table.data + table.offset - file->data;
		struct trf_reader attr = trf_reader_take(&table, entry_size - SECTION_SIZE);
		struct trf_reader ids = read_section(*file, &table);
		struct trf_perf_event event = read_event(&attr);

		id_bytes += ids.size;
		if (attr.overrun || ids.overrun || id_bytes > file->size)
			return trf_bad_input(error, path, offset,
					     "an event's size or its list of ids is wrong");
		if (!add_event(header, event, ids))
			return trf_no_memory(error);
	}
	return TRF_OK;
}

/* The bits are in longs of unknown width. As perf does, look where the host name's bit is. */
static uint64_t read_feature_bits(struct trf_reader *file)
{
	uint64_t bits = trf_read_uint(file, 8), hostname = 1 << TRF_PERF_FEATURE_HOSTNAME;

	return file->is_big_endian && !(bits & hostname) && bits >> 32 & hostname
		       ? bits >> 32 | bits << 32
		       : bits;
}

static bool read_features(struct trf_perf_header *header, struct trf_reader file, uint64_t bits)
{
	struct trf_reader table = file;

	table.offset = header->data.size;
	for (; bits; bits &= bits - 1) {
		uint64_t offset = table.offset;
		struct trf_reader section = read_section(file, &table);

		if (!section.overrun &&
		    !trf_perf_feature_take(header, __builtin_ctzll(bits), &section))
			return false;
		note_damage(header, &section, offset);
	}
	return true;
}

static enum trf_status read_file_header(struct trf_perf_header *header, struct trf_reader file,
					const char *path, struct trf_error *error)
{
	TRF_TRY(read_events(header, &file, path, error));

	uint64_t start = trf_read_uint(&file, 8), size = trf_read_uint(&file, 8);
	trf_read_bytes(&file, SECTION_SIZE); /* Unused. */

	uint64_t features = read_feature_bits(&file);
	if (start < FILE_HEADER_SIZE || start > file.size)
		return trf_bad_input(error, path, start,
				     "the records should start here, outside the file's data");
	header->data.offset = start;
	header->is_folder = features >> TRF_PERF_FEATURE_FOLDER & 1;
	header->is_unfinished = !size;
	if (size > file.size - start)
		header->missing_bytes = size - (file.size - start);
	if (header->is_unfinished || header->missing_bytes)
		return TRF_OK;
	header->data.size = start + size;
	return read_features(header, file, features) ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_perf_header_read(struct trf_perf_header *header, const struct trf_file *file,
				     struct trf_error *error)
{
	struct trf_reader reader = {.data = file->data,
				    .size = file->size,
				    .is_big_endian = has_magic(file, "2ELIFREP")};

	trf_read_bytes(&reader, MAGIC_SIZE);

	uint64_t size = trf_read_uint(&reader, 8);
	*header = (struct trf_perf_header){.data = reader, .is_pipe = size == PIPE_HEADER_SIZE};
	if (has_magic(file, "PERFFILE"))
		return trf_bad_input(error, file->path, 0,
				     "this first version of perf.data is not read; record again");
	if (header->is_pipe)
		return TRF_OK;
	if (file->size < FILE_HEADER_SIZE)
		return trf_bad_input(error, file->path, file->size,
				     "the file ends inside perf's header");
	if (size < FILE_HEADER_SIZE)
		return trf_bad_input(error, file->path, MAGIC_SIZE,
				     "perf's header has 16 or 104 bytes, not %" PRIu64, size);
	return read_file_header(header, reader, file->path, error);
}

bool trf_perf_header_take(struct trf_perf_header *header, const struct trf_perf_record *record)
{
	struct trf_reader body = record->body;
	bool ok = true;

	if (record->type == TRF_PERF_ATTR) {
		struct trf_perf_event event = read_event(&body);

		ok = body.overrun || add_event(header, event, body);
	} else if (record->type == TRF_PERF_FEATURE) {
		uint64_t feature = trf_read_uint(&body, 8);

		ok = trf_perf_feature_take(header, feature, &body);
	} else if (record->type == TRF_PERF_BUILD_ID) {
		ok = trf_perf_feature_take_build_id(header, record->misc, &body);
	} else if (record->type == TRF_PERF_TRACING_DATA) {
		body = record->tail;
		ok = trf_perf_feature_take(header, TRF_PERF_FEATURE_TRACING_DATA, &body);
	}
	note_damage(header, &body, record->offset);
	return ok;
}

bool trf_perf_header_has_flags(const struct trf_perf_header *header, uint64_t flags)
{
	TRF_EACH(event, &header->events)
		if ((event->flags & flags) == flags)
			return true;
	return false;
}

void trf_perf_header_free(struct trf_perf_header *header)
{
	TRF_EACH(binary, &header->binaries)
		free(binary->path);
	free(header->binaries.items);
	free(header->cpu_description);
	free(header->events.items);
	trf_map_free(&header->binary_of_path);
	trf_map_free(&header->event_of_id);
}

/* Flight data recorder logs: a ring of buffers, each from one thread, written in slot order. */
#include "format/xray/fdr.h"

enum { FUNCTION_SIZE = 8, METADATA_SIZE = 16, DUPLICATE_REACH = 64 };

static const char CUT_RECORD[] = "the buffer ends inside a record";

/* Bit fields are packed from the other end on a big-endian machine. */
static inline bool parse_function(const uint8_t *bytes, bool is_big_endian, uint32_t *id,
				  unsigned *kind)
{
	uint32_t word = trf_xray_load(bytes, 4, is_big_endian);

	*id = is_big_endian ? word & 0x0fffffff : word >> 4;
	*kind = (is_big_endian ? word >> 28 : word >> 1) & 7;
	return !(word & (is_big_endian ? 0xc0000000 : 9)) && *id;
}

static void parse_event(const struct trf_xray_log *log, struct trf_reader *fields,
			struct trf_reader *reader, struct trf_fdr_record *record)
{
	record->payload.size = trf_read_uint(fields, 4);
	record->payload.bytes = trf_read_bytes(reader, record->payload.size);
	record->payload.type = -1;
	if (log->version < TRF_FDR_RELATIVE_EVENTS && record->kind == TRF_FDR_CUSTOM_EVENT) {
		record->value = trf_read_uint(fields, 8);
		record->detail = log->version == 4 ? trf_read_uint(fields, 2) : 0;
		return;
	}
	record->delta = (int32_t)trf_read_uint(fields, 4);
	if (record->kind == TRF_FDR_TYPED_EVENT)
		record->payload.type = trf_read_uint(fields, 2);
}

static const char *parse_metadata(const struct trf_xray_log *log, struct trf_reader *reader,
				  struct trf_fdr_record *record)
{
	struct trf_reader fields = trf_reader_take(reader, METADATA_SIZE);
	unsigned first = trf_read_le(&fields, 1),
		 kind = log->is_big_endian ? first & 0x7f : first >> 1;

	if (kind >= TRF_FDR_FUNCTION)
		return "a metadata record of no known kind";
	record->kind = kind;
	if (kind == TRF_FDR_CUSTOM_EVENT || kind == TRF_FDR_TYPED_EVENT) {
		parse_event(log, &fields, reader, record);
		return NULL;
	}
	if (kind == TRF_FDR_NEW_CPU)
		record->detail = trf_read_uint(&fields, 2);
	record->value = trf_read_uint(
		&fields, kind == TRF_FDR_NEW_BUFFER || kind == TRF_FDR_PROCESS ? 4 : 8);
	if (kind == TRF_FDR_WALL_TIME)
		record->detail = trf_read_uint(&fields, 4);
	return kind == TRF_FDR_END_OF_BUFFER && log->version > 1
		       ? "an end-of-buffer record, which only version 1 has"
		       : NULL;
}

const char *trf_fdr_parse(const struct trf_xray_log *log, struct trf_reader *reader,
			  struct trf_fdr_record *record)
{
	struct trf_reader rest = *reader, peek = *reader;
	const char *problem = NULL;
	const uint8_t *bytes;

	*record = (struct trf_fdr_record){.kind = TRF_FDR_FUNCTION};
	if (trf_read_le(&peek, 1) & (log->is_big_endian ? 0x80 : 1)) {
		problem = parse_metadata(log, &rest, record);
	} else if ((bytes = trf_read_bytes(&rest, FUNCTION_SIZE))) {
		uint32_t id;

		if (!parse_function(bytes, log->is_big_endian, &id, &record->detail))
			problem = "a function record of no known kind, or for no function";
		record->value = id;
		record->delta = trf_xray_load(bytes + 4, 4, log->is_big_endian);
	}
	if (!problem && rest.overrun)
		problem = CUT_RECORD;
	if (!problem)
		*reader = rest;
	return problem;
}

/* The fast path. It stops at anything but a whole, sound function record. */
static inline size_t decode_functions(struct trf_xray_cursor *cursor,
				      struct trf_xray_record *records, size_t capacity,
				      bool is_big_endian)
{
	size_t limit = TRF_MIN(trf_reader_left(&cursor->reader) / FUNCTION_SIZE, capacity);
	const uint8_t *bytes = cursor->reader.data + cursor->reader.offset;
	uint64_t clock = cursor->clock;
	uint16_t cpu = cursor->cpu;
	size_t count = 0;
	unsigned kind;

	for (uint32_t id; count < limit && parse_function(bytes, is_big_endian, &id, &kind);
	     bytes += FUNCTION_SIZE) {
		clock += trf_xray_load(bytes + 4, 4, is_big_endian);
		records[count++] = (struct trf_xray_record){clock, 0, id, cpu, kind};
	}
	cursor->clock = clock;
	trf_read_bytes(&cursor->reader, count * FUNCTION_SIZE);
	return count;
}

/* Whether the metadata at the cursor makes a record. */
static bool decode_metadata(const struct trf_xray_log *log, struct trf_xray_cursor *cursor,
			    struct trf_xray_record *out)
{
	size_t offset = cursor->reader.offset;
	struct trf_fdr_record record;

	if ((cursor->problem = trf_fdr_parse(log, &cursor->reader, &record))) {
		cursor->has_typed_event |= record.kind == TRF_FDR_TYPED_EVENT;
		cursor->is_cut = cursor->problem == CUT_RECORD;
		return false;
	}
	if (record.kind == TRF_FDR_END_OF_BUFFER)
		cursor->reader.offset = cursor->reader.size;
	if (record.kind == TRF_FDR_NEW_CPU)
		cursor->cpu = record.detail;
	if (record.kind == TRF_FDR_NEW_CPU || record.kind == TRF_FDR_TSC_WRAP)
		cursor->clock = record.value;
	if (record.kind == TRF_FDR_ARGUMENT) {
		*out = (struct trf_xray_record){.value = record.value, .kind = TRF_XRAY_ARGUMENT};
		return true;
	}
	cursor->clock += record.delta;
	cursor->has_typed_event |= record.kind == TRF_FDR_TYPED_EVENT;
	*out = (struct trf_xray_record){record.value ? record.value : cursor->clock, offset, 0,
					cursor->cpu, TRF_XRAY_EVENT};
	return record.kind == TRF_FDR_CUSTOM_EVENT || record.kind == TRF_FDR_TYPED_EVENT;
}

static size_t decode(const struct trf_xray_log *log, struct trf_xray_cursor *cursor,
		     struct trf_xray_record *records)
{
	size_t count = 0;

	trf_xray_move_window(log, &cursor->window, cursor->reader.offset);
	while (count < TRF_XRAY_BATCH && trf_reader_left(&cursor->reader) && !cursor->problem) {
		size_t room = TRF_XRAY_BATCH - count;

		count += log->is_big_endian
				 ? decode_functions(cursor, records + count, room, true)
				 : decode_functions(cursor, records + count, room, false);
		if (count < TRF_XRAY_BATCH && trf_reader_left(&cursor->reader))
			count += decode_metadata(log, cursor, &records[count]);
	}
	return count;
}

static struct trf_xray_payload payload(const struct trf_xray_log *log, uint64_t offset)
{
	struct trf_reader reader = trf_xray_reader(log, 0);
	struct trf_fdr_record record;

	trf_read_bytes(&reader, offset);
	trf_fdr_parse(log, &reader, &record);
	return record.payload;
}

/* An extents record counts only if it is empty or a buffer follows, as junk may look like one. */
static bool read_extents(const struct trf_xray_log *log, struct trf_reader *file, uint64_t *size)
{
	struct trf_reader rest = *file;
	struct trf_fdr_record extents, next;

	if (trf_fdr_parse(log, &rest, &extents) || extents.kind != TRF_FDR_EXTENTS)
		return false;
	if (extents.value && (trf_fdr_parse(log, &rest, &next) || next.kind != TRF_FDR_NEW_BUFFER))
		return false;
	*size = extents.value;
	return trf_read_bytes(file, METADATA_SIZE);
}

bool trf_fdr_next_buffer(struct trf_xray_log *log, struct trf_reader *file, size_t *start,
			 struct trf_reader *buffer)
{
	uint64_t size = log->buffer_size;
	size_t expected = file->offset;

	while ((*start = file->offset) < file->size &&
	       (log->version > 1 ? !read_extents(log, file, &size) : size < METADATA_SIZE))
		file->offset++;
	if (*start > expected)
		trf_xray_note_damage(log, expected, *start - expected,
				     "no whole buffer starts here");
	if (*start == file->size)
		return false;
	if (size > trf_reader_left(file))
		trf_xray_note_damage(log, *start, 0, "the file ends inside this buffer");
	trf_xray_move_window(log, &log->window, *start);
	*buffer = *file;
	trf_read_bytes(file, TRF_MIN(size, trf_reader_left(file)));
	buffer->size = file->offset;
	return true;
}

bool trf_fdr_read_preamble(const struct trf_xray_log *log, struct trf_reader buffer,
			   struct trf_fdr_preamble *preamble)
{
	*preamble = (struct trf_fdr_preamble){-1, -1, -1, 0};
	for (struct trf_fdr_record record; trf_reader_left(&buffer);) {
		if (trf_fdr_parse(log, &buffer, &record))
			return false;
		if (record.kind == TRF_FDR_NEW_BUFFER) {
			preamble->tid = record.value;
		} else if (record.kind == TRF_FDR_PROCESS) {
			preamble->pid = record.value;
		} else if (record.kind == TRF_FDR_NEW_CPU) {
			preamble->cpu = record.detail;
			preamble->ticks = record.value;
			return preamble->tid >= 0;
		} else if (record.kind != TRF_FDR_WALL_TIME) {
			return record.kind == TRF_FDR_END_OF_BUFFER;
		}
	}
	return true;
}

static bool add_buffer(struct trf_xray_log *log, struct trf_reader buffer)
{
	struct trf_fdr_preamble preamble;
	bool is_sound = trf_fdr_read_preamble(log, buffer, &preamble);

	if (!is_sound)
		trf_xray_note_damage(log, buffer.offset, trf_reader_left(&buffer),
				     "a buffer does not start with its thread and time");
	if (!is_sound || preamble.cpu < 0)
		return true;

	struct trf_xray_thread *thread = trf_xray_thread(log, preamble.pid, preamble.tid);
	return thread &&
	       TRF_PUSH(&thread->chunks,
			(struct trf_xray_chunk){buffer.offset, buffer.size, preamble.ticks});
}

static int by_time(const void *left, const void *right)
{
	const struct trf_xray_chunk *a = left, *b = right;

	return a->first_ticks != b->first_ticks ? TRF_ORDER(a->first_ticks, b->first_ticks)
						: TRF_ORDER(a->begin, b->begin);
}

static bool is_duplicate(const struct trf_xray_log *log, const struct trf_xray_chunk *chunk,
			 const struct trf_xray_chunk *kept, size_t count)
{
	size_t size = chunk->end - chunk->begin;

	for (size_t i = count;
	     i-- && count - i <= DUPLICATE_REACH && kept[i].first_ticks == chunk->first_ticks;)
		if (kept[i].end - kept[i].begin == size &&
		    !memcmp(log->file.data + kept[i].begin, log->file.data + chunk->begin, size))
			return true;
	return false;
}

static bool survey_thread(struct trf_xray_log *log, struct trf_xray_thread *thread)
{
	size_t kept = 0;

	TRF_SORT(&thread->chunks, by_time);
	TRF_EACH(chunk, &thread->chunks) {
		if (is_duplicate(log, chunk, thread->chunks.items, kept)) {
			log->counts[TRF_XRAY_DUPLICATE_BUFFERS]++;
			continue;
		}
		thread->chunks.items[kept] = *chunk;
		if (!trf_xray_survey_chunk(log, thread, kept++))
			return false;
	}
	thread->chunks.count = kept;
	return true;
}

enum trf_status trf_xray_read_fdr(struct trf_xray_log *log, struct trf_error *error)
{
	struct trf_reader file = trf_xray_reader(log, TRF_XRAY_HEADER_SIZE), buffer;

	log->decode = decode;
	log->payload = payload;
	for (size_t start; trf_fdr_next_buffer(log, &file, &start, &buffer);)
		if (!add_buffer(log, buffer))
			return trf_no_memory(error);
	TRF_EACH(thread, &log->threads)
		if (!survey_thread(log, thread))
			return trf_no_memory(error);
	return TRF_OK;
}

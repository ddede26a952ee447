#include "format/xray/list.h"

#include "format/xray/basic.h"
#include "format/xray/fdr.h"

#include <stdio.h>

enum { SHOWN_BYTES = 256 };

static const char *const KINDS[] = {"ENTER",	  "EXIT",     "TAIL_EXIT",
				    "ENTER_ARGS", "ARGUMENT", "EVENT"};

static void list_header(const struct trf_xray_log *log, bool has_buffers)
{
	if (!trf_lister_wants(log->lister, -1, -1, -1))
		return;
	trf_lister_begin(log->lister, "HEADER", log->file.path, 0, TRF_XRAY_HEADER_SIZE);
	trf_lister_number(log->lister, "version", log->version);
	trf_lister_number(log->lister, "frequency", log->ticks_per_second);
	if (has_buffers)
		trf_lister_number(log->lister, "buffer_size", log->buffer_size);
	trf_lister_end(log->lister);
}

static void end_with_payload(struct trf_lister *lister, struct trf_xray_payload payload)
{
	char text[4 * SHOWN_BYTES + 4] = "", *end = text;

	for (size_t i = 0; i < TRF_MIN(payload.size, SHOWN_BYTES); i++)
		end += sprintf(end, payload.bytes[i] ? "%c" : "\\x%02x", payload.bytes[i]);
	if (payload.size > SHOWN_BYTES)
		memcpy(end, "...", 4);
	if (payload.type >= 0)
		trf_lister_number(lister, "event_type", payload.type);
	trf_lister_number(lister, "length", payload.size);
	trf_lister_text(lister, "data", text);
	trf_lister_end(lister);
}

void trf_xray_list_record(const struct trf_xray_log *log, const struct trf_xray_record *record,
			  size_t offset, size_t size, int64_t pid, int64_t tid)
{
	struct trf_lister *lister = log->lister;
	bool is_argument = record->kind == TRF_XRAY_ARGUMENT;

	if (!trf_lister_wants(lister, pid, tid, is_argument ? -1 : record->cpu))
		return;
	trf_lister_begin(lister, KINDS[record->kind], log->file.path, offset, size);
	if (record->id)
		trf_lister_number(lister, "function", record->id);
	trf_lister_signed(lister, "pid", pid);
	trf_lister_signed(lister, "tid", tid);
	if (is_argument) {
		trf_lister_number(lister, "value", record->value);
	} else {
		trf_lister_number(lister, "cpu", record->cpu);
		trf_lister_number(lister, "tsc", record->ticks);
	}
	if (record->kind == TRF_XRAY_EVENT)
		end_with_payload(lister, log->payload(log, record->value));
	else
		trf_lister_end(lister);
}

void trf_xray_list_basic(struct trf_xray_log *log)
{
	struct trf_reader reader = trf_xray_reader(log, TRF_XRAY_HEADER_SIZE);
	struct trf_xray_record record;

	list_header(log, false);
	while (trf_reader_left(&reader) && !log->lister->is_done) {
		size_t offset = reader.offset;
		size_t size = TRF_MIN(trf_reader_left(&reader), TRF_BASIC_RECORD_SIZE);
		const uint8_t *bytes = trf_read_bytes(&reader, size);

		if (size < TRF_BASIC_RECORD_SIZE ||
		    !trf_basic_is_sound(bytes, log->is_big_endian)) {
			trf_xray_note_damage(log, offset, size, "not a whole record");
			continue;
		}
		trf_basic_parse(bytes, log->is_big_endian, &record);
		trf_xray_list_record(log, &record, offset, size, trf_basic_pid(log, bytes),
				     trf_basic_tid(log, bytes));
	}
}

static void list_fdr_record(const struct trf_xray_log *log, const struct trf_fdr_record *record,
			    size_t offset, size_t size)
{
	static const struct {
		const char *type, *value, *detail;
	} names[] = {
		{"NEW_BUFFER", "tid", NULL},
		{"END_OF_BUFFER", NULL, NULL},
		{"NEW_CPU", "tsc", "cpu"},
		{"TSC_WRAP", "tsc", NULL},
		{"WALL_TIME", "seconds", "microseconds"},
		{"CUSTOM_EVENT", NULL, NULL},
		{"ARGUMENT", "value", NULL},
		{"EXTENTS", "length", NULL},
		{"TYPED_EVENT", NULL, NULL},
		{"PROCESS", "pid", NULL},
		{NULL, "function", NULL},
	};
	struct trf_lister *lister = log->lister;
	bool is_function = record->kind == TRF_FDR_FUNCTION;

	trf_lister_begin(lister, is_function ? KINDS[record->detail] : names[record->kind].type,
			 log->file.path, offset, size);
	if (names[record->kind].value)
		trf_lister_number(lister, names[record->kind].value, record->value);
	if (names[record->kind].detail)
		trf_lister_number(lister, names[record->kind].detail, record->detail);
	if (record->kind == TRF_FDR_CUSTOM_EVENT && log->version < TRF_FDR_RELATIVE_EVENTS)
		trf_lister_number(lister, "tsc", record->value);
	else if (is_function || record->payload.bytes)
		trf_lister_signed(lister, "delta", record->delta);
	if (record->payload.bytes)
		end_with_payload(lister, record->payload);
	else
		trf_lister_end(lister);
}

static void list_buffer(struct trf_xray_log *log, struct trf_reader buffer, size_t start)
{
	struct trf_fdr_record record = {0};
	struct trf_fdr_preamble preamble;

	trf_fdr_read_preamble(log, buffer, &preamble);
	for (buffer.offset = start;
	     trf_reader_left(&buffer) && record.kind != TRF_FDR_END_OF_BUFFER;) {
		size_t offset = buffer.offset;
		const char *problem = trf_fdr_parse(log, &buffer, &record);

		if (problem) {
			trf_xray_note_damage(log, offset, trf_reader_left(&buffer), problem);
			return;
		}
		if (record.kind == TRF_FDR_NEW_CPU)
			preamble.cpu = record.detail;
		if (trf_lister_wants(log->lister, preamble.pid, preamble.tid, preamble.cpu))
			list_fdr_record(log, &record, offset, buffer.offset - offset);
	}
}

void trf_xray_list_fdr(struct trf_xray_log *log)
{
	struct trf_reader file = trf_xray_reader(log, TRF_XRAY_HEADER_SIZE), buffer;

	list_header(log, true);
	for (size_t start;
	     !log->lister->is_done && trf_fdr_next_buffer(log, &file, &start, &buffer);)
		list_buffer(log, buffer, start);
}

/* Traces in the YAML of `llvm-xray convert`. Unlike the binary logs, they are held in memory. */
#include "format/xray/list.h"
#include "source/text.h"
#include "source/xray/yaml.h"

#include <ctype.h>

enum { CUSTOM_EVENT = 4, TYPED_EVENT, NO_KIND = UINT8_MAX };

static const char *const KINDS[] = {"function-enter",
				    "function-exit",
				    "function-tail-exit",
				    "function-enter-arg",
				    "custom-event",
				    "typed-event",
				    NULL};

struct fields {
	struct trf_xray_log *log;
	uint64_t type, id, cpu, tid, pid, ticks;
	uint8_t kind;
	bool has_ticks;
	char *name, *data;
	size_t data_size;
};

static size_t decode(const struct trf_xray_log *log, struct trf_xray_cursor *cursor,
		     struct trf_xray_record *records)
{
	size_t count = TRF_MIN(trf_reader_left(&cursor->reader), TRF_XRAY_BATCH);

	for (size_t i = 0; i < count; i++)
		records[i] = log->parsed.items[cursor->reader.offset++];
	return count;
}

static struct trf_xray_payload payload(const struct trf_xray_log *log, uint64_t index)
{
	return index < log->payloads.count ? log->payloads.items[index]
					   : (struct trf_xray_payload){0};
}

static enum trf_status read_argument(struct trf_yaml *yaml, void *target)
{
	struct trf_xray_record record = {.kind = TRF_XRAY_ARGUMENT};
	struct trf_xray_log *log = target;

	TRF_TRY(trf_yaml_number(yaml, UINT64_MAX, &record.value));
	return TRF_PUSH(&log->parsed, record) ? TRF_OK : trf_no_memory(yaml->error);
}

static enum trf_status read_field(struct trf_yaml *yaml, const char *key, void *target)
{
	struct fields *fields = target;
	const struct {
		const char *key;
		uint64_t highest, *number;
	} numbers[] = {
		{"type", UINT16_MAX, &fields->type},   {"func-id", UINT32_MAX, &fields->id},
		{"cpu", UINT16_MAX, &fields->cpu},     {"thread", UINT32_MAX, &fields->tid},
		{"process", UINT32_MAX, &fields->pid}, {"tsc", UINT64_MAX, &fields->ticks},
	};

	fields->has_ticks |= !strcmp(key, "tsc");
	for (size_t i = 0; i < TRF_COUNT(numbers); i++)
		if (!strcmp(key, numbers[i].key))
			return trf_yaml_number(yaml, numbers[i].highest, numbers[i].number);
	if (!strcmp(key, "kind"))
		return trf_yaml_choice(yaml, KINDS, &fields->kind);
	if (!strcmp(key, "function"))
		return trf_yaml_copy(yaml, &fields->name, NULL);
	if (!strcmp(key, "data"))
		return trf_yaml_copy(yaml, &fields->data, &fields->data_size);
	if (!strcmp(key, "args"))
		return trf_yaml_sequence(yaml, read_argument, fields->log);
	return trf_yaml_expected(
		yaml,
		"a value for type, func-id, function, args, cpu, thread, process, kind, tsc or data");
}

static bool keep_payload(struct fields *fields, struct trf_xray_record *record)
{
	struct trf_xray_log *log = fields->log;

	record->kind = TRF_XRAY_EVENT;
	record->id = 0;
	record->value = log->payloads.count;
	if ((!fields->data && !(fields->data = strdup(""))) ||
	    !TRF_PUSH(&log->payloads,
		      (struct trf_xray_payload){(const uint8_t *)fields->data, fields->data_size,
						fields->kind == TYPED_EVENT ? (int)fields->type
									    : -1}))
		return false;
	fields->data = NULL;
	return true;
}

/* Without a map, llvm-xray writes the id in place of a name. */
static bool keep_name(struct fields *fields)
{
	struct trf_xray_function *function = trf_xray_function(&fields->log->names, fields->id);

	if (function && !function->name && fields->name &&
	    fields->name[strspn(fields->name, "0123456789")]) {
		function->name = fields->name;
		fields->name = NULL;
	}
	return function;
}

/* The record's own place, at @p index, was kept free before its arguments were read. */
static bool add_record(struct fields *fields, size_t index)
{
	struct trf_xray_log *log = fields->log;
	struct trf_xray_record *record = &log->parsed.items[index];
	struct trf_xray_thread *thread =
		trf_xray_thread(log, fields->pid ? (int64_t)fields->pid : -1, fields->tid);

	*record = (struct trf_xray_record){fields->ticks, 0, fields->id, fields->cpu, fields->kind};
	if (!thread ||
	    !(fields->kind >= CUSTOM_EVENT ? keep_payload(fields, record) : keep_name(fields)))
		return false;
	if (!thread->chunks.count || TRF_LAST(&thread->chunks)->end != index)
		return TRF_PUSH(&thread->chunks,
				(struct trf_xray_chunk){index, log->parsed.count, fields->ticks});
	TRF_LAST(&thread->chunks)->end = log->parsed.count;
	return true;
}

static enum trf_status read_fields(struct trf_yaml *yaml, struct fields *fields)
{
	struct trf_xray_log *log = fields->log;
	size_t index = log->parsed.count, offset = trf_yaml_offset(yaml, yaml->event.start_mark);

	if (!TRF_PUSH(&log->parsed, (struct trf_xray_record){0}))
		return trf_no_memory(yaml->error);
	TRF_TRY(trf_yaml_mapping(yaml, read_field, fields));
	if (fields->kind == NO_KIND || !fields->has_ticks)
		return trf_yaml_expected(yaml, "a kind and a tsc in this record");
	if (fields->kind < CUSTOM_EVENT && !fields->id)
		return trf_yaml_expected(yaml, "a func-id from 1 up in this record");
	if (!add_record(fields, index))
		return trf_no_memory(yaml->error);
	for (; log->lister && index < log->parsed.count; index++)
		trf_xray_list_record(log, &log->parsed.items[index], offset,
				     trf_yaml_offset(yaml, yaml->event.end_mark) - offset,
				     fields->pid ? (int64_t)fields->pid : -1, fields->tid);
	return TRF_OK;
}

static enum trf_status read_record(struct trf_yaml *yaml, void *log)
{
	struct fields fields = {.log = log, .kind = NO_KIND};
	enum trf_status status = read_fields(yaml, &fields);

	free(fields.name);
	free(fields.data);
	return status;
}

static enum trf_status read_header_field(struct trf_yaml *yaml, const char *key, void *target)
{
	struct trf_xray_log *log = target;
	uint64_t version;

	if (!strcmp(key, "cycle-frequency"))
		return trf_yaml_number(yaml, UINT64_MAX, &log->ticks_per_second);
	if (strcmp(key, "version") != 0)
		return trf_yaml_skip(yaml);
	TRF_TRY(trf_yaml_number(yaml, UINT16_MAX, &version));
	log->version = version;
	return TRF_OK;
}

static enum trf_status read_part(struct trf_yaml *yaml, const char *key, void *log)
{
	if (!strcmp(key, "header"))
		return trf_yaml_mapping(yaml, read_header_field, log);
	if (!strcmp(key, "records"))
		return trf_yaml_sequence(yaml, read_record, log);
	return trf_yaml_expected(yaml, "the header or the records");
}

static enum trf_status read_parts(struct trf_yaml *yaml, void *log)
{
	return trf_yaml_mapping(yaml, read_part, log);
}

enum trf_status trf_xray_read_yaml(struct trf_xray_log *log, struct trf_error *error)
{
	struct trf_error cause;

	log->decode = decode;
	log->payload = payload;

	enum trf_status status = trf_yaml_read(&log->file, read_parts, log, &cause);
	if (status != TRF_OK && (status != TRF_ERROR_INPUT || !log->threads.count))
		return trf_fail(error, status, "%s", cause.message);
	if (status != TRF_OK &&
	    !trf_trace_warn_of_loss(log->trace, "%s; the rest of the file is left out",
				    cause.message))
		return trf_no_memory(error);
	/* In block style, a number that has lost its last digits is still a number. */
	if (status == TRF_OK && isdigit(log->file.data[log->file.size - 1]) &&
	    !trf_text_warn_if_cut(log->trace, &log->file))
		return trf_no_memory(error);
	TRF_EACH(thread, &log->threads)
		for (size_t chunk = 0; chunk < thread->chunks.count; chunk++)
			if (!trf_xray_survey_chunk(log, thread, chunk))
				return trf_no_memory(error);
	return TRF_OK;
}

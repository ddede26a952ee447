/* The raw records of a file, as text or JSON. */
#include "format/records.h"
#include "base/options.h"
#include "base/output/json.h"
#include "base/vector.h"

enum { TYPE_WIDTH = 12, OFFSET_DIGITS = 8 };

struct writer {
	struct trf_out out;
	bool is_json, has_records;
	const char *file; /* Of the last heading. */
	char buffer[64];
};

/* In JSON it is a string, since many readers round large numbers. */
static void put_address(struct writer *writer, uint64_t address)
{
	trf_out_string(&writer->out, writer->is_json ? "\"0x" : "0x");
	trf_out_hex(&writer->out, address, 1);
	if (writer->is_json)
		trf_out_char(&writer->out, '"');
}

static void put_value(struct writer *writer, const struct trf_field *field)
{
	struct trf_out *out = &writer->out;

	if (field->kind == TRF_FIELD_TEXT && writer->is_json) {
		trf_out_json_string(out, field->text);
	} else if (field->kind == TRF_FIELD_TEXT) {
		trf_out_name(out, field->text, " ");
	} else if (field->kind == TRF_FIELD_HEX) {
		put_address(writer, field->number);
	} else if (field->kind == TRF_FIELD_ADDRESSES) {
		trf_out_char(out, '[');
		for (uint64_t i = 0; i < field->number; i++) {
			trf_out_string(out, i ? "," : "");
			put_address(writer, field->addresses[i]);
		}
		trf_out_char(out, ']');
	} else if (field->kind == TRF_FIELD_SIGNED && (int64_t)field->number < 0) {
		trf_out_char(out, '-');
		trf_out_number(out, -field->number);
	} else {
		trf_out_number(out, field->number);
	}
}

static void put_heading(struct writer *writer, const struct trf_record *record)
{
	const char *buffer = record->buffer ? record->buffer : "";

	if (writer->file == record->file && !strcmp(writer->buffer, buffer))
		return;
	writer->file = record->file;
	snprintf(writer->buffer, sizeof(writer->buffer), "%s", buffer);
	trf_out_string(&writer->out, "# ");
	trf_out_name(&writer->out, record->file, "");
	trf_out_format(&writer->out, "%s%s\n", *buffer ? ": Intel PT of " : "", buffer);
}

static void put_line(struct writer *writer, const struct trf_record *record)
{
	struct trf_out *out = &writer->out;

	put_heading(writer, record);
	trf_out_hex(out, record->offset, OFFSET_DIGITS);
	trf_out_string(out, "  ");
	trf_out_string(out, record->type);
	if (record->field_count)
		trf_out_spaces(out, TYPE_WIDTH - TRF_MIN(strlen(record->type), TYPE_WIDTH));
	for (size_t i = 0; i < record->field_count; i++) {
		trf_out_char(out, ' ');
		trf_out_string(out, record->fields[i].name);
		trf_out_char(out, '=');
		put_value(writer, &record->fields[i]);
	}
	trf_out_char(out, '\n');
}

static void put_object(struct writer *writer, const struct trf_record *record)
{
	struct trf_json_out json = {.out = &writer->out};

	trf_out_char(&writer->out, writer->has_records ? ',' : '[');
	trf_json_begin(&json, NULL, '{');
	trf_json_put_string(&json, "file", record->file);
	if (record->buffer)
		trf_json_put_string(&json, "buffer", record->buffer);
	trf_json_put_number(&json, "offset", record->offset);
	trf_json_put_number(&json, "size", record->size);
	trf_json_put_string(&json, "type", record->type);
	for (size_t i = 0; i < record->field_count; i++) {
		trf_json_key(&json, record->fields[i].name);
		put_value(writer, &record->fields[i]);
	}
	trf_json_end(&json, '}');
}

static bool put_record(void *context, const struct trf_record *record)
{
	struct writer *writer = context;

	(writer->is_json ? put_object : put_line)(writer, record);
	writer->has_records = true;
	return !writer->out.failure;
}

enum trf_status trf_write_records(struct trf_trace *trace,
				  const struct trf_records_options *options, FILE *stream,
				  struct trf_error *error)
{
	struct trf_records_options own;

	TRF_REQUIRE(trace && stream, error);
	TRF_TAKE_OPTIONS(&own, options, error);

	struct writer writer = {.out.stream = stream, .is_json = own.json};
	enum trf_status status = trf_records_list(trace, &own, put_record, &writer, error);
	if (own.json && (writer.has_records || status == TRF_OK))
		trf_out_string(&writer.out, writer.has_records ? "]\n" : "[]\n");

	enum trf_status written = trf_out_finish(&writer.out, status == TRF_OK ? error : NULL);
	return status == TRF_OK ? written : status;
}

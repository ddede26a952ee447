#include "base/output/json.h"

/* Deeper levels are indented no further, which keeps a deep tree's text linear in its size. */
enum { MAX_INDENT = 200 };

static void break_line(struct trf_json_out *json)
{
	size_t indent = 2 * (size_t)(json->depth < MAX_INDENT ? json->depth : MAX_INDENT);

	if (!json->pretty)
		return;
	trf_out_char(json->out, '\n');
	trf_out_spaces(json->out, indent);
}

void trf_json_key(struct trf_json_out *json, const char *key)
{
	if (json->has_members)
		trf_out_char(json->out, ',');
	if (json->depth)
		break_line(json);
	json->has_members = true;
	if (key) {
		trf_out_char(json->out, '"');
		trf_out_string(json->out, key);
		trf_out_bytes(json->out, "\": ", 2 + json->pretty);
	}
}

void trf_json_begin(struct trf_json_out *json, const char *key, char bracket)
{
	trf_json_key(json, key);
	trf_out_char(json->out, bracket);
	json->has_members = false;
	json->depth++;
}

void trf_json_end(struct trf_json_out *json, char bracket)
{
	json->depth--;
	if (json->has_members)
		break_line(json);
	trf_out_char(json->out, bracket);
	json->has_members = true;
	if (!json->depth)
		trf_out_char(json->out, '\n');
}

void trf_json_put_string(struct trf_json_out *json, const char *key, const char *text)
{
	trf_json_key(json, key);
	trf_out_json_string(json->out, text);
}

void trf_json_put_number(struct trf_json_out *json, const char *key, uint64_t number)
{
	trf_json_key(json, key);
	trf_out_number(json->out, number);
}

void trf_json_put_signed(struct trf_json_out *json, const char *key, int64_t number)
{
	trf_json_key(json, key);
	if (number < 0)
		trf_out_char(json->out, '-');
	trf_out_number(json->out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void trf_json_put_true(struct trf_json_out *json, const char *key)
{
	trf_json_key(json, key);
	trf_out_string(json->out, "true");
}

void trf_json_put_format(struct trf_json_out *json, const char *key, const char *format, ...)
{
	va_list arguments;

	trf_json_key(json, key);
	va_start(arguments, format);
	trf_out_vformat(json->out, format, arguments);
	va_end(arguments);
}

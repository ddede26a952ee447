#include "format/reading/json.h"

#include "base/lines.h"

#include <ctype.h>
#include <errno.h>
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SIZE = 256 << 20, SNIFF_SIZE = 256 };

static size_t text_start(const struct trf_file *file)
{
	size_t at = trf_text_reader(file).offset;

	while (at < file->size && file->data[at] && strchr(" \t\r\n", file->data[at]))
		at++;
	return at;
}

bool trf_json_recognise(const struct trf_file *file)
{
	size_t at = text_start(file), size = file->size < SNIFF_SIZE ? file->size : SNIFF_SIZE;

	return at < file->size && file->data[at] == '{' && !memchr(file->data, 0, size) &&
	       !memchr(file->data, 2, size);
}

static const char *describe(enum json_tokener_error cause)
{
	switch (cause) {
	case json_tokener_continue:
		return "the file ends too soon";
	case json_tokener_error_depth:
		return "it nests more than 32 levels deep";
	case json_tokener_error_parse_number: /* From json-c 0.17 on, also one beyond 64 bits. */
		return "a number is malformed or out of range";
	default:
		return json_tokener_error_desc(cause);
	}
}

/* Where the bytes from @p at on stop being all ASCII, or all not. */
static size_t stretch_end(const struct trf_file *file, size_t at)
{
	size_t end = at;

	while (end < file->size && isascii(file->data[end]) == isascii(file->data[at]))
		end++;
	return end;
}

/* When strict, json-c 0.18 takes bytes beyond ASCII for control characters, so they go in apart. */
static enum trf_status parse(struct trf_json_document *document, const struct trf_file *file,
			     struct json_tokener *tokener)
{
	enum json_tokener_error cause = json_tokener_continue;
	size_t at = text_start(file), end = at;

	if (file->size > MAX_SIZE)
		return trf_fail(document->error, TRF_ERROR_INPUT,
				"%s: JSON files are limited to 256 MiB", file->path);
	while (cause == json_tokener_continue && at < file->size) {
		end = stretch_end(file, at);
		json_tokener_set_flags(tokener, isascii(file->data[at]) ? JSON_TOKENER_STRICT : 0);
		document->root = json_tokener_parse_ex(tokener, (const char *)file->data + at,
						       (int)(end - at));
		cause = json_tokener_get_error(tokener);
		at += json_tokener_get_parse_end(tokener);
	}
	if (document->root && end == file->size)
		return TRF_OK;
	return trf_bad_input(
		document->error, file->path, at,
		"not valid JSON: %s; mend it, or save the trace again",
		describe(document->root ? json_tokener_error_parse_unexpected : cause));
}

struct trf_json trf_json_open(struct trf_json_document *document, const struct trf_file *file,
			      const char *root_name, struct trf_error *error)
{
	struct json_tokener *tokener = json_tokener_new();
	struct trf_json root = {.document = document};

	*document = (struct trf_json_document){.file_path = file->path, .error = error};
	document->status = tokener ? parse(document, file, tokener) : trf_no_memory(error);
	if (tokener)
		json_tokener_free(tokener);
	root.value = document->root;
	snprintf(root.path, sizeof(root.path), "%s", root_name);
	return root;
}

void trf_json_close(struct trf_json_document *document)
{
	json_object_put(document->root);
}

void trf_json_refuse(const struct trf_json *at, const char *problem)
{
	struct trf_json_document *document = at->document;

	if (document->status == TRF_OK)
		document->status = trf_fail(document->error, TRF_ERROR_INPUT,
					    "%s: %s at %s; mend it, or save the trace again",
					    document->file_path, problem, at->path);
}

static bool expect(const struct trf_json *json, enum json_type type, const char *problem)
{
	if (!json_object_is_type(json->value, type))
		trf_json_refuse(json, json->value ? problem : "missing value");
	return json->document->status == TRF_OK;
}

struct trf_json trf_json_field(const struct trf_json *object, const char *key)
{
	struct trf_json field = {.document = object->document};

	snprintf(field.path, sizeof(field.path), "%.64s.%.30s", object->path, key);
	if (expect(object, json_type_object, "expected object"))
		field.value = json_object_object_get(object->value, key);
	return field;
}

size_t trf_json_length(const struct trf_json *array)
{
	return expect(array, json_type_array, "expected array")
		       ? json_object_array_length(array->value)
		       : 0;
}

struct trf_json trf_json_element(const struct trf_json *array, size_t index)
{
	struct trf_json element = {array->document, json_object_array_get_idx(array->value, index),
				   ""};

	snprintf(element.path, sizeof(element.path), "%.64s[%zu]", array->path, index);
	return element;
}

const char *trf_json_string(const struct trf_json *object, const char *key)
{
	struct trf_json field = trf_json_field(object, key);

	return expect(&field, json_type_string, "expected string")
		       ? json_object_get_string(field.value)
		       : "";
}

uint64_t trf_json_integer(const struct trf_json *object, const char *key, uint64_t max)
{
	struct trf_json field = trf_json_field(object, key);

	if (!expect(&field, json_type_int, "expected integer"))
		return 0;

	/* json-c clamps what is too large to the largest, so that one cannot be trusted. */
	uint64_t value = json_object_get_uint64(field.value);
	if (json_object_get_int64(field.value) >= 0 && value <= max && value != UINT64_MAX)
		return value;
	trf_json_refuse(&field, "integer out of range");
	return 0;
}

uint64_t trf_json_big(const struct trf_json *object, const char *key)
{
	struct trf_json field = trf_json_field(object, key);

	if (!json_object_is_type(field.value, json_type_string))
		return trf_json_integer(object, key, UINT64_MAX);

	const char *text = json_object_get_string(field.value);
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, 0);
	if (errno || end == text || end[strspn(end, " ")] || strchr(text, '-'))
		trf_json_refuse(&field, "expected a number of up to 64 bits");
	return value;
}

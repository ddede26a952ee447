/* Typed access to a JSON document. The first fault is kept, with its path; later reads yield 0. */
#ifndef TRF_FORMAT_READING_JSON_H
#define TRF_FORMAT_READING_JSON_H

#include "base/error.h"
#include "base/file.h"

#include <stdbool.h>

struct trf_json_document {
	const char *file_path;
	struct json_object *root;
	enum trf_status status;
	struct trf_error *error;
};

struct trf_json {
	struct trf_json_document *document;
	struct json_object *value; /* NULL if absent, or null. */
	char path[96];
};

/* Whether the file starts like a JSON object, and like text. */
bool trf_json_recognise(const struct trf_file *file);

/* Release the document with trf_json_close(), whatever its status. */
struct trf_json trf_json_open(struct trf_json_document *document, const struct trf_file *file,
			      const char *root_name, struct trf_error *error);
void trf_json_close(struct trf_json_document *document);

struct trf_json trf_json_field(const struct trf_json *object, const char *key);
struct trf_json trf_json_element(const struct trf_json *array, size_t index);

/* These are faults if the value is absent. */
size_t trf_json_length(const struct trf_json *array);
const char *trf_json_string(const struct trf_json *object, const char *key);
uint64_t trf_json_integer(const struct trf_json *object, const char *key, uint64_t max);

/* An integer, or a string of one in C's notation. */
uint64_t trf_json_big(const struct trf_json *object, const char *key);

static inline bool trf_json_has(const struct trf_json *object, const char *key)
{
	return trf_json_field(object, key).value;
}

/* Records "<problem> at <path>". */
void trf_json_refuse(const struct trf_json *at, const char *problem);

#endif

/*
 * Walking a YAML document without holding it. A reader is called with the first event of a node,
 * and leaves the last one current.
 */
#ifndef TRF_SOURCE_XRAY_YAML_H
#define TRF_SOURCE_XRAY_YAML_H

#include "base/error.h"
#include "base/file.h"

#include <stdbool.h>
#include <yaml.h>

struct trf_yaml {
	const struct trf_file *file;
	yaml_parser_t parser;
	yaml_event_t event;
	struct trf_error *error;
	size_t characters, bytes; /* Where the last mark that was asked about lies. */
};

typedef enum trf_status trf_yaml_reader(struct trf_yaml *yaml, void *target);
typedef enum trf_status trf_yaml_field_reader(struct trf_yaml *yaml, const char *key, void *target);

/* The offset of @p mark, which counts characters. Marks are asked about in their order. */
size_t trf_yaml_offset(struct trf_yaml *yaml, yaml_mark_t mark);

/* Whether @p text comes first, after any comments and the document's start. */
bool trf_yaml_starts_with(const struct trf_file *file, const char *text);

enum trf_status trf_yaml_read(const struct trf_file *file, trf_yaml_reader *read, void *target,
			      struct trf_error *error);
enum trf_status trf_yaml_sequence(struct trf_yaml *yaml, trf_yaml_reader *read, void *target);
enum trf_status trf_yaml_mapping(struct trf_yaml *yaml, trf_yaml_field_reader *read, void *target);
enum trf_status trf_yaml_skip(struct trf_yaml *yaml);

enum trf_status trf_yaml_number(struct trf_yaml *yaml, uint64_t highest, uint64_t *number);
enum trf_status trf_yaml_flag(struct trf_yaml *yaml, bool *flag);

/* @p choices ends with NULL. */
enum trf_status trf_yaml_choice(struct trf_yaml *yaml, const char *const *choices, uint8_t *index);

/* Frees and replaces @p *text. Under the tag !bytes, each character stands for one byte. */
enum trf_status trf_yaml_copy(struct trf_yaml *yaml, char **text, size_t *size);

/* Fails, naming the current line. */
enum trf_status trf_yaml_expected(struct trf_yaml *yaml, const char *what);

#endif

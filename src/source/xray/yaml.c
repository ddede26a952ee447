#include "source/xray/yaml.h"

#include "source/text.h"

#include <errno.h>

/* libyaml's time grows with the square of the depth. */
enum { MAX_DEPTH = 32 };

bool trf_yaml_starts_with(const struct trf_file *file, const char *text)
{
	struct trf_reader reader = trf_text_reader(file);

	for (struct trf_line line; trf_text_line(&reader, &line);)
		if (line.size && *line.text != '#' && *line.text != '%' &&
		    !trf_line_starts_with(line, "---"))
			return trf_line_starts_with(line, text);
	return false;
}

enum trf_status trf_yaml_expected(struct trf_yaml *yaml, const char *what)
{
	return trf_fail(yaml->error, TRF_ERROR_INPUT, "%s: line %zu, column %zu: expected %s",
			yaml->file->path, yaml->event.start_mark.line + 1,
			yaml->event.start_mark.column + 1, what);
}

static enum trf_status next(struct trf_yaml *yaml)
{
	const yaml_parser_t *parser = &yaml->parser;

	yaml_event_delete(&yaml->event);
	if (yaml_parser_parse(&yaml->parser, &yaml->event))
		return yaml->event.type ? TRF_OK : trf_yaml_expected(yaml, "more text");
	if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
		return trf_no_memory(yaml->error);
	if (parser->error == YAML_READER_ERROR)
		return trf_bad_input(yaml->error, yaml->file->path, parser->problem_offset, "%s",
				     parser->problem);
	return trf_fail(yaml->error, TRF_ERROR_INPUT, "%s: line %zu: %s", yaml->file->path,
			parser->problem_mark.line + 1, parser->problem);
}

static const char *scalar(const struct trf_yaml *yaml)
{
	return yaml->event.type == YAML_SCALAR_EVENT ? (const char *)yaml->event.data.scalar.value
						     : NULL;
}

static enum trf_status read_document(struct trf_yaml *yaml, trf_yaml_reader *read, void *target)
{
	do
		TRF_TRY(next(yaml));
	while (yaml->event.type == YAML_STREAM_START_EVENT ||
	       yaml->event.type == YAML_DOCUMENT_START_EVENT);
	TRF_TRY(read(yaml, target));
	TRF_TRY(next(yaml));
	TRF_TRY(next(yaml));
	return yaml->event.type == YAML_STREAM_END_EVENT
		       ? TRF_OK
		       : trf_yaml_expected(yaml, "the end of the file, not a second document");
}

enum trf_status trf_yaml_read(const struct trf_file *file, trf_yaml_reader *read, void *target,
			      struct trf_error *error)
{
	struct trf_yaml yaml = {
		.file = file, .error = error, .bytes = trf_text_reader(file).offset};

	if (!yaml_parser_initialize(&yaml.parser))
		return trf_no_memory(error);
	yaml_parser_set_input_string(&yaml.parser, file->data, file->size);

	enum trf_status status = read_document(&yaml, read, target);
	yaml_event_delete(&yaml.event);
	yaml_parser_delete(&yaml.parser);
	return status;
}

size_t trf_yaml_offset(struct trf_yaml *yaml, yaml_mark_t mark)
{
	const struct trf_file *file = yaml->file;

	for (; yaml->characters < mark.index && yaml->bytes < file->size; yaml->characters++)
		while (++yaml->bytes < file->size && file->data[yaml->bytes] >> 6 == 2)
			;
	return yaml->bytes;
}

enum trf_status trf_yaml_sequence(struct trf_yaml *yaml, trf_yaml_reader *read, void *target)
{
	if (scalar(yaml) && !*scalar(yaml))
		return TRF_OK;
	if (yaml->event.type != YAML_SEQUENCE_START_EVENT)
		return trf_yaml_expected(yaml, "a list");
	for (;;) {
		TRF_TRY(next(yaml));
		if (yaml->event.type == YAML_SEQUENCE_END_EVENT)
			return TRF_OK;
		TRF_TRY(read(yaml, target));
	}
}

enum trf_status trf_yaml_mapping(struct trf_yaml *yaml, trf_yaml_field_reader *read, void *target)
{
	if (yaml->event.type != YAML_MAPPING_START_EVENT)
		return trf_yaml_expected(yaml, "keys and values");
	for (char key[32];;) {
		TRF_TRY(next(yaml));
		if (yaml->event.type == YAML_MAPPING_END_EVENT)
			return TRF_OK;
		if (!scalar(yaml))
			return trf_yaml_expected(yaml, "a key");
		*stpncpy(key, scalar(yaml), sizeof(key) - 1) = 0;
		TRF_TRY(next(yaml));
		TRF_TRY(read(yaml, key, target));
	}
}

enum trf_status trf_yaml_skip(struct trf_yaml *yaml)
{
	for (int depth = 0; depth < MAX_DEPTH;) {
		yaml_event_type_t type = yaml->event.type;

		depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
		depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
		if (!depth)
			return TRF_OK;
		TRF_TRY(next(yaml));
	}
	return trf_yaml_expected(yaml, "at most 32 levels of nesting");
}

enum trf_status trf_yaml_number(struct trf_yaml *yaml, uint64_t highest, uint64_t *number)
{
	const char *text = scalar(yaml);
	char *end;

	if (!text || *text < '0' || *text > '9')
		return trf_yaml_expected(yaml, "a whole number");
	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (*end)
		return trf_yaml_expected(yaml, "a whole number");
	return errno || *number > highest ? trf_yaml_expected(yaml, "a smaller number") : TRF_OK;
}

enum trf_status trf_yaml_choice(struct trf_yaml *yaml, const char *const *choices, uint8_t *index)
{
	char list[256] = "one of:";

	for (*index = 0; scalar(yaml) && choices[*index]; ++*index)
		if (!strcasecmp(scalar(yaml), choices[*index]))
			return TRF_OK;
	for (; *choices; choices++)
		snprintf(list + strlen(list), sizeof(list) - strlen(list), " %s", *choices);
	return trf_yaml_expected(yaml, list);
}

enum trf_status trf_yaml_flag(struct trf_yaml *yaml, bool *flag)
{
	static const char *const choices[] = {"false", "true", NULL};
	uint8_t index;

	TRF_TRY(trf_yaml_choice(yaml, choices, &index));
	*flag = index;
	return TRF_OK;
}

enum trf_status trf_yaml_copy(struct trf_yaml *yaml, char **text, size_t *size)
{
	if (!scalar(yaml))
		return trf_yaml_expected(yaml, "text");

	const char *tag = (const char *)yaml->event.data.scalar.tag;
	const uint8_t *at = yaml->event.data.scalar.value;
	size_t length = yaml->event.data.scalar.length, used = 0;
	bool is_bytes = tag && !strcmp(tag, "!bytes");

	free(*text);
	if (!(*text = calloc(1, length + 1)))
		return trf_no_memory(yaml->error);
	for (size_t i = 0; i < length; i++) {
		bool is_pair = is_bytes && at[i] >= 0xc0;

		(*text)[used++] = (char)(is_pair ? at[i] << 6 | (at[i + 1] & 0x3f) : at[i]);
		i += is_pair;
	}
	if (size)
		*size = used;
	return TRF_OK;
}

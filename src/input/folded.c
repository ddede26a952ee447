/* Folded stacks: lines of "outer;inner COUNT". They name no thread, binary or metric. */
#include "input/format.h"
#include "input/stored.h"
#include "input/text.h"

#include <ctype.h>

struct folded {
	struct trf_profile *profile;
	TRF_VECTOR(char) name;
};

/* A frame may start with #, as XRay's do, but then no space follows. */
static bool is_ignored(struct trf_line line)
{
	return !line.size || (*line.text == '#' && (line.size == 1 || trf_is_blank(line.text[1])));
}

/* Takes the count off the end of @p line. One that is too large reads as UINT64_MAX. */
static bool split(struct trf_line *line, uint64_t *count)
{
	size_t start = line->size;

	while (start && isdigit((unsigned char)line->text[start - 1]))
		start--;
	if (start == line->size || !start || !trf_is_blank(line->text[start - 1]) ||
	    memchr(line->text, 0, line->size))
		return false;
	*count = 0;
	for (size_t i = start; i < line->size; i++)
		if (__builtin_mul_overflow(*count, 10, count) ||
		    __builtin_add_overflow(*count, line->text[i] - '0', count))
			*count = UINT64_MAX;
	*line = trf_line_trim((struct trf_line){line->text, start});
	return true;
}

static bool recognises(const struct trf_file *file)
{
	struct trf_reader reader = trf_text_reader(file);
	uint64_t count;

	for (struct trf_line line; trf_text_line(&reader, &line);)
		if (!is_ignored(line))
			return (unsigned char)*line.text >= ' ' && split(&line, &count);
	return false;
}

/* The writer spells as \xNN what would break a line, and nothing else. */
static char unescape(const char **at, const char *end)
{
	const char *text = (*at)++;

	if (*text != '\\' || end - text < 4 || text[1] != 'x' ||
	    !isxdigit((unsigned char)text[2]) || !isxdigit((unsigned char)text[3]))
		return *text;

	unsigned long byte = strtoul((char[]){text[2], text[3], 0}, NULL, 16);
	if (!byte || (byte >= ' ' && byte < 0x7f && byte != ';'))
		return *text;
	*at += 3;
	return (char)byte;
}

/* Returns 0 if memory ran out. */
static uint32_t add_path(struct folded *folded, struct trf_line line)
{
	const char *at = line.text, *end = at + line.size;
	uint32_t path = TRF_ROOT_PATH, function;

	if (!TRF_RESERVE(&folded->name, line.size + 1) || !folded->name.items)
		return 0;
	do {
		char *name = folded->name.items;

		while (at < end && *at != ';')
			*name++ = unescape(&at, end);
		*name = 0;
		name = folded->name.items;
		if (!trf_profile_function(folded->profile, *name ? name : "[unknown]", "",
					  &function))
			return 0;
		path = trf_tree_child(&folded->profile->paths, path, function);
	} while (path && end - at++ > 1);
	return path;
}

static enum trf_status read_lines(struct folded *folded, struct trf_trace *trace,
				  struct trf_reader reader, struct trf_error *error)
{
	size_t number = 0, first_bad = 0, bad = 0;
	uint64_t count;

	for (struct trf_line line; trf_text_line(&reader, &line);) {
		number++;
		if (is_ignored(line))
			continue;
		if (!split(&line, &count)) {
			first_bad = bad++ ? first_bad : number;
			continue;
		}

		uint32_t path = add_path(folded, line);
		if (!path)
			return trf_no_memory(error);
		TRF_TRY(trf_profile_append(folded->profile, -1, -1, 0, path, count, error));
	}
	if (bad &&
	    !trf_trace_warn(
		    trace,
		    "%s: line %zu does not end in a whole number; such lines are left out: %zu",
		    trace->path, first_bad, bad))
		return trf_no_memory(error);
	return trf_text_warn_if_cut(trace, trace->files.items) && trf_stored_end(trace)
		       ? TRF_OK
		       : trf_no_memory(error);
}

static enum trf_status read_folded(struct trf_trace *trace, const struct trf_file *file,
				   const struct trf_open_options *options, struct trf_error *error)
{
	struct folded folded = {.profile = trf_stored_begin(trace)};

	(void)options;
	if (!folded.profile || !trf_profile_add_metric(folded.profile, "samples", "count"))
		return trf_no_memory(error);

	enum trf_status status = read_lines(&folded, trace, trf_text_reader(file), error);
	free(folded.name.items);
	return trf_stored_blame(trace, status, error);
}

static enum trf_status list(struct trf_trace *trace, const struct trf_file *file,
			    struct trf_lister *lister, struct trf_error *error)
{
	struct trf_reader reader = trf_text_reader(file);
	uint64_t count;

	(void)trace;
	for (struct trf_line line;
	     trf_lister_wants(lister, -1, -1, -1) && trf_text_line(&reader, &line);) {
		struct trf_record record = {.file = file->path,
					    .offset = (const uint8_t *)line.text - file->data,
					    .size = line.size,
					    .type = "STACK"};

		if (is_ignored(line))
			continue;

		bool is_whole = split(&line, &count);
		char *frames = strndup(line.text, line.size);
		if (!frames)
			return trf_no_memory(error);
		trf_lister_begin(lister, record);
		trf_lister_number(lister, is_whole ? "count" : "damaged", is_whole ? count : 1);
		trf_lister_text(lister, "frames", frames);
		trf_lister_end(lister);
		free(frames);
	}
	return TRF_OK;
}

const struct trf_format trf_folded_format = {
	.name = "folded", .recognises = recognises, .read = list, .read_alone = read_folded};

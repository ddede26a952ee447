#include "format/foreign.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/vector.h"

#include <elf.h>

enum { PEEK_SIZE = 256 };

/* gperftools starts with the words 0, 3, 0 or 1 for Java, the period, and 0. */
static bool is_cpu_profile(const struct trf_file *file)
{
	for (unsigned form = 0; form < 4; form++) {
		struct trf_reader reader = {file->data, file->size, .is_big_endian = form & 1};
		uint64_t words[5];

		for (size_t i = 0; i < TRF_COUNT(words); i++)
			words[i] = trf_read_uint(&reader, form & 2 ? 4 : 8);
		if (!reader.overrun && !words[0] && words[1] == 3 && words[2] <= 1 && words[3] &&
		    !words[4])
			return true;
	}
	return false;
}

/* As "goroutine profile: total 3". */
static bool is_count_heading(struct trf_line line)
{
	const char *space = memchr(line.text, ' ', line.size);

	return space &&
	       trf_line_starts_with((struct trf_line){space, line.text + line.size - space},
				    " profile: total ");
}

bool trf_is_legacy_pprof(const struct trf_file *file)
{
	static const char *const headings[] = {"heap profile:", "--- heapz ", "--- threadz ",
					       "--- contention", "--- mutex:"};
	struct trf_reader reader = trf_text_reader(file);
	struct trf_line line = {"", 0};

	while (trf_text_line(&reader, &line) && (!line.size || *line.text == '#'))
		;
	for (size_t i = 0; i < TRF_COUNT(headings); i++)
		if (trf_line_starts_with(line, headings[i]))
			return true;
	return is_count_heading(line) || is_cpu_profile(file);
}

static const char PROGRAM[] = "is a program, not a trace";

static const char *marked_cause(const struct trf_file *file)
{
	static const struct {
		const char *magic, *cause;
	} known[] = {
		{ELFMAG, PROGRAM},
		{"\xff\xfe", "is UTF-16 text; save it as UTF-8 if it is"},
		{"\xfe\xff", "is UTF-16 text; save it as UTF-8 if it is"},
		{"\x1f\x8b", "is compressed; unpack it if it is"},
		{"\x28\xb5\x2f\xfd", "is compressed; unpack it if it is"},
		{"\xfd\x37zXZ", "is compressed; unpack it if it is"},
		{"heap_v2/",
		 "is a heap profile of jemalloc; convert it with `jeprof --collapsed`, or give"},
	};

	for (size_t i = 0; i < TRF_COUNT(known); i++)
		if (trf_read_if(&(struct trf_reader){.data = file->data, .size = file->size},
				known[i].magic))
			return known[i].cause;
	return NULL;
}

bool trf_is_unmarked_binary(const struct trf_file *file)
{
	bool is_text = true;

	for (size_t i = 0; i < TRF_MIN(file->size, PEEK_SIZE); i++)
		is_text &= file->data[i] >= '\t' && file->data[i] < 0x80;
	return !is_text && !marked_cause(file) && !trf_is_legacy_pprof(file);
}

enum trf_status trf_refuse_foreign(const struct trf_file *file, trf_wording *wording,
				   struct trf_error *error)
{
	const char *cause = marked_cause(file);

	if (!file->size)
		return trf_fail(error, TRF_ERROR_INPUT,
				"%s is empty; record again, and check that the recorder finishes",
				file->path);
	if (cause == PROGRAM)
		return trf_fail(error, TRF_ERROR_INPUT,
				"%s %s; name it with %s, and give " TRF_KNOWN_INPUTS, file->path,
				cause, TRF_WORDS(wording, TRF_REMEDY_BINARY_OPTION));
	if (trf_is_legacy_pprof(file))
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s is in one of pprof's legacy formats, as gperftools and Go's debug=1 write them; convert it with `go tool pprof -proto PROGRAM FILE >profile.pb.gz`",
			file->path);
	return trf_fail(error, TRF_ERROR_INPUT, "%s %s " TRF_KNOWN_INPUTS, file->path,
			cause ? cause : "is in no format that tracefold reads; give");
}

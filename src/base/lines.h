/* Lines of text as people save them: a byte order mark, any line ending, stray spaces. */
#ifndef TRF_BASE_LINES_H
#define TRF_BASE_LINES_H

#include "base/file.h"
#include "base/reader.h"

struct trf_line {
	const char *text;
	size_t size;
};

static inline struct trf_reader trf_text_reader(const struct trf_file *file)
{
	bool has_mark = file->size >= 3 && !memcmp(file->data, "\xef\xbb\xbf", 3);

	return (struct trf_reader){
		.data = file->data, .size = file->size, .offset = has_mark ? 3 : 0};
}

static inline bool trf_is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static inline struct trf_line trf_line_trim(struct trf_line line)
{
	for (; line.size && trf_is_blank(*line.text); line.size--)
		line.text++;
	while (line.size && trf_is_blank(line.text[line.size - 1]))
		line.size--;
	return line;
}

/* It looks at a piece at a time, as a file may have one of the two endings nowhere. */
static inline size_t trf_line_length(const char *text, size_t left)
{
	const size_t PIECE = 256;

	for (size_t at = 0; at < left; at += PIECE) {
		size_t size = left - at < PIECE ? left - at : PIECE;
		const char *feed = memchr(text + at, '\n', size);
		const char *end = memchr(text + at, '\r', feed ? (size_t)(feed - text) - at : size);

		if (end || feed)
			return (end ? end : feed) - text;
	}
	return left;
}

/* The next line, trimmed. False at the end. */
static inline bool trf_text_line(struct trf_reader *reader, struct trf_line *line)
{
	size_t left = trf_reader_left(reader);

	if (!left)
		return false;

	const char *text = (const char *)reader->data + reader->offset;
	size_t size = trf_line_length(text, left);

	*line = trf_line_trim((struct trf_line){text, size});
	size += size + 1 < left && text[size] == '\r' && text[size + 1] == '\n';
	trf_read_bytes(reader, size + (size < left));
	return true;
}

static inline bool trf_line_starts_with(struct trf_line line, const char *text)
{
	return line.size >= strlen(text) && !memcmp(line.text, text, strlen(text));
}

#endif

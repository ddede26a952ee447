#include "view/source_text.h"

#include "base/lines.h"
#include "binary/dwarf/line_table.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { TAB_WIDTH = 8, LONGEST_LINE = TRF_SOURCE_LINE_SIZE - TAB_WIDTH - 1 };

/* libiberty has it, but does not install its header. @p sum is aligned as a word. */
void *md5_buffer(const char *bytes, size_t size, void *sum);

static const char *find_change(const struct trf_file *file, const struct trf_description *place)
{
	double built_s = place->module->binary.file.changed_s;
	uint32_t sum[TRF_MD5_SIZE / 4];

	if (!place->source.md5)
		return built_s > 0 && file->changed_s > built_s ? "it is newer than the binary"
								: NULL;
	md5_buffer(file->size ? (const char *)file->data : "", file->size, sum);
	return memcmp(sum, place->source.md5, sizeof(sum)) ? "it has changed since it was compiled"
							   : NULL;
}

bool trf_source_text_open(struct trf_source_text *source, const struct trf_description *place)
{
	const char *sysroot = place->module->all->sysroot, *path = place->source.path;
	char rooted[2 * PATH_MAX];

	*source = (struct trf_source_text){.path = path};
	snprintf(rooted, sizeof(rooted), "%s/%s", sysroot ? sysroot : "", path);

	enum trf_status status =
		sysroot ? trf_file_open(rooted, &source->file, NULL) : TRF_ERROR_IO;
	if (status == TRF_ERROR_IO)
		status = trf_file_open(path, &source->file, NULL);
	if (status == TRF_OK && (source->change = find_change(&source->file, place)))
		trf_file_close(&source->file);
	return status != TRF_ERROR_MEMORY;
}

void trf_source_text_close(struct trf_source_text *source)
{
	trf_file_close(&source->file);
	free(source->starts.items);
}

bool trf_source_text_index(struct trf_source_text *source)
{
	const uint8_t *data = source->file.data, *end;

	for (size_t at = trf_text_reader(&source->file).offset; at < source->file.size;
	     at = end ? (size_t)(end + 1 - data) : SIZE_MAX) {
		end = memchr(data + at, '\n', source->file.size - at);
		if (!TRF_PUSH(&source->starts, at))
			return false;
	}
	return true;
}

void trf_source_text_line(const struct trf_source_text *source, uint32_t line,
			  char text[TRF_SOURCE_LINE_SIZE])
{
	size_t length = 0;

	for (size_t at = line <= source->starts.count ? source->starts.items[line - 1] : SIZE_MAX;
	     at < source->file.size && length < LONGEST_LINE; at++) {
		char character = (char)source->file.data[at];

		if (character == '\n' || character == '\r')
			break;
		do
			text[length++] = character == '\t' ? ' ' : character;
		while (character == '\t' && length % TAB_WIDTH);
	}
	text[length] = 0;
}

#include "source/text.h"

bool trf_text_warn_if_cut(struct trf_trace *trace, const struct trf_file *file)
{
	size_t end = file->size;

	while (end && trf_is_blank((char)file->data[end - 1]))
		end--;
	return !end || file->data[end - 1] == '\n' || file->data[end - 1] == '\r' ||
	       trf_trace_warn(
		       trace,
		       "%s: offset %zu: the last line has no end, so the file may be cut; the line is read as it is",
		       file->path, file->size);
}

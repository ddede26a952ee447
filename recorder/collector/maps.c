#include "maps.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A line is "start-end permissions offset device inode path". */
struct maps_line maps_parse_line(char *text)
{
	struct maps_line line = {0};

	line.range.start = strtoull(text, &text, 16);
	line.range.end = strtoull(text + 1, &text, 16);
	line.range.flags =
		(text[1] == 'r' ? RANGE_READABLE : 0) | (text[2] == 'w' ? RANGE_WRITABLE : 0) |
		(text[3] == 'x' ? RANGE_EXECUTABLE : 0) | (text[4] == 's' ? RANGE_SHARED : 0);
	line.range.offset = strtoull(text + 6, &text, 16);
	line.inode = strtoull(text + 1 + strcspn(text + 1, " "), &text, 10);
	text += strspn(text, " ");
	text[strcspn(text, "\n")] = 0;
	line.path = text;
	return line;
}

bool maps_read(pid_t pid, maps_lines *lines)
{
	char path[32], *text = NULL;
	size_t room = 0;

	*lines = (maps_lines){0};
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);

	FILE *file = fopen(path, "re");
	bool is_read = file;
	while (is_read && getline(&text, &room, file) > 0) {
		struct maps_line line = maps_parse_line(text);

		line.path = strdup(line.path);
		is_read = line.path && TRF_PUSH(lines, line);
		if (!is_read)
			free(line.path);
	}
	free(text);
	if (file)
		fclose(file);
	if (!is_read)
		maps_free(lines);
	return is_read;
}

const struct maps_line *maps_find(const maps_lines *lines, uint64_t address)
{
	size_t at = TRF_PARTITION(lines->count, i, lines->items[i].range.end <= address);

	return at < lines->count && lines->items[at].range.start <= address ? &lines->items[at]
									    : NULL;
}

void maps_free(maps_lines *lines)
{
	TRF_EACH(line, lines)
		free(line->path);
	free(lines->items);
	*lines = (maps_lines){0};
}

/* Such a page is in memory or swapped out, and is no longer the file's. */
bool maps_has_written_page(pid_t pid, const struct range *range)
{
	enum { IS_FILE = 61, IS_SWAPPED, IS_PRESENT };
	uint64_t entries[1024];
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/pagemap", pid);

	int file = open(path, O_RDONLY | O_CLOEXEC);
	bool is_written = false;
	for (uint64_t page = range->start / PAGE, count; !is_written && page < range->end / PAGE;
	     page += count) {
		count = TRF_MIN(TRF_COUNT(entries), range->end / PAGE - page);

		ssize_t size = (ssize_t)(count * sizeof(*entries));
		is_written = pread(file, entries, size, (off_t)(page * sizeof(*entries))) != size;
		for (size_t i = 0; !is_written && i < count; i++)
			is_written = entries[i] >> IS_SWAPPED && !(entries[i] >> IS_FILE & 1);
	}
	if (file >= 0)
		close(file);
	return is_written;
}

/* A process's mappings, as /proc lists them. */
#ifndef TRF_RECORDER_COLLECTOR_MAPS_H
#define TRF_RECORDER_COLLECTOR_MAPS_H

#include "shared/session.h"

#include <sys/types.h>

struct maps_line {
	struct range range;
	uint64_t inode;
	char *path;
};

typedef TRF_VECTOR(struct maps_line) maps_lines;

struct maps_line maps_parse_line(char *text); /* The path points into @p text. */

/* False, with errno set and nothing to free, if they cannot be read. */
bool maps_read(pid_t pid, maps_lines *lines);
const struct maps_line *maps_find(const maps_lines *lines, uint64_t address); /* May be NULL. */
void maps_free(maps_lines *lines);

/* Whether a page of a file's private mapping has been written to. True if that cannot be told. */
bool maps_has_written_page(pid_t pid, const struct range *range);

#endif

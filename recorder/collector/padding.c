#include "padding.h"

#include "target.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 32 };

/* Where in the file the last of what @p code maps ends. @p first maps the file's header. */
static uint64_t used_end(pid_t pid, const struct maps_line *first, const struct maps_line *code)
{
	uint64_t base = first->range.start, end = 0;
	uint64_t mapped_end = code->range.offset + (code->range.end - code->range.start);
	Elf64_Phdr segments[MAX_SEGMENTS];
	Elf64_Ehdr header;

	if (!target_read(pid, base, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MAX_SEGMENTS ||
	    !target_read(pid, base + header.e_phoff, segments, header.e_phnum * sizeof(*segments)))
		return UINT64_MAX;
	for (const Elf64_Phdr *at = segments; at < segments + header.e_phnum; at++)
		if (at->p_type == PT_LOAD && at->p_flags & PF_X && at->p_offset < mapped_end)
			end = TRF_MAX(end, at->p_offset + at->p_memsz);
	if (!code->inode) /* Debuggers read the vDSO's sections from memory. */
		end = TRF_MAX(end, header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize);
	return end ? end : UINT64_MAX;
}

/* The translator compares a binary that was written to with its file, so the smallest is taken. */
uint64_t padding_find(pid_t pid)
{
	const struct maps_line *first = NULL;
	uint64_t room = 0, smallest = UINT64_MAX;
	maps_lines lines;

	if (!maps_read(pid, &lines))
		return 0;
	TRF_EACH(line, &lines) {
		uint64_t size = line->range.end - line->range.start;

		if (!line->range.offset)
			first = line;
		if (line->range.flags == (RANGE_READABLE | RANGE_EXECUTABLE) && first &&
		    first->inode == line->inode && (line->inode || !strcmp(line->path, "[vdso]")) &&
		    size < smallest &&
		    used_end(pid, first, line) <= line->range.offset + size - PADDING_BYTES) {
			room = line->range.end - PADDING_BYTES;
			smallest = size;
		}
	}
	maps_free(&lines);
	return room;
}

bool padding_borrow(struct borrowed *borrowed, pid_t pid, uint64_t address,
		    const char code[PADDING_BYTES])
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	borrowed->memory = open(path, O_RDWR | O_CLOEXEC);
	if (borrowed->memory < 0)
		return false;
	if (pread(borrowed->memory, borrowed->before, PADDING_BYTES, (off_t)address) ==
		    PADDING_BYTES &&
	    pwrite(borrowed->memory, code, PADDING_BYTES, (off_t)address) == PADDING_BYTES) {
		borrowed->address = address;
		return true;
	}
	close(borrowed->memory);
	return false;
}

bool padding_give_back(const struct borrowed *borrowed)
{
	if (!borrowed->address)
		return true;

	bool is_written = pwrite(borrowed->memory, borrowed->before, PADDING_BYTES,
				 (off_t)borrowed->address) == PADDING_BYTES;
	close(borrowed->memory);
	return is_written;
}

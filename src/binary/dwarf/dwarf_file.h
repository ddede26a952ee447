/* A libdw session on a binary, together with the dwz file that it refers to. */
#ifndef TRF_BINARY_DWARF_DWARF_FILE_H
#define TRF_BINARY_DWARF_DWARF_FILE_H

#include "base/parallel.h"
#include "binary/dwarf/line_table.h"
#include "binary/elf/binary.h"
#include "binary/elf/problem.h"

#include <elfutils/libdw.h>

struct trf_dwarf_file {
	Elf *elf, *shared_elf;
	Dwarf *dwarf, *shared_dwarf;
	struct trf_line_sections lines, shared_lines;
	TRF_VECTOR(void *) inflated; /* The bytes of compressed sections. */
	bool lacks_memory;
	struct trf_problem *problem;
};

bool trf_dwarf_file_is_in(const struct trf_binary *binary);

/* Inside a guard. False if there is no readable .debug_info, and then there is nothing to close. */
bool trf_dwarf_file_open(const struct trf_binary *binary, struct trf_pool *pool,
			 struct trf_dwarf_file *file, struct trf_problem *problem);

/* Accepts a zeroed file. */
void trf_dwarf_file_close(struct trf_dwarf_file *file);

/*
 * Returns what @p work does, or abandons it and returns false if libdw runs out of memory. Every
 * use of a session belongs inside, because libdw's own answer to that is to exit.
 */
bool trf_dwarf_guard(bool (*work)(void *context), void *context);

#endif

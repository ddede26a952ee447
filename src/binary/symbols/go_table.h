/*
 * The table of functions and lines that Go's runtime needs for its stack traces, and that is
 * therefore in a stripped program too. Its layouts are those of debug/gosym, from Go 1.2 on.
 */
#ifndef TRF_BINARY_SYMBOLS_GO_TABLE_H
#define TRF_BINARY_SYMBOLS_GO_TABLE_H

#include "base/reader.h"
#include "binary/elf/binary.h"
#include "binary/elf/problem.h"

/* It points into the binary, and needs no freeing. */
struct trf_go_table {
	size_t count; /* Of functions; 0 if there is no table. */
	unsigned version, quantum;
	unsigned entry_size; /* Of each of the two fields of an entry, and of a function's first. */
	uint64_t text;	     /* What those addresses count from. */
	struct trf_reader entries, functions, names, units, files, values;
};

struct trf_go_function {
	uint64_t vaddr, end;
	const char *name; /* NULL if it is damaged. */
};

struct trf_go_table trf_go_table_open(const struct trf_binary *binary, struct trf_problem *problem);
struct trf_go_function trf_go_function_at(const struct trf_go_table *table, size_t index);

/* The path, or NULL if it is unknown. */
const char *trf_go_find_line(const struct trf_go_table *table, uint64_t vaddr, uint32_t *line);

#endif

/*
 * One unit's table of lines, of DWARF 2 to 5. libdw's reader takes several times as long, as it
 * allocates each row and builds every file's path, and it gives no checksums.
 */
#ifndef TRF_BINARY_DWARF_LINE_TABLE_H
#define TRF_BINARY_DWARF_LINE_TABLE_H

#include "base/reader.h"
#include "base/vector.h"

enum { TRF_MD5_SIZE = 16 };

struct trf_line_sections {
	struct trf_reader tables, table_strings, strings; /* .debug_line, _line_str and _str */
};

struct trf_line_file {
	const char *name;   /* NULL if it has none. */
	const char *folder; /* NULL for the unit's own. */
	const uint8_t *md5; /* Or NULL. */
};

struct trf_line_row {
	uint64_t vaddr;
	uint32_t line, column, file;
	bool is_statement;
};

struct trf_line_table {
	TRF_VECTOR(struct trf_line_file) files; /* By number. */
	TRF_VECTOR(struct trf_line_row) rows;	/* By vaddr, and then as listed. */
	TRF_VECTOR(uint64_t) ends;		/* Where runs of code end, in order. */
	bool is_damaged;			/* Then it is empty. */
};

/* Fills a zeroed @p table, whose strings lie in the sections. False if memory ran out. */
bool trf_line_table_read(struct trf_line_table *table, const struct trf_line_sections *sections,
			 uint64_t offset);
void trf_line_table_free(struct trf_line_table *table);

/* The row that covers @p vaddr, or NULL. */
const struct trf_line_row *trf_line_table_find(const struct trf_line_table *table, uint64_t vaddr);

/* Joined with @p base, the unit's folder or NULL. The caller frees it. NULL if memory ran out. */
char *trf_line_file_path(const struct trf_line_file *file, const char *base);

#endif

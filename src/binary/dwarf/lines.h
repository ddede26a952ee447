/* Source lines and inlined functions from DWARF, read only for the units that are asked about. */
#ifndef TRF_BINARY_DWARF_LINES_H
#define TRF_BINARY_DWARF_LINES_H

#include "base/parallel.h"
#include "binary/elf/binary.h"
#include "binary/elf/problem.h"

/* Strings live as long as the struct trf_lines. What is unknown is NULL or 0. */
struct trf_source_position {
	const char *path;   /* Joined with the unit's directory. */
	const uint8_t *md5; /* Of that file, as it was compiled. */
	uint32_t line, column;
	const char *inlined_name;  /* The innermost inlined function, demangled. */
	uint64_t inlined_vaddr;	   /* Where the range of it that holds the address starts. */
	uint64_t inlined_instance; /* Tells one inlined copy from another. */
	uint64_t inlined_end;	   /* Up to here the instance is the same, or there is none. */
};

struct trf_lines;

/* As trf_symbols_load(). Without DWARF, only a Go program has lines. @p pool may be NULL. */
struct trf_lines *trf_lines_open(const struct trf_binary *binary, const struct trf_binary *debug,
				 struct trf_pool *pool, struct trf_problem *problem);
void trf_lines_close(struct trf_lines *source);

/*
 * If the DWARF is compressed, in a file of at most @p most_bytes, starts a thread that unpacks it
 * and lists its units. Returns whether it did. No answer or problem depends on it.
 */
bool trf_lines_read_ahead(struct trf_lines *source, size_t most_bytes);

/* Not thread-safe. False only if memory ran out. */
bool trf_lines_find(struct trf_lines *source, uint64_t vaddr, struct trf_source_position *position);

/*
 * From a position in inlined code to the call that was inlined, which may be in inlined code too.
 * inlined_vaddr and inlined_end are left as they are. False only if memory ran out.
 */
bool trf_lines_step_out(struct trf_lines *source, struct trf_source_position *position);

/*
 * The symbol of the inlined function at @p position, or NULL. @p start is where it is declared, and
 * its inlined_vaddr where this copy is entered.
 */
bool trf_lines_inlined(struct trf_lines *source, const struct trf_source_position *position,
		       const char **symbol, struct trf_source_position *start);

/*
 * After trf_lines_find(): the statements that begin at @p vaddr, until one has no path. @p *next
 * starts as 0. False only if memory ran out.
 */
bool trf_lines_statement(struct trf_lines *source, uint64_t vaddr, size_t *next,
			 struct trf_source_position *start);

#endif

/* The inlined calls of one DWARF unit, indexed by address in one walk over its entries. */
#ifndef TRF_BINARY_DWARF_INLINES_H
#define TRF_BINARY_DWARF_INLINES_H

#include "base/map.h"
#include "binary/elf/binary.h"

#include <elfutils/libdw.h>

struct trf_inline_call {
	Dwarf_Die die;
	const char *name; /* NULL until it is asked for. */
	uint32_t depth;
	uint32_t caller; /* The call that it was inlined into, counting from 1; or 0. */
};

struct trf_inline_range {
	uint64_t vaddr, end;
	uint32_t call, depth;
	uint32_t outer; /* The latest range still open where this one starts, counting from 1. */
};

struct trf_inlines {
	TRF_VECTOR(struct trf_inline_call) calls;
	TRF_VECTOR(struct trf_inline_range) ranges;
	TRF_VECTOR(char *) names;
	struct trf_map name_index; /* By the address of the symbol, which many calls share. */
};

/* Fills a zeroed @p inlines. False if memory ran out, which leaves it zeroed. */
bool trf_inlines_read(struct trf_inlines *inlines, Dwarf_Die *unit,
		      const struct trf_binary *binary);
void trf_inlines_free(struct trf_inlines *inlines);

/* The range of the innermost call that holds @p vaddr, or NULL. */
const struct trf_inline_range *trf_inlines_find(const struct trf_inlines *inlines, uint64_t vaddr);

/* The first address above @p vaddr at which a call starts, or UINT64_MAX. */
uint64_t trf_inlines_next(const struct trf_inlines *inlines, uint64_t vaddr);

/* Inside a guard: the called function's name as a symbol, or NULL; its entry with @p name. */
const char *trf_inlines_symbol(const struct trf_inlines *inlines, uint32_t call);
Dwarf_Die trf_inlines_declaration(const struct trf_inlines *inlines, uint32_t call, unsigned name);

/* The called function's demangled name, or NULL if it has none. False if memory ran out. */
bool trf_inlines_name(struct trf_inlines *inlines, uint32_t call, const char **name);

#endif

/*
 * Which function or object an address belongs to. All addresses are link-time ones (vaddr).
 *
 * Symbols come from .symtab (the binary's, else its separate debug file's, else Go's own table),
 * .dynsym, the PLT, and, for code that none of those covers, .eh_frame.
 */
#ifndef TRF_BINARY_SYMBOLS_SYMBOLS_H
#define TRF_BINARY_SYMBOLS_SYMBOLS_H

#include "binary/elf/binary.h"
#include "binary/elf/problem.h"
#include "binary/symbols/notes.h"

enum trf_symbol_kind {
	TRF_SYMBOL_FUNCTION,
	TRF_SYMBOL_STUB,    /* A PLT entry, named after what it jumps to. */
	TRF_SYMBOL_UNNAMED, /* A function that only .eh_frame knows, or the PLT's first entry. */
	TRF_SYMBOL_OBJECT,
};

enum { TRF_NO_SYMBOL = UINT32_MAX };

struct trf_symbol {
	uint64_t vaddr, size;
	uint32_t owner; /* The symbol that stands for its function: f for f.cold and f.isra.0. */
	uint8_t kind;	/* An enum trf_symbol_kind. */
	bool is_entry;	/* Calls of the function arrive at its start. */
};

struct trf_names;
struct trf_symbols;

/*
 * @p debug, the separate debug file, may be zeroed. It, @p names and @p problem may be NULL. All
 * must outlive the result. Damaged or absent tables give fewer symbols, so NULL means that memory
 * ran out.
 */
struct trf_symbols *trf_symbols_load(const struct trf_binary *binary,
				     const struct trf_binary *debug, struct trf_names *names,
				     struct trf_problem *problem);
void trf_symbols_free(struct trf_symbols *symbols);

/* Symbols are numbered by address and never overlap. These four calls are thread-safe. */
uint32_t trf_symbols_count(const struct trf_symbols *symbols);
const struct trf_symbol *trf_symbols_at(const struct trf_symbols *symbols, uint32_t index);

/*
 * The index of the symbol that holds @p vaddr, or TRF_NO_SYMBOL. Either way, @p *end is the first
 * higher address that has another answer.
 */
uint32_t trf_symbols_find(const struct trf_symbols *symbols, uint64_t vaddr, uint64_t *end);

/* That symbol itself, or NULL. */
const struct trf_symbol *trf_symbol_holding(const struct trf_symbols *symbols, uint64_t vaddr);

/*
 * The demangled name, without a version suffix, valid as long as @p symbols. NULL for
 * TRF_SYMBOL_UNNAMED. Names are demangled on first use, so this is not thread-safe. False if memory
 * ran out.
 */
bool trf_symbols_name(struct trf_symbols *symbols, uint32_t index, const char **name);

/* The same for the function that the symbol belongs to, as binary/symbols/name.h describes. */
bool trf_symbols_function_name(struct trf_symbols *symbols, uint32_t index, const char **name);

/* Returns how many other functions share the code that the call above has given @p name. */
size_t trf_symbols_sharers(const struct trf_symbols *symbols, const char *name,
			   const struct trf_sharer **first);

/* As the file spells it, or NULL as above. Thread-safe. */
const char *trf_symbols_raw_name(const struct trf_symbols *symbols, uint32_t index);

#endif

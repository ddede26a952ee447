/*
 * What a binary's tables say about its symbols, with aliases and overlaps still in it. The readers
 * declared here add to it, and symbols.c settles it. Each returns false only if memory ran out.
 */
#ifndef TRF_BINARY_SYMBOLS_CANDIDATES_H
#define TRF_BINARY_SYMBOLS_CANDIDATES_H

#include "binary/symbols/symbols.h"

struct trf_candidate {
	uint64_t vaddr;
	uint64_t end;	  /* Its section's, if it is not sized. */
	const char *name; /* As in the file. NULL for a PLT entry whose target is unknown. */
	uint32_t file;	  /* Of a local symbol: its place among the files, from 1; or 0. */
	uint8_t kind;	  /* An enum trf_symbol_kind. */
	uint8_t binding;
	bool is_sized : 1, is_label : 1, is_old_version : 1;
	bool is_static : 1;   /* Only its file can see it. */
	bool is_fragment : 1; /* It goes on with a function of its name, and is not the start. */
};

struct trf_symbol_link {
	uint64_t vaddr, target;
};

/* A clone or a fragment of the function whose symbol is at @p leader. */
struct trf_copy {
	uint64_t vaddr, leader;
	const char *name;
	bool is_fragment;
};

struct trf_candidates {
	TRF_VECTOR(struct trf_candidate) symbols;
	TRF_VECTOR(const char *) files;
	TRF_VECTOR(struct trf_copy) copies;
	struct trf_notes notes;
	struct trf_problem *problem;
	TRF_VECTOR(struct trf_symbol_link) resolvers; /* From a stub to the IFUNC that it runs. */
};

void trf_candidates_free(struct trf_candidates *candidates);

/* @p type is SHT_SYMTAB or SHT_DYNSYM. Keeps the table's order. */
bool trf_candidates_add_table(struct trf_candidates *candidates, Elf *elf, uint32_t type);

/* Fills in the copies and the homes. @p are_linked says that the symbols are from a linker. */
bool trf_candidates_link_copies(struct trf_candidates *candidates, bool are_linked);

bool trf_candidates_add_plt(struct trf_candidates *candidates, const struct trf_binary *binary);

#endif

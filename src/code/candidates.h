/*
 * What a binary's tables say about its symbols, with aliases and overlaps still in it. The readers
 * declared here add to it, and symbols.c settles it. Each returns false only if memory ran out.
 */
#ifndef TRF_CODE_CANDIDATES_H
#define TRF_CODE_CANDIDATES_H

#include "code/symbols.h"

struct trf_candidate {
	uint64_t vaddr;
	uint64_t end;	  /* Its section's, if it is not sized. */
	const char *name; /* As in the file. NULL for a PLT entry whose target is unknown. */
	uint32_t file;	  /* Tells the local symbols of one source file; 0 for the rest. */
	uint8_t kind;	  /* An enum trf_symbol_kind. */
	uint8_t binding;
	bool is_sized : 1, is_label : 1, is_old_version : 1;
};

struct trf_symbol_link {
	uint64_t vaddr, target;
};

struct trf_candidates {
	TRF_VECTOR(struct trf_candidate) symbols;
	TRF_VECTOR(struct trf_symbol_link) owners;    /* From a part to its function. */
	TRF_VECTOR(struct trf_symbol_link) resolvers; /* From a stub to the IFUNC that it runs. */
};

/* @p type is SHT_SYMTAB or SHT_DYNSYM. Keeps the table's order. */
bool trf_candidates_add_table(struct trf_candidates *candidates, Elf *elf, uint32_t type);

/* Finds the owner of each f.cold among symbols that are still in their table's order. */
bool trf_candidates_link_cold(struct trf_candidates *candidates);

bool trf_candidates_add_plt(struct trf_candidates *candidates, const struct trf_binary *binary);

#endif

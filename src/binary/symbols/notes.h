/* What a binary's function names need besides their symbols: the notes of binary/symbols/name.h. */
#ifndef TRF_BINARY_SYMBOLS_NOTES_H
#define TRF_BINARY_SYMBOLS_NOTES_H

#include "base/vector.h"

/* Where a static function comes from, if another has its name. */
struct trf_home {
	uint64_t vaddr;
	const char *symbol, *file; /* The file is "" if it is unknown. */
	uint32_t ordinal;	   /* Among its namesakes from files of that name, from 1. */
};

/* A function whose code goes by another's symbol. */
struct trf_sharer {
	uint64_t vaddr;
	const char *symbol;
};

/* Both are by address once the symbols are loaded. */
struct trf_notes {
	TRF_VECTOR(struct trf_home) homes;
	TRF_VECTOR(struct trf_sharer) sharers;
};

struct trf_candidate;

/* Notes which @p aliases of @p chosen were folded into it. False if memory ran out. */
bool trf_notes_add_sharers(struct trf_notes *notes, const struct trf_candidate *chosen,
			   const struct trf_candidate *aliases, size_t count);

/* Returns how many share the code at @p vaddr. */
size_t trf_notes_sharers(const struct trf_notes *notes, uint64_t vaddr,
			 const struct trf_sharer **first);

/* The whole name of the function at @p vaddr. The caller frees it. NULL if memory ran out. */
char *trf_notes_name(const struct trf_notes *notes, uint64_t vaddr, const char *symbol);

void trf_notes_free(struct trf_notes *notes);

#endif

/* Names for code that has no symbol table: from kallsyms, a perf map file or a recording. */
#ifndef TRF_BINARY_SYMBOLS_NAMES_H
#define TRF_BINARY_SYMBOLS_NAMES_H

#include "binary/symbols/candidates.h"

struct trf_name {
	uint64_t vaddr, size; /* With size 0, it lasts until the next. */
	uint64_t text_offset;
	bool is_fragment; /* The function of this name starts elsewhere. */
};

enum trf_list_kind { TRF_LIST_PERF_MAP, TRF_LIST_KALLSYMS };

/* A zeroed one is empty. The calls return false if memory ran out. */
struct trf_names {
	TRF_VECTOR(struct trf_name) all;
	TRF_VECTOR(char) text;

	/*
	 * A file that is read when symbols are first needed. An address less the bias is a vaddr.
	 */
	char *list_path;
	enum trf_list_kind list_kind;
	uint64_t list_bias;
};

bool trf_names_add(struct trf_names *names, uint64_t vaddr, uint64_t size, const char *text,
		   size_t length);
bool trf_names_set_list(struct trf_names *names, const char *path, enum trf_list_kind kind,
			uint64_t bias);

/* Reads the list, if there is one. Lines that are not of its form name nothing. */
bool trf_names_read_list(struct trf_names *names);

/* The candidates point into @p names, which must not change afterwards. */
bool trf_candidates_add_names(struct trf_candidates *candidates, struct trf_names *names);

/* The address of the first symbol so called in a kallsyms file, or 0. */
uint64_t trf_kallsyms_address(const char *path, const char *symbol);

void trf_names_free(struct trf_names *names);

/* Whether any line of @p file is "START SIZE NAME". */
bool trf_is_perf_map(const struct trf_file *file);

#endif

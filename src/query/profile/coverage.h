/* Which lines, functions and branches of a binary ran, and which did not. */
#ifndef TRF_QUERY_PROFILE_COVERAGE_H
#define TRF_QUERY_PROFILE_COVERAGE_H

#include "index/counts.h"

enum trf_covered_kind { TRF_COVERED_FUNCTION, TRF_COVERED_BRANCH, TRF_COVERED_LINE };

/* The strings live as long as the trace. */
struct trf_covered {
	const char *path;
	struct trf_module *module;
	const uint8_t *md5;
	const char *symbol; /* A function's, of which name_length bytes are its name. */
	uint32_t name_length;
	uint32_t line, last_line;
	enum trf_covered_kind kind;
	uint64_t count, taken;
	uint64_t place; /* Orders a line's branches, and tells the copies of a line apart. */

	/*
	 * An optimiser moves instructions to where they run whether their line does or not. So a
	 * line's count is taken where the line table says that a statement of it begins.
	 */
	uint64_t loose_count; /* Of its other instructions; of a function's inlined copies. */
	bool has_statement, has_code, has_jump;
	bool is_inlined, is_dropped;
};

typedef TRF_VECTOR(struct trf_covered) trf_coverage;

/* Adds all of a module's code, given the counts of what ran in it. False if memory ran out. */
bool trf_coverage_add(trf_coverage *coverage, const struct trf_address_count *counts, size_t count);

/* Adds up the copies, makes the kinds agree, and sorts by path, kind and line. */
void trf_coverage_end(trf_coverage *coverage);

struct trf_covered_span {
	struct trf_covered *items;
	size_t count;
};

struct trf_covered_file {
	const struct trf_covered *first;
	struct trf_covered_span functions, branches, lines;
};

/* Once it is sorted. Moves @p at past the records of the file that starts there. */
struct trf_covered_file trf_coverage_next_file(const trf_coverage *coverage, size_t *at);

/* For qsort(): that order, and then by place. */
int trf_covered_order(const void *left, const void *right);

#endif

/* Which lines, functions and branches of a binary ran, and which did not. */
#ifndef TRF_PROFILE_COVERAGE_H
#define TRF_PROFILE_COVERAGE_H

#include "trace/counts.h"

enum trf_covered_kind { TRF_COVERED_FUNCTION, TRF_COVERED_BRANCH, TRF_COVERED_LINE };

/* The strings live as long as the trace. */
struct trf_covered {
	const char *path;
	const char *name; /* A function's, as the binary spells it. */
	uint32_t line;
	enum trf_covered_kind kind;
	uint64_t count, taken;
	uint64_t place; /* Orders a line's branches, and tells the copies of a line apart. */
};

typedef TRF_VECTOR(struct trf_covered) trf_coverage;

/* Adds all of a module's code, given the counts of what ran in it. False if memory ran out. */
bool trf_coverage_add(trf_coverage *coverage, const struct trf_address_count *counts, size_t count);

/* Adds up what is the same, and sorts by path, kind and line. */
void trf_coverage_end(trf_coverage *coverage);

#endif

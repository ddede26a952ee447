/* Where a file's code lies, given the one address that an hwpmc record has for it. */
#ifndef TRF_FORMAT_HWPMC_PLACEMENT_H
#define TRF_FORMAT_HWPMC_PLACEMENT_H

#include "format/hwpmc/record.h"
#include "recording/trace.h"

struct trf_pmc_placement {
	struct trf_trace *trace;
	struct trf_space *space;
	uint64_t time;
};

/* All return false if memory ran out. @p start is where the executable segment was mapped. */
bool trf_pmc_place_library(const struct trf_pmc_placement *placement, struct trf_module *module,
			   uint64_t start, uint64_t page_size);

/* The kernel or one of its modules. @p start is its lowest address. */
bool trf_pmc_place_kernel(const struct trf_pmc_placement *placement, struct trf_module *module,
			  uint64_t start);

/*
 * Places a program and its loader, rtld. @p address is the entry point, but rtld's base in
 * generation C (FreeBSD 14 and later), which alone has @p bias.
 */
bool trf_pmc_place_program(const struct trf_pmc_placement *placement,
			   enum trf_pmc_generation generation, struct trf_module *program,
			   uint64_t address, uint64_t bias);

#endif

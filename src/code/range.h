/* Ranges of link-time addresses, and sorting tables of them faster than qsort() can. */
#ifndef TRF_CODE_RANGE_H
#define TRF_CODE_RANGE_H

#include "code/binary.h"

struct trf_vaddr_range {
	uint64_t vaddr, end;
};

struct trf_vaddr_ranges {
	struct trf_vaddr_range *items;
	size_t count, capacity;
};

/*
 * A stable sort of structs that start with a uint64_t key and whose size is a multiple of 8.
 * False if memory ran out.
 */
bool trf_sort_by_address(void *items, size_t count, size_t item_size);

#define TRF_SORT_BY_ADDRESS(vector)                                                                \
	trf_sort_by_address((vector)->items, (vector)->count, sizeof(*(vector)->items))

/* Whether @p vaddr is in executable code, unlike the 0 or -1 that linkers give discarded code. */
bool trf_is_code(const struct trf_binary *binary, uint64_t vaddr);

#endif

/* Sorting by a number, faster than qsort() can. */
#ifndef TRF_BASE_SORT_H
#define TRF_BASE_SORT_H

#include <stdbool.h>
#include <stddef.h>

/*
 * A stable sort of structs that start with a uint64_t key and whose size is a multiple of 8.
 * False if memory ran out.
 */
bool trf_sort_by_key(void *items, size_t count, size_t item_size);

#define TRF_SORT_BY_KEY(vector)                                                                    \
	trf_sort_by_key((vector)->items, (vector)->count, sizeof(*(vector)->items))

#endif

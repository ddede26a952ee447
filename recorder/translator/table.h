/* A hash table from nonzero keys to pointers. One thread may change it while others read. */
#ifndef TRF_RECORDER_TRANSLATOR_TABLE_H
#define TRF_RECORDER_TRANSLATOR_TABLE_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

struct table {
	_Atomic uintptr_t storage; /* The rows' address, plus the logarithm of their number. */
	size_t count;
};

void *table_get(const struct table *table, uint64_t key);
/* Returns the value that the key had. */
void *table_set(struct table *table, uint64_t key, void *value);
void table_clear(struct table *table);

#pragma GCC visibility pop

#endif

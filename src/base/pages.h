/* Large tables that never move: address space up front, memory as it is touched. */
#ifndef TRF_BASE_PAGES_H
#define TRF_BASE_PAGES_H

#include <stddef.h>

/* Zeroed, and in huge pages where the kernel has them. NULL on failure. */
void *trf_pages_reserve(size_t size);
void trf_pages_release(void *pages, size_t size);

/* Gives the memory of reserved pages back. They may then read as zeros. */
void trf_pages_clear(void *pages, size_t size);

/* A hint for a table that is read at random. */
void trf_pages_prefer_huge(void *memory, size_t size);

/* Returns freed memory to the system. The allocator keeps it for the threads that used it. */
void trf_pages_give_back(void);

#endif

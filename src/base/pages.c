#include "base/pages.h"

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 << 20 };

void trf_pages_prefer_huge(void *memory, size_t size)
{
	size_t head = -(uintptr_t)memory % HUGE_PAGE_SIZE;

	if (size >= head + HUGE_PAGE_SIZE)
		madvise((char *)memory + head, (size - head) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
			MADV_HUGEPAGE);
}

void *trf_pages_reserve(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	trf_pages_prefer_huge(pages, size);
	return pages;
}

void trf_pages_release(void *pages, size_t size)
{
	if (pages)
		munmap(pages, size);
}

#include "base/pages.h"

#include <malloc.h>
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

void trf_pages_give_back(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

static size_t whole_pages(size_t size)
{
	return size + -size % HUGE_PAGE_SIZE;
}

void *trf_pages_reserve(size_t size)
{
	char *pages = mmap(NULL, whole_pages(size) + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	size_t head = -(uintptr_t)pages % HUGE_PAGE_SIZE;

	if (pages == MAP_FAILED)
		return NULL;
	if (head)
		munmap(pages, head);
	munmap(pages + head + whole_pages(size), HUGE_PAGE_SIZE - head);
	trf_pages_prefer_huge(pages + head, size);
	return pages + head;
}

void trf_pages_clear(void *pages, size_t size)
{
	madvise(pages, whole_pages(size), MADV_DONTNEED);
}

void trf_pages_release(void *pages, size_t size)
{
	if (pages)
		munmap(pages, whole_pages(size));
}

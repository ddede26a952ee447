#include "fuzz/surroundings.h"

#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

long allocations_to_failure;

static bool fails(void)
{
	if (!allocations_to_failure || --allocations_to_failure)
		return false;
	errno = ENOMEM;
	return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names. */
#define STAND_IN(type, name, parameters)                                                           \
	type __real_##name parameters;                                                             \
	type __wrap_##name parameters;                                                             \
	type __wrap_##name parameters
#define ALLOCATOR(name, parameters, arguments)                                                     \
	STAND_IN(void *, name, parameters)                                                         \
	{                                                                                          \
		return fails() ? NULL : __real_##name arguments;                                   \
	}

ALLOCATOR(malloc, (size_t size), (size))
ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(realloc, (void *old, size_t size), (old, size))
ALLOCATOR(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
ALLOCATOR(strdup, (const char *text), (text))
ALLOCATOR(strndup, (const char *text, size_t size), (text, size))

STAND_IN(int, vasprintf, (char **text, const char *format, va_list arguments))
{
	return fails() ? -1 : __real_vasprintf(text, format, arguments);
}

STAND_IN(int, asprintf, (char **text, const char *format, ...))
{
	va_list arguments;

	va_start(arguments, format);
	int length = __wrap_vasprintf(text, format, arguments);
	va_end(arguments);
	return length;
}

STAND_IN(void *, mmap, (void *place, size_t size, int access, int flags, int file, off_t offset))
{
	char *pages = fails() ? MAP_FAILED : __real_mmap(place, size, access, flags, file, offset);

	if (pages != MAP_FAILED)
		ASAN_POISON_MEMORY_REGION(pages + size, -size % getpagesize());
	return pages;
}

STAND_IN(int, munmap, (char *pages, size_t size))
{
	ASAN_UNPOISON_MEMORY_REGION(pages + size, -size % getpagesize());
	return __real_munmap(pages, size);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

/*
 * shapes threads|mappings|depth N: does a unit of work N times, on as many threads, in as many
 * mappings of one page, or as deep in a recursion.
 * shapes busy-threads N UNITS: does that many units on each of N threads.
 * shapes paths N: calls two functions from each of them, N levels deep, so each call has a new
 * path.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, TOGETHER = 100, SMALL_STACK = 1 << 16, LARGE_STACK = 1 << 28 };

static volatile long total;

__attribute__((noinline)) static void *unit(void *unused)
{
	char text[32];

	for (int i = 0; i < 10; i++)
		total += snprintf(text, sizeof(text), "%d", i);
	return unused;
}

static void *repeat(void *units)
{
	for (long i = 0; i < *(long *)units; i++)
		unit(NULL);
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void *descend(void *depth)
{
	unit(NULL);
	if (--*(long *)depth)
		descend(depth);
	total++;
	return NULL;
}

/* That is 20 bytes of trace for each path. Compilers, which have the most paths, leave more. */
enum { ROUNDS_IN_A_PATH = 120 };

static void right(long levels);

/* NOLINTBEGIN(misc-no-recursion) */
__attribute__((noinline)) static void left(long levels)
{
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	}
	for (int i = 0; i < ROUNDS_IN_A_PATH; i++)
		total++;
}

__attribute__((noinline)) static void right(long levels)
{
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	}
	for (int i = 0; i < ROUNDS_IN_A_PATH; i++)
		total--;
}
/* NOLINTEND(misc-no-recursion) */

static int in_threads(void *(*start)(void *), long *argument, long count, size_t stack_size)
{
	pthread_t threads[TOGETHER];
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	for (long started = 0; started < count; started++) {
		if (started >= TOGETHER)
			pthread_join(threads[started % TOGETHER], NULL);
		if (pthread_create(&threads[started % TOGETHER], &attributes, start, argument) != 0)
			return EXIT_FAILURE;
	}
	for (long i = 0; i < count && i < TOGETHER; i++)
		pthread_join(threads[i], NULL);
	return EXIT_SUCCESS;
}

__attribute__((noinline, aligned(PAGE))) static long twice(long number)
{
	return 2 * number;
}

static int in_mappings(const char *self, long count)
{
	extern char __executable_start[]; /* NOLINT(bugprone-reserved-identifier): the linker's. */
	int file = open(self, O_RDONLY);

	while (count--) {
		long (*copy)(long) = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file,
					  (char *)twice - __executable_start);

		if (copy == MAP_FAILED)
			return EXIT_FAILURE;
		total += copy(count);
		unit(NULL);
	}
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	long count = argc >= 3 ? strtol(argv[2], NULL, 10) : 0;
	long units = argc == 4 ? strtol(argv[3], NULL, 10) : 1;

	if (count < 1)
		return EXIT_FAILURE;
	if (!strcmp(argv[1], "busy-threads"))
		return in_threads(repeat, &units, count, SMALL_STACK);
	if (!strcmp(argv[1], "paths")) {
		left(count);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "mappings"))
		return in_mappings(argv[0], count);
	return strcmp(argv[1], "depth") ? in_threads(unit, NULL, count, SMALL_STACK)
					: in_threads(descend, &count, 1, LARGE_STACK);
}

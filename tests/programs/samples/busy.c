/* Spends its time in known call paths: busy ROUNDS [DEPTH]. Built with -O1, so calls stay calls. */
#include <stdlib.h>

#define KEPT __attribute__((noinline))

static volatile unsigned sink;

KEPT static void copy(unsigned steps)
{
	for (unsigned i = 0; i < steps; i++)
		sink = sink * 31 + i; /* hottest line */
}

KEPT static void parse(void)
{
	copy(100000);
}

KEPT static void render(void)
{
	copy(300000);
}

KEPT static int compare(const void *left, const void *right)
{
	copy(300);
	return *(const int *)left - *(const int *)right;
}

KEPT static void sort(void)
{
	int numbers[64];

	for (int i = 0; i < 64; i++)
		numbers[i] = i * 37 % 64;
	qsort(numbers, 64, sizeof(*numbers), compare);
}

/* NOLINTNEXTLINE(misc-no-recursion): deep stacks are the point. */
KEPT static void walk(long depth)
{
	if (depth)
		walk(depth - 1);
	else
		copy(100000);
	sink++;
}

int main(int argc, char **argv)
{
	long depth = argc > 2 ? strtol(argv[2], NULL, 10) : 2;

	for (long rounds = strtol(argv[1], NULL, 10); rounds--;) {
		parse();
		render();
		sort();
		walk(depth);
	}
	return 0;
}

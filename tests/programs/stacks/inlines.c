/* Inlines within inlines, the outer one at its caller's first address. */
#include "marker.h"

static inline __attribute__((always_inline)) void inner(int value)
{
	sink = value;
	marker();
	sink = value + 1;
}

static inline __attribute__((always_inline)) void outer(int value)
{
	sink = value * 3;
	inner(value);
}

KEPT static void host(int value)
{
	outer(value);
}

static inline __attribute__((always_inline)) void opening(int value)
{
	sink = value;
}

KEPT static void leaf(int value)
{
	opening(value);
}

static inline __attribute__((always_inline)) void store(int value)
{
	sink = value;
}

KEPT static void twice(int value)
{
	store(value);
	sink = 0;
	store(value + 1);
	sink = 0;
}

int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		leaf(round);
		host(round);
		twice(round);
		store(round);
		sink = 0;
	}
	return 0;
}

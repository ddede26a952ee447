/* Coverage after optimisation. A comment gives each line's count where that is certain. */
#include <stdio.h>

static volatile int sink;

int unused(int x)
{
	return x * 3; /* 0 */
}

static int folded_in(int x)
{
	sink = x; /* 20 */
	return x + sink;
}

static void (*volatile callback)(void);

static inline __attribute__((always_inline)) void maybe(int x)
{
	sink = x && sink && sink; /* 1 */
}

__attribute__((noinline)) void sometimes(int x)
{
	maybe(x); /* 0 */
}

int main(int count, char **)
{
	callback = [] {
		sink = 7; /* 0 */
	};
	for (int i = 0; i < 20 * count; i++) {
		if (folded_in(i) > 100)
			printf("large %d\n", i); /* 0 */
		if (i % 4 == 0)
			sink = 5; /* 5 */
	}
	maybe(0);
	return 0;
}

/* gcc -O2 clones mix() for its constant, and splits guarded() after its test. */
#include "work.h"

#ifndef ROUNDS
#define ROUNDS 1000
#endif

#include <stdio.h>

static APART void mix(long rounds, int unused)
{
	(void)unused;
	WORK(rounds);
}

void guarded(int is_needed);

void guarded(int is_needed)
{
	if (__builtin_expect(!is_needed, 1))
		return;
	WORK(3000);
	for (int i = 0; i < is_needed; i++)
		printf("%d %d\n", i, is_needed);
	puts("a"), puts("b"), puts("c"), puts("d"), puts("e"), puts("f"), puts("g"), puts("h");
}

int main(int count, char **arguments)
{
	void (*volatile whole)(int) = guarded;

	(void)arguments;
	for (int i = 0; i < 4; i++)
		mix(ROUNDS, 7);
	guarded(count);
	guarded(count + 1);
	whole(count);
	return 0;
}

/* Tail calls by jmp, jcc, a pointer and the PLT; a cold part; a call of the next instruction. */
#include "marker.h"

#include <stdlib.h>

KEPT __attribute__((cold)) static void rarely(void)
{
	marker();
	sink = 2;
}

KEPT static int compare(const void *left, const void *right)
{
	if (*(const int *)left != *(const int *)right) {
		rarely();
		sink = 3;
	}
	return 0;
}

KEPT static void sort(int *pair)
{
	qsort(pair, 2, sizeof(*pair), compare);
}

KEPT static void by_pointer(int *pair)
{
	static void (*volatile next)(int *) = sort;

	next(pair);
}

void by_jumps(int *pair);
__asm__(".text\n.type by_jumps, @function\nby_jumps: call 1f\n1: pop %rax\njmp by_condition\n"
	".size by_jumps, . - by_jumps\n"
	".type by_condition, @function\nby_condition: test %rdi, %rdi\njnz by_pointer\nret\n"
	".size by_condition, . - by_condition");

int main(void)
{
	for (int round = 0; round < ROUNDS; round++)
		by_jumps((int[]){1, 2});
	return 0;
}

/* Direct and mutual recursion, and a loop back to a function's first instruction. */
#include "marker.h"

/* NOLINTBEGIN(misc-no-recursion) */
KEPT static void odd(int depth);

KEPT static void even(int depth)
{
	if (depth)
		odd(depth - 1);
	else
		marker();
	sink = depth;
}

KEPT static void odd(int depth)
{
	even(depth - 1);
	sink = depth;
}

KEPT static void descend(int depth, int has_marker)
{
	if (depth)
		descend(depth - 1, has_marker);
	else if (has_marker)
		even(4);
	sink = depth;
}
/* NOLINTEND(misc-no-recursion) */

void count_down(int count);
__asm__(".text\n.type count_down, @function\ncount_down: dec %edi\njg count_down\nret\n"
	".size count_down, . - count_down");

int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		descend(round % 150, 0);
		count_down(5);
		descend(3, 1);
	}
	return 0;
}

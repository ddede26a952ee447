/* Long calls that hand their frame to each other and back, so that their stacks look unchanged. */
#include "marker.h"

KEPT static void ping(int left);

KEPT static void pong(int left) /* NOLINT(misc-no-recursion) */
{
	ping(left);
}

KEPT static void ping(int left) /* NOLINT(misc-no-recursion): the tail calls are what is tested. */
{
	for (int round = 0; round < 10 * ROUNDS; round++) {
		marker();
		sink = round;
	}
	if (left)
		pong(left - 1);
}

int main(void)
{
	ping(5);
	sink = 0;
	return 0;
}

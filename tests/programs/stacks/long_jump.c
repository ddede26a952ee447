/* longjmp into the middle of a recursion, where only the call of setjmp tells which frame. */
#include "marker.h"

#include <setjmp.h>

static jmp_buf landing;

/* NOLINTNEXTLINE(misc-no-recursion) */
KEPT static void nest(int depth, int bottom)
{
	if (depth == 2) {
		if (setjmp(landing)) {
			marker();
			sink = depth;
			return;
		}
	}
	if (depth == bottom)
		longjmp(landing, 1);
	if (depth < bottom)
		nest(depth + 1, bottom);
	sink = depth;
}

int main(void)
{
	for (int round = 0; round < ROUNDS; round++)
		nest(0, 2 + round % 7);
	return 0;
}

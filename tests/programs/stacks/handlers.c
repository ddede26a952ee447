/*
 * Handlers that nest as an interpreter's do, so that the returns after a longjmp fit any of them.
 * It goes to the innermost, or if SKIPS is defined, to the one outside that.
 */
#include "marker.h"

#include <setjmp.h>
#include <stddef.h>

struct handler {
	jmp_buf point;
	struct handler *outer;
};

static struct handler *innermost;

KEPT static void run(int depth);

KEPT static void protect(int depth) /* NOLINT(misc-no-recursion) */
{
	struct handler own = {.outer = innermost};

	innermost = &own;
	if (!setjmp(own.point))
		run(depth);
	innermost = own.outer;
}

KEPT static void run(int depth) /* NOLINT(misc-no-recursion) */
{
	if (!depth) {
#ifdef SKIPS
		innermost = innermost->outer;
#endif
		longjmp(innermost->point, 1);
	}
	for (int round = 0; round < (depth == 2 ? ROUNDS : 1); round++) {
		protect(depth - 1);
		if (depth == 2)
			marker();
	}
	if (depth == 1)
		longjmp(innermost->point, 1);
	sink = 2;
}

int main(void)
{
	protect(4);
	return innermost != NULL;
}

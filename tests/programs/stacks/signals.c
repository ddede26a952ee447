/* A handler nests under what it interrupted, and leaves by sigreturn or by siglongjmp. */
#include "marker.h"

#include <setjmp.h>
#include <signal.h>

static sigjmp_buf escape;
static volatile int must_escape;

KEPT static void handler(int number)
{
	marker();
	if (must_escape)
		siglongjmp(escape, 1);
	sink = number;
}

KEPT static void interrupted(void)
{
	raise(SIGUSR1);
	sink = 2;
}

int main(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, 0);
	for (volatile int round = 0; round < ROUNDS; round++) {
		must_escape = round % 3 == 2;
		if (!sigsetjmp(escape, 1))
			interrupted();
	}
	return 0;
}

/* Two coroutines that differ only in frames that they never return to: no trace can tell them
 * apart. */
#include "marker.h"

#include <ucontext.h>

static ucontext_t scheduler, contexts[2];

KEPT static void work(int number)
{
	for (int round = 0; round <= ROUNDS; round++) {
		swapcontext(&contexts[number], &scheduler);
		marker();
	}
}

KEPT static void castor(void)
{
	work(0);
	sink = 2;
}

KEPT static void pollux(void)
{
	work(1);
	sink = 3;
}

KEPT static void twin(int number)
{
	(number ? pollux : castor)();
	sink = 4;
}

int main(void)
{
	static char stacks[2][1 << 16];

	for (int i = 0; i < 2; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof(stacks[i])};
		makecontext(&contexts[i], (void (*)(void))twin, 1, i);
	}
	for (int turn = 0; turn < ROUNDS + 2; turn++)
		swapcontext(&scheduler, &contexts[turn % 2]);
	return 0;
}

/* Coroutines that are made with makecontext, and then all switch by longjmp in one function. */
#undef _FORTIFY_SOURCE
#include "marker.h"

#include <setjmp.h>
#include <ucontext.h>

static jmp_buf scheduler, points[2];
static ucontext_t maker, contexts[2];

KEPT static void switch_to(jmp_buf from, jmp_buf to)
{
	if (!_setjmp(from))
		_longjmp(to, 1);
	sink = 2;
}

KEPT static void idle(int number)
{
	if (!_setjmp(points[number]))
		swapcontext(&contexts[number], &maker);
	for (;;)
		switch_to(points[number], scheduler);
}

KEPT static void schedule(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		switch_to(scheduler, points[round % 2]);
		marker();
	}
}

int main(void)
{
	static char stacks[2][1 << 16];

	for (int i = 0; i < 2; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof(stacks[i])};
		makecontext(&contexts[i], (void (*)(void))idle, 1, i);
		swapcontext(&maker, &contexts[i]);
	}
	schedule();
	return 0;
}

/* Two coroutines and a scheduler that all switch in one function, so every resumption looks alike.
 */
#include "marker.h"

#include <ucontext.h>

static ucontext_t scheduler, contexts[2];

KEPT static void switch_to(ucontext_t *from, ucontext_t *to)
{
	swapcontext(from, to);
	sink = 2;
}

KEPT static void produce(void)
{
	switch_to(&contexts[0], &scheduler);
	marker();
	sink = 3;
}

KEPT static void producer(void)
{
	for (int round = 0; round < ROUNDS; round++)
		produce();
	sink = 4;
}

KEPT static void consumer(void)
{
	for (int round = 0; round < ROUNDS; round++)
		switch_to(&contexts[1], &scheduler);
	sink = 5;
}

int main(void)
{
	static char stacks[2][1 << 16];
	void (*const entries[])(void) = {producer, consumer};

	for (int i = 0; i < 2; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof(stacks[i])};
		contexts[i].uc_link = &scheduler;
		makecontext(&contexts[i], entries[i], 0);
	}
	for (int turn = 0; turn < 2 * (ROUNDS + 1); turn++)
		switch_to(&scheduler, &contexts[turn % 2]);
	return 0;
}

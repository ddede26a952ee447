/*
 * The main thread leaves one coroutine and resumes another that lies on the same stack. In between,
 * a second thread has started that one, after so many instructions that its trace may have ended.
 */
#include "marker.h"

#include <pthread.h>
#include <ucontext.h>

static ucontext_t scheduler, coroutine;
static char stack[1 << 16];

KEPT static void await(void)
{
	swapcontext(&coroutine, &scheduler);
	sink = 1;
}

KEPT static void old_work(void)
{
	await();
	sink = 2;
}

KEPT static void new_work(void)
{
	await();
	marker();
	sink = 3;
}

KEPT static void old_entry(void)
{
	old_work();
	sink = 4;
}

KEPT static void new_entry(void)
{
	new_work();
	sink = 5;
}

static void start(void (*entry)(void))
{
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	coroutine.uc_link = &scheduler;
	makecontext(&coroutine, entry, 0);
	swapcontext(&scheduler, &coroutine);
}

static void *replace(void *unused)
{
	for (int i = 0; i < 2000000; i++)
		sink = i;
	start(new_entry);
	return unused;
}

int main(void)
{
	pthread_t other;

	start(old_entry);
	pthread_create(&other, NULL, replace, NULL);
	pthread_join(other, NULL);
	swapcontext(&scheduler, &coroutine);
	return 0;
}

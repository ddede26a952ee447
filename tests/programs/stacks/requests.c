/* Twin coroutines serve requests that each wait twice, and two threads take turns to resume them.
 */
#include "marker.h"

#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>

enum { WORKERS = 3, REQUESTS = 20, TURNS = WORKERS * (2 * REQUESTS + 1) };

static ucontext_t schedulers[2], contexts[WORKERS];
static sem_t may_run[2];
static volatile int turn;

KEPT static void await(int worker)
{
	swapcontext(&contexts[worker], &schedulers[turn % 2]);
	sink = 2;
}

KEPT static void request(int worker)
{
	await(worker);
	for (int i = 0; i < 100 * (worker + 1); i++)
		marker();
	await(worker);
	sink = 3;
}

KEPT static void serve(int worker)
{
	for (int i = 0; i < REQUESTS; i++)
		request(worker);
	await(worker);
}

KEPT static void *schedule(void *number)
{
	for (int own = (int)(long)number; own < TURNS; own += 2) {
		sem_wait(&may_run[own % 2]);
		turn = own;
		swapcontext(&schedulers[own % 2], &contexts[own % WORKERS]);
		sem_post(&may_run[(own + 1) % 2]);
	}
	return NULL;
}

int main(void)
{
	char stacks[WORKERS]
		   [1 << 16]; /* Inside a frame, where a jump could also be an unwinding. */
	pthread_t other;

	for (int i = 0; i < WORKERS; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof(stacks[i])};
		makecontext(&contexts[i], (void (*)(void))serve, 1, i);
	}
	sem_init(&may_run[0], 0, 1);
	sem_init(&may_run[1], 0, 0);
	pthread_create(&other, NULL, schedule, (void *)1);
	schedule(NULL);
	return pthread_join(other, NULL);
}

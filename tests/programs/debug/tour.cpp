// Each kind of control flow that a debugger must follow, in an order that is the same on every run.
#include <csignal>
#include <cstdlib>
#include <pthread.h>
#include <semaphore.h>

#define KEPT extern "C" __attribute__((noipa))

volatile int sink = 7;
extern const char greeting[] = "read-only";

KEPT int leaf(int n)
{
	sink += n;
	return sink;
}

KEPT int recurse(int n)
{
	if (n < 2)
		return leaf(n);
	int left = recurse(n - 1);
	int right = recurse(n - 2);
	sink = left;
	return left ^ right;
}

KEPT int tail_last(int n)
{
	sink = n;
	return leaf(n + 1) + 1;
}

KEPT int tail_first(int n)
{
	sink = n;
	return tail_last(n + 1);
}

static inline __attribute__((always_inline)) void folded_in(int n)
{
	leaf(n);
	sink = n;
	leaf(n + 1);
}

KEPT void host(int n)
{
	sink = 1;
	folded_in(n);
	sink = 2;
}

KEPT int compare(const void *left, const void *right)
{
	sink = 3;
	return *(const int *)left - *(const int *)right;
}

KEPT void thrower(int n)
{
	if (n)
		throw n;
	sink = 4;
}

KEPT void catcher()
{
	try {
		thrower(1);
		sink = 5;
	} catch (int n) {
		leaf(n);
	}
}

KEPT void handler(int number)
{
	leaf(number);
	sink = 6;
}

static sem_t started, released;

KEPT void *worker(void *)
{
	leaf(8);
	sched_yield(); // The clock is read at a system call, so the threads' order is exact.
	sem_post(&started);
	sem_wait(&released);
	return nullptr;
}

KEPT void meet()
{
	sched_yield();
	sem_post(&released);
}

int main(int argc, char **)
{
	int numbers[] = {3, 1, 2};
	pthread_t thread;

	recurse(argc > 1 ? 30 : 4);
	tail_first(1);
	host(2);
	qsort(numbers, 3, sizeof(int), compare);
	catcher();
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	sem_init(&started, 0, 0);
	sem_init(&released, 0, 0);
	pthread_create(&thread, nullptr, worker, nullptr);
	sem_wait(&started);
	meet();
	pthread_join(thread, nullptr);
	*(volatile int *)(long)(argc - argc) = numbers[0];
	return 0;
}

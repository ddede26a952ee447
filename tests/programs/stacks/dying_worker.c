/* The second thread crashes in its third call of store(), while the first waits for it. */
#include "marker.h"

#include <pthread.h>

static volatile int *volatile places[] = {&sink, &sink, NULL};

KEPT static void store(int number)
{
	*places[number] = number;
}

KEPT static void *work(void *unused)
{
	for (int number = 0; number < 3; number++)
		store(number);
	return unused;
}

int main(void)
{
	pthread_t worker;

	pthread_create(&worker, NULL, work, NULL);
	return pthread_join(worker, NULL);
}

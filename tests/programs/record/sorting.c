/* Threads that make many short calls. */
#include <pthread.h>
#include <stdlib.h>

#ifndef COUNT
#define COUNT 24000
#endif

enum { THREADS = 3 };

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

static void *sort(void *numbers)
{
	for (int i = 0; i < COUNT; i++)
		((int *)numbers)[i] = i * 7919 % COUNT;
	qsort(numbers, COUNT, sizeof(int), compare);
	return NULL;
}

int main(void)
{
	static int numbers[THREADS][COUNT];
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, sort, numbers[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

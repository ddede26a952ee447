/* Waves of threads, so that slots and stacks are used again; one outlasts the process. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { WAVES = 3, WIDTH = 3 };

static pthread_barrier_t has_started;

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void *sort(void *unused)
{
	int numbers[100];

	prctl(PR_SET_NAME, "sorter");
	for (int i = 0; i < 100; i++)
		numbers[i] = i * 7919 % 101;
	qsort(numbers, 100, sizeof(*numbers), compare);
	return unused;
}

static void *sleep_forever(void *unused)
{
	pthread_barrier_wait(&has_started);
	pause();
	return unused;
}

int main(void)
{
	pthread_t threads[WIDTH];

	pthread_barrier_init(&has_started, NULL, 2);
	pthread_create(threads, NULL, sleep_forever, NULL);
	pthread_barrier_wait(&has_started);
	for (int wave = 0; wave < WAVES; wave++) {
		for (int i = 0; i < WIDTH; i++)
			pthread_create(&threads[i], NULL, sort, NULL);
		for (int i = 0; i < WIDTH; i++)
			pthread_join(threads[i], NULL);
	}
	return 0;
}

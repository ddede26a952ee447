/* Every kind of branch, in threads, a child process, a callback from libc and signal handlers. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): GCC builds this. */
#define APART __attribute__((noinline, noclone))

int drive(void);

static volatile int sink, rounds = 600;
static sigjmp_buf recovery;

APART static void often(int n)
{
	sink += n;
}

APART static void seldom(int n)
{
	sink -= n;
}

static void (*volatile actions[])(int) = {seldom, often, often};

APART static void choose(int n)
{
	switch (n % 6) {
	case 0:
		sink += 3;
		break;
	case 1:
		sink ^= 5;
		break;
	case 2:
		sink *= 7;
		break;
	case 3:
		sink |= 9;
		break;
	case 4:
		sink <<= 1;
		break;
	default:
		sink = 0;
	}
}

APART static void *work(void *unused)
{
	for (int i = 0; i < rounds; i++) {
		actions[i % 3](i);
		if (i % 5 == 0)
			choose(i);
	}
	return unused;
}

APART static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

APART static void on_signal(int number)
{
	if (number == SIGSEGV)
		siglongjmp(recovery, 1);
}

APART static void crash(volatile int *nowhere)
{
	sink = 1;
	*nowhere = 2; /* NOLINT(clang-analyzer-core.NullDereference) */
	sink = 3;
}

int drive(void)
{
	int pair[] = {2, 1};
	pthread_t thread;

	printf("%p\n", (void *)drive);
	fflush(stdout);
	if (!fork()) {
		work(NULL);
		_exit(0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	pthread_join(thread, NULL);
	qsort(pair, 2, sizeof(*pair), compare);
	signal(SIGUSR1, on_signal);
	signal(SIGSEGV, on_signal);
	raise(SIGUSR1);
	if (!sigsetjmp(recovery, 1))
		crash(NULL);
	return 0;
}

#ifndef LIBRARY
int main(void)
{
	return drive();
}
#endif

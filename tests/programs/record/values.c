/* Calls and system calls whose values are known. It prints the pointer that it frees. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): GCC builds this. */
#define KEPT __attribute__((noipa))

static int ends[2];

KEPT static long twice(long number)
{
	return 2 * number;
}

KEPT static long handle(long request)
{
	if (request == 617)
		nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
	return request;
}

/* It ends in a tail call. */
KEPT static long forward(long number)
{
	return twice(number + 1);
}

KEPT static void discard(void *memory)
{
	free(memory);
	getppid();
}

static void wake(int signal)
{
	(void)!write(ends[1], &signal, 1);
}

/* The read is interrupted, and then restarted. */
static void wait_for_alarm(void)
{
	char byte;

	(void)!pipe(ends);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
	(void)!read(ends[0], &byte, 1);
}

int main(int count, char **words)
{
	void *memory = malloc(4321);

	for (long request = 615; request < 620; request++)
		handle(request);
	forward(-21);
	printf("%p\n", memory);
	fflush(stdout);
	discard(memory);
	open("/no/such/file", O_RDONLY);
	syscall(999, 1, 2, 3, 4, 5, 6);
	wait_for_alarm();
	if (count > 1)
		execv(words[1], words + 1);
	return 7;
}

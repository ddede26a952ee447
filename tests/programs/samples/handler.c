/* Spends its time in the vdso, under a signal handler. */
#include <signal.h>
#include <time.h>

static void handler(int number)
{
	struct timespec now;

	for (int i = 0; i < 100000 * number; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
	return raise(SIGUSR1) != 0;
}

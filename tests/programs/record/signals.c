/* Timer signals at any point of a loop full of calls, two signals at once, and a long jump. */
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;
static sigjmp_buf way_out;

static void count(int signal)
{
	ticks += signal == SIGALRM;
}

static void leave(int signal)
{
	siglongjmp(way_out, signal); /* NOLINT(bugprone-signal-handler) */
}

static void (*volatile call)(int) = count;

int main(void)
{
	static char bytes[300];
	sigset_t both;

	signal(SIGALRM, count);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
	while (ticks < 60) {
		void *to = bytes;
		size_t size = 3;

		call(0);
		__asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
	}
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

	signal(SIGUSR1, count);
	signal(SIGUSR2, count);
	sigfillset(&both);
	sigprocmask(SIG_BLOCK, &both, NULL);
	raise(SIGUSR1);
	raise(SIGUSR2);
	sigprocmask(SIG_UNBLOCK, &both, NULL);

	signal(SIGSEGV, leave);
	if (!sigsetjmp(way_out, 1)) {
		call = NULL;
		call(0); /* NOLINT(clang-analyzer-core.CallAndMessage) */
	}
	return 0;
}

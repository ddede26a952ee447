#include "shelter.h"

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STACK_BYTES = 512 << 10, LONGEST_SECONDS = 10 };

/*
 * ThreadSanitizer takes any clone() for a fork. This is the same function, by a name that it leaves
 * alone.
 */
int plain_clone(int (*function)(void *), void *stack, int flags, void *argument,
		...) __asm__("__clone");

struct job {
	void (*function)(void *), *argument;
	bool is_done;
};

/* A thread of a killed recorder may have died with a lock, and so a timer bounds the work. */
static int run_job(void *argument)
{
	struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
	const struct itimerspec longest = {.it_value.tv_sec = LONGEST_SECONDS};
	struct job *job = argument;
	int timer;

	setpgid(0, 0);
	if (!syscall(SYS_timer_create, CLOCK_MONOTONIC, &death, &timer))
		syscall(SYS_timer_settime, timer, 0, &longest, NULL);
	job->function(job->argument);
	job->is_done = true;
	return 0;
}

bool run_sheltered(void (*function)(void *), void *argument)
{
	_Alignas(16) char stack[STACK_BYTES];
	struct job job = {function, argument, false};
	pid_t pid = plain_clone(run_job, stack + sizeof(stack),
				CLONE_VM | CLONE_FILES | CLONE_VFORK, &job);

	if (pid < 0) {
		function(argument);
		return true;
	}
	waitpid(pid, NULL, __WALL);
	return job.is_done;
}

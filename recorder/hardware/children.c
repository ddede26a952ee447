#include "hardware/children.h"

#include "base/error.h"
#include "base/vector.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t held, mask_before;
static struct sigaction child_action_before;

sigset_t hold_signals(void)
{
	static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

	if (sigismember(&held, SIGCHLD))
		return held;
	for (size_t i = 0; i < TRF_COUNT(signals); i++)
		sigaddset(&held, signals[i]);
	sigprocmask(SIG_BLOCK, &held, &mask_before);

	/* Where SIGCHLD is ignored, children leave no status. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child_action_before);
	return held;
}

void release_signals(void)
{
	sigaction(SIGCHLD, &child_action_before, NULL);
	sigprocmask(SIG_SETMASK, &mask_before, NULL);
	sigemptyset(&held);
}

pid_t fork_with_signals(void)
{
	pid_t pid = fork();

	if (!pid)
		release_signals();
	return pid;
}

int wait_passing_signals(pid_t child, bool is_apart)
{
	int status = W_EXITCODE(EXIT_FAILURE, 0);
	siginfo_t info;

	while (!waitpid(child, &status, WNOHANG))
		if (sigwaitinfo(&held, &info) > 0 && info.si_signo != SIGCHLD &&
		    (is_apart || info.si_code <= 0))
			kill(child, info.si_signo);
	return status;
}

static bool prepare_command(const struct recording *recording)
{
	(void)recording;
	release_signals();
	return true;
}

enum trf_status start_held(const struct recording *recording, pid_t *pid, int *wait_status,
			   struct trf_error *error)
{
	const char *name = *recording->command;
	char path[PATH_MAX];
	struct start start = {recording, path, PTRACE_O_EXITKILL, .prepare = prepare_command};

	if (!find_program(name, path))
		return refuse_command(name, errno, wait_status, error);
	TRF_TRY(start_stopped(&start, error));
	*pid = start.pid;
	return start.pid ? TRF_OK : refuse_command(name, start.cause, wait_status, error);
}

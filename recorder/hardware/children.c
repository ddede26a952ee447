#include "hardware/children.h"

#include "base/error.h"
#include "base/vector.h"
#include "command.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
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

void kill_held(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, pid, 0, 0);
}

/* Waits for a byte that says that it will be held. It sends back an errno if it cannot go on. */
static _Noreturn void exec_when_told(const char *path, char **command, int channel)
{
	char byte;

	if (read(channel, &byte, 1) == 1) {
		exec_command(path, command);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_CANNOT_RUN);
}

static enum trf_status await_exec(const char *name, pid_t pid, int channel, int *wait_status,
				  struct trf_error *error)
{
	int status = 0, cause = EINTR;

	if (ptrace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)) {
		trf_error_set(error, TRF_ERROR_UNSUPPORTED, "cannot hold %s with ptrace: %m", name);
		kill_held(pid);
		return TRF_ERROR_UNSUPPORTED;
	}
	send(channel, "", 1, MSG_NOSIGNAL);
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
		if (status >> 16 == PTRACE_EVENT_EXEC)
			return TRF_OK;
		ptrace(PTRACE_CONT, pid, 0, (long)(status >> 16 ? 0 : WSTOPSIG(status)));
	}
	recv(channel, &cause, sizeof(cause), MSG_DONTWAIT);
	return refuse_command(name, cause, wait_status, error);
}

enum trf_status start_held(char **command, pid_t *pid, int *wait_status, struct trf_error *error)
{
	char path[PATH_MAX];
	int channel[2];

	if (!find_program(*command, path))
		return refuse_command(*command, errno, wait_status, error);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m");
	*pid = fork_with_signals();
	if (!*pid) {
		close(channel[0]);
		exec_when_told(path, command, channel[1]);
	}
	close(channel[1]);

	enum trf_status status =
		*pid < 0 ? trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m")
			 : await_exec(*command, *pid, channel[0], wait_status, error);
	close(channel[0]);
	return status;
}

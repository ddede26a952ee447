#include "collector/launch.h"

#include "base/error.h"
#include "collector/repeatable.h"
#include "command.h"
#include "shared/privileges.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static const int forwarded_signals[] = {SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM,
					SIGUSR1, SIGUSR2, SIGALRM};

/* For the signal handlers. */
static pid_t command_pid;
static struct session *open_session;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (signal == SIGCHLD)
		open_session->request_bell++;
	else if (info->si_code <= 0 && info->si_pid != command_pid)
		kill(command_pid, signal); /* What a terminal sends has reached the command too. */
	errno = saved;
}

void stop_forwarding_signals(void)
{
	for (size_t i = 0; i < TRF_COUNT(forwarded_signals); i++)
		signal(forwarded_signals[i], SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}

/* Waits for a byte that says that it is followed. It sends back an errno if it cannot go on. */
static _Noreturn void become_command(const char *path, const struct recording *recording,
				     int channel)
{
	char byte;

	if (read(channel, &byte, 1) == 1) {
		if (repeatable_prepare_command(recording))
			exec_command(path, recording->command);

		int cause = errno;
		send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(EXIT_CANNOT_RUN);
}

static pid_t fork_command(struct collector *collector, const char *path, const int channel[2])
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
	struct sigaction child_action;
	sigset_t all, before;

	open_session = collector->session;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	sigaction(SIGCHLD, &action, &child_action);
	command_pid = fork();
	if (!command_pid) {
		sigaction(SIGCHLD, &child_action, NULL);
		sigprocmask(SIG_SETMASK, &before, NULL);
		close(channel[0]);
		become_command(path, collector->recording, channel[1]);
	}
	for (size_t i = 0; command_pid > 0 && i < TRF_COUNT(forwarded_signals); i++)
		sigaction(forwarded_signals[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigdelset(&before, SIGCHLD);
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(channel[1]);
	return command_pid;
}

static enum trf_status refuse(const char *name, const char *cause, int code, int *wait_status,
			      struct trf_error *error)
{
	*wait_status = W_EXITCODE(code, 0);
	return trf_fail(error, TRF_ERROR_IO, "cannot run %s: %s", name, cause);
}

static enum trf_status refuse_by_errno(const char *name, int cause, int *wait_status,
				       struct trf_error *error)
{
	return cause == ENOEXEC ? refuse(name, unrecorded_text(UNRECORDED_32_BIT), EXIT_CANNOT_RUN,
					 wait_status, error)
				: refuse_command(name, cause, wait_status, error);
}

static enum trf_status enter_command(struct collector *collector, pid_t pid, int channel,
				     int *wait_status, struct trf_error *error)
{
	const char *name = *collector->recording->command;
	enum unrecorded_reason reason;
	int status = 0, cause = EINTR;

	if (!follow_exec(pid))
		return trf_fail(
			error, TRF_ERROR_UNSUPPORTED,
			"cannot enter %s with ptrace: %m; recording needs that for a moment at each "
			"exec, so it cannot run under a debugger, or where kernel.yama.ptrace_scope "
			"is above 1",
			name);
	send(channel, "", 1, MSG_NOSIGNAL);
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) &&
	       follow_pass_stop(pid, status))
		;
	if (!WIFSTOPPED(status)) {
		command_pid = 0;
		recv(channel, &cause, sizeof(cause), MSG_DONTWAIT);
		return refuse_by_errno(name, cause, wait_status, error);
	}
	return follow_enter(collector, pid, &reason)
		       ? TRF_OK
		       : refuse(name, unrecorded_text(reason), EXIT_CANNOT_RUN, wait_status, error);
}

enum trf_status launch_command(struct collector *collector, pid_t *pid, int *wait_status,
			       struct trf_error *error)
{
	const char *name = *collector->recording->command;
	char path[PATH_MAX];
	struct stat file;
	int channel[2];

	if (!find_program(name, path) || stat(path, &file))
		return refuse_by_errno(name, errno, wait_status, error);
	if (gains_privileges(&file, geteuid(), getegid(),
			     getxattr(path, CAPABILITY_ATTRIBUTE, NULL, 0) > 0))
		return refuse(name, unrecorded_text(UNRECORDED_SET_ID), EXIT_CANNOT_RUN,
			      wait_status, error);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m");
	*pid = fork_command(collector, path, channel);

	enum trf_status status =
		*pid < 0 ? trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m")
			 : enter_command(collector, *pid, channel[0], wait_status, error);
	close(channel[0]);
	if (status != TRF_OK && command_pid > 0 && !kill(*pid, SIGKILL))
		waitpid(*pid, NULL, 0);
	return status;
}

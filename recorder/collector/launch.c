#include "collector/launch.h"

#include "base/error.h"
#include "collector/repeatable.h"
#include "command.h"
#include "shared/privileges.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static const int forwarded_signals[] = {SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM,
					SIGUSR1, SIGUSR2, SIGALRM};

/* As the recorder inherited them, and as the command must too. */
static struct sigaction inherited_child_action;
static sigset_t inherited_mask;

/* For the signal handler. */
static pid_t command_pid;
static struct session *open_session;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (signal == SIGCHLD)
		open_session->request_bell++;
	/* Only what a process has sent: a terminal's signal has reached the command too. */
	else if (info->si_code <= 0 && info->si_pid != command_pid)
		kill(command_pid, signal);
	errno = saved;
}

void stop_forwarding_signals(void)
{
	for (size_t i = 0; i < TRF_COUNT(forwarded_signals); i++)
		signal(forwarded_signals[i], SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}

static bool prepare_command(const struct recording *recording)
{
	sigaction(SIGCHLD, &inherited_child_action, NULL);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
	return repeatable_prepare_command(recording);
}

/* Signals wait until there is a command to pass them on to. */
static enum trf_status start_forwarding(struct start *start, struct trf_error *error)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < TRF_COUNT(forwarded_signals); i++)
		sigaddset(&mask, forwarded_signals[i]);
	sigprocmask(SIG_BLOCK, &mask, &inherited_mask);
	sigaction(SIGCHLD, &action, &inherited_child_action);

	enum trf_status status = start_stopped(start, error);
	command_pid = status == TRF_OK ? start->pid : 0;
	for (size_t i = 0; command_pid && i < TRF_COUNT(forwarded_signals); i++)
		sigaction(forwarded_signals[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	mask = inherited_mask;
	sigdelset(&mask, SIGCHLD);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return status;
}

static enum trf_status refuse(const char *name, enum unrecorded_reason reason, int *wait_status,
			      struct trf_error *error)
{
	*wait_status = W_EXITCODE(EXIT_CANNOT_RUN, 0);
	return trf_fail(error, TRF_ERROR_IO, "cannot run %s: %s", name, unrecorded_text(reason));
}

enum trf_status launch_command(struct collector *collector, pid_t *pid, int *wait_status,
			       struct trf_error *error)
{
	const char *name = *collector->recording->command;
	char path[PATH_MAX];
	struct start start = {collector->recording, path, .prepare = prepare_command};
	enum unrecorded_reason reason;
	struct stat file;

	if (!find_program(name, path) || stat(path, &file))
		return refuse_command(name, errno, wait_status, error);
	if (gains_privileges(&file, geteuid(), getegid(),
			     getxattr(path, CAPABILITY_ATTRIBUTE, NULL, 0) > 0))
		return refuse(name, UNRECORDED_SET_ID, wait_status, error);
	open_session = collector->session;
	TRF_TRY(start_forwarding(&start, error));
	if (!start.pid)
		return start.cause == ENOEXEC
			       ? refuse(name, UNRECORDED_32_BIT, wait_status, error)
			       : refuse_command(name, start.cause, wait_status, error);
	*pid = start.pid;
	if (follow_enter(collector, start.pid, &reason))
		return TRF_OK;
	kill_child(start.pid);
	return refuse(name, reason, wait_status, error);
}

#include "command.h"

#include "base/error.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_elf(const char *path)
{
	char magic[SELFMAG] = "";
	int file = open(path, O_RDONLY | O_CLOEXEC);
	bool is_read = read(file, magic, SELFMAG) == SELFMAG;

	close(file);
	return is_read && !memcmp(magic, ELFMAG, SELFMAG);
}

/* Waits for a byte that says that it is traced. It sends back an errno if it cannot go on. */
static _Noreturn void become_command(const struct start *start, int channel)
{
	char byte;

	if (read(channel, &byte, 1) == 1) {
		/* execvp() has a shell run what the kernel cannot, which is no use for a binary. */
		if (start->prepare(start->recording))
			(is_elf(start->path) ? execv : execvp)(start->path,
							       start->recording->command);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_CANNOT_RUN);
}

bool pass_stop(pid_t tid, int wait_status)
{
	long event = wait_status >> 16, signal = WSTOPSIG(wait_status);

	if (event == PTRACE_EVENT_EXEC)
		return false;
	if (event != PTRACE_EVENT_STOP)
		ptrace(PTRACE_CONT, tid, 0L, signal);
	else
		ptrace(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, tid, 0L, 0L);
	return true;
}

void kill_child(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, pid, 0L, 0L);
}

static enum trf_status await_exec(struct start *start, int channel, struct trf_error *error)
{
	int status;

	if (ptrace(PTRACE_SEIZE, start->pid, 0L, start->ptrace_options | PTRACE_O_TRACEEXEC)) {
		trf_error_set(
			error, TRF_ERROR_UNSUPPORTED,
			"cannot enter %s with ptrace: %m; recording needs that for a moment at each "
			"exec, so it cannot run under a debugger, or where kernel.yama.ptrace_scope "
			"is above 1",
			*start->recording->command);
		kill_child(start->pid);
		return TRF_ERROR_UNSUPPORTED;
	}
	send(channel, "", 1, MSG_NOSIGNAL);
	while (waitpid(start->pid, &status, 0) == start->pid && WIFSTOPPED(status))
		if (!pass_stop(start->pid, status))
			return TRF_OK;
	start->pid = 0;
	start->cause = EINTR; /* A child that a signal has killed sends none. */
	recv(channel, &start->cause, sizeof(start->cause), MSG_DONTWAIT);
	return TRF_OK;
}

enum trf_status start_stopped(struct start *start, struct trf_error *error)
{
	int channel[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m");
	start->pid = fork();
	if (!start->pid) {
		close(channel[0]);
		become_command(start, channel[1]);
	}
	close(channel[1]);

	enum trf_status status =
		start->pid < 0 ? trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m")
			       : await_exec(start, channel[0], error);
	close(channel[0]);
	return status;
}

enum trf_status refuse_command(const char *name, int cause, int *wait_status,
			       struct trf_error *error)
{
	*wait_status = W_EXITCODE(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
	return trf_fail(error, TRF_ERROR_IO, "cannot run %s: %s", name, strerror(cause));
}

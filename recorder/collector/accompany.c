#include "accompany.h"

#include "attach.h"
#include "command.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

enum { POLL_MS = 20, LEAVING_POLL_MS = 2 };

/*
 * A busy process leaves a closed session at once, and an idle one is roused at doubling intervals.
 * One that is stopped cannot leave, so the waiting ends.
 */
enum { FIRST_ROUSING_MS = 10, LAST_ROUSING_MS = 1280 };

/* For the signal handler. */
static volatile sig_atomic_t is_interrupted, command_pid;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) {
		is_interrupted = true;
		/* What a terminal sends has reached the command too. */
		if (command_pid && info->si_code <= 0 && info->si_pid != command_pid)
			kill(command_pid, signal);
	}
	errno = saved;
}

/* The last four signals are caught to no effect: a suspended recorder holds the process up. */
enum trf_status accompany_prepare(const struct recording *recording, struct companion *command,
				  struct trf_error *error)
{
	static const int signals[] = {SIGINT,  SIGTERM, SIGHUP,	 SIGQUIT,
				      SIGCHLD, SIGPIPE, SIGXFSZ, SIGTSTP};
	const struct sigaction action = {.sa_sigaction = on_signal,
					 .sa_flags = SA_SIGINFO | SA_RESTART};

	if (*recording->command && !find_program(*recording->command, command->path))
		return refuse_command(*recording->command, errno, command->wait_status, error);
	for (size_t i = 0; i < TRF_COUNT(signals); i++)
		sigaction(signals[i], &action, NULL);
	return TRF_OK;
}

/* Returns true if the command has just ended. */
static bool serve_once(struct collector *collector, struct companion *command, long timeout_ms)
{
	atomic_uint *bell = &collector->session->request_bell;
	unsigned rings = *bell;

	collector_serve(collector);
	if (follow_take_events(collector, command->pid, command->wait_status)) {
		command_pid = command->pid = 0;
		return true;
	}
	wait_at_most(bell, rings, timeout_ms);
	return false;
}

/* The next member of a thread that is in the runtime, or about to be. */
static struct member *next_inside(struct collector *collector, uint32_t *index)
{
	struct member *member;

	do
		member = collector_next(collector, &collector->session->taken, index);
	while (member && member->slot->has_ended);
	return member;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool has_ended(pid_t pid)
{
	return target_thread_count(pid) <= 1 && target_has_ended(pid);
}

static void serve(struct collector *collector, struct companion *command)
{
	int64_t looked_at = now_ms(), reaped_at = looked_at;

	while (!is_interrupted && !collector->session->is_closed &&
	       !collector->is_partial[PARTIAL_LIMIT] && !serve_once(collector, command, POLL_MS)) {
		int64_t now = now_ms();
		uint32_t index = 0;

		if (now - looked_at < POLL_MS)
			continue;
		looked_at = now;
		if (has_ended((pid_t)collector->recording->pid) || !next_inside(collector, &index))
			return;
		if (now - reaped_at >= 1000) {
			collector_reap(collector);
			reaped_at = now;
		}
	}
}

/* Returns whether any process is still in the runtime. */
static bool rouse_all(struct collector *collector)
{
	struct trf_map seen = {0};
	bool is_any_inside = false;
	uint32_t index = 0;

	for (const struct member *member; (member = next_inside(collector, &index));) {
		pid_t pid = member->slot->pid;

		if (!pid) {
			is_any_inside = true;
		} else if (member_is_alive(member) && !trf_map_get(&seen, pid)) {
			trf_map_set(&seen, pid, 1);
			rouse_process(pid);
			is_any_inside = true;
		}
	}
	trf_map_free(&seen);
	return is_any_inside;
}

static void see_out(struct collector *collector, struct companion *command)
{
	int64_t start = now_ms(), rousing = FIRST_ROUSING_MS;

	collector->session->is_closed = true;
	for (uint32_t index = 0; next_inside(collector, &index); index = 0) {
		if (now_ms() - start >= rousing) {
			if (rousing > LAST_ROUSING_MS || !rouse_all(collector))
				return;
			rousing *= 2;
		}
		serve_once(collector, command, LEAVING_POLL_MS);
	}
}

enum trf_status accompany(struct collector *collector, struct companion *command,
			  struct trf_error *error)
{
	const struct recording *recording = collector->recording;
	int cause = 0;

	if (!*recording->command)
		recording->say("attached to process %u; Ctrl-C ends the recording", recording->pid);
	else if (!is_interrupted)
		cause = posix_spawn(&command->pid, command->path, NULL, NULL, recording->command,
				    environ);
	command_pid = command->pid = cause ? 0 : command->pid;
	if (!cause)
		serve(collector, command);
	see_out(collector, command);
	return cause ? refuse_command(*recording->command, cause, command->wait_status, error)
		     : TRF_OK;
}

void accompany_finish(struct companion *command)
{
	if (command->pid)
		waitpid(command->pid, command->wait_status, 0);
	command_pid = 0;
}

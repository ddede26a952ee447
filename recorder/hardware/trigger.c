/*
 * Breakpoints outlive the process that set them, and then kill the program at its next call. So a
 * second process, the watcher, does the work, and removes them if the recorder is killed.
 */
#include "hardware/trigger.h"

#include "base/error.h"
#include "command.h"
#include "hardware/breakpoints.h"
#include "hardware/children.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORDER_DIED = SIGPIPE };

/* In memory that the recorder shares. */
struct report {
	enum trf_status status;
	struct trf_error error;
	struct hardware_outcome outcome;
};

struct watcher {
	struct perf *perf;
	struct report *report;
	struct breakpoints breakpoints;
	pid_t command; /* 0 if there is none, or no longer. */
	uint32_t snapshots;
	bool is_ending;
};

static void end_watch(struct watcher *watcher)
{
	watcher->is_ending = true;
	breakpoints_release(&watcher->breakpoints);
}

static void take_status(struct watcher *watcher, pid_t pid, int wait_status)
{
	const struct recording *recording = watcher->perf->recording;

	if (pid == watcher->perf->pid) {
		watcher->perf->pid = 0;
		breakpoints_release(&watcher->breakpoints);
		return;
	}
	if (breakpoints_take(&watcher->breakpoints, pid, wait_status)) {
		bool is_taken = perf_snapshot(watcher->perf);

		watcher->snapshots += is_taken;
		if (!is_taken || watcher->snapshots >= TRF_MAX(recording->snapshots, 1))
			breakpoints_release(&watcher->breakpoints);
		breakpoints_resume(&watcher->breakpoints, pid);
	}
	if (pid == watcher->command && !WIFSTOPPED(wait_status)) {
		watcher->report->outcome.wait_status = wait_status;
		watcher->command = 0;
		end_watch(watcher);
	}
}

static void watch(struct watcher *watcher, const sigset_t *signals)
{
	const struct breakpoints *breakpoints = &watcher->breakpoints;
	bool is_attached = watcher->perf->recording->pid;

	for (;;) {
		int wait_status;
		pid_t pid = waitpid(-1, &wait_status, WNOHANG | __WALL);

		if (pid > 0)
			take_status(watcher, pid, wait_status);
		if (!breakpoints->threads.count && (watcher->is_ending || is_attached))
			return;
		if (!breakpoints->threads.count && breakpoints->is_releasing)
			perf_stop(watcher->perf); /* The command runs on, untraced. */

		int signal = sigtimedwait(signals, NULL, pid > 0 ? &(struct timespec){0} : NULL);
		if (signal <= 0 || signal == SIGCHLD)
			continue;
		if (signal == RECORDER_DIED || is_attached)
			end_watch(watcher);
		else if (watcher->command)
			kill(watcher->command, signal);
	}
}

static void say_what_was_missed(const struct watcher *watcher)
{
	const struct recording *recording = watcher->perf->recording;
	const struct entry_finder *finder = &watcher->breakpoints.finder;

	for (unsigned i = 0; i < finder->count; i++)
		if (!finder->has_matched[i])
			recording->say("warning: no function matched %s", finder->names[i]);
		else if (!watcher->snapshots)
			recording->say("warning: no call of %s returned", finder->names[i]);
	if (watcher->breakpoints.has_missed)
		recording->say("warning: the CPU had too few breakpoints for all that --trigger "
			       "matches, so calls may have been missed; --emulate sees them all");
}

/* With --pid, the command only says for how long to wait. */
static enum trf_status start_timer(struct watcher *watcher, pid_t group, struct trf_error *error)
{
	char **command = watcher->perf->recording->command;

	if (!*command)
		return TRF_OK;
	watcher->command = fork_with_signals();
	if (!watcher->command) {
		setpgid(0, group);
		execvp(*command, command);
		_exit(EXIT_CANNOT_RUN);
	}
	return watcher->command < 0 ? trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m")
				    : TRF_OK;
}

/* The watcher and perf leave the terminal's process group, so that its signals spare them. */
static enum trf_status begin_attached(struct watcher *watcher, struct trf_error *error)
{
	pid_t target = watcher->perf->recording->pid, group = getpgrp();

	setpgid(0, 0);
	TRF_TRY(perf_attach(watcher->perf, target, error));
	TRF_TRY(breakpoints_attach(&watcher->breakpoints, target, error));
	return start_timer(watcher, group, error);
}

static enum trf_status begin_command(struct watcher *watcher, struct trf_error *error)
{
	pid_t pid;

	TRF_TRY(start_held(watcher->perf->recording, &pid, &watcher->report->outcome.wait_status,
			   error));
	setpgid(0, 0);

	enum trf_status status = perf_attach(watcher->perf, pid, error);
	if (status == TRF_OK)
		status = breakpoints_adopt(&watcher->breakpoints, pid, error);
	if (status != TRF_OK) {
		kill_child(pid);
		return status;
	}
	watcher->command = pid;
	breakpoints_resume(&watcher->breakpoints, pid);
	return TRF_OK;
}

static enum trf_status run_watcher(struct watcher *watcher, struct trf_error *error)
{
	const struct recording *recording = watcher->perf->recording;
	sigset_t signals = hold_signals();

	sigaddset(&signals, RECORDER_DIED);
	sigaddset(&signals, SIGTTOU);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	prctl(PR_SET_PDEATHSIG, RECORDER_DIED);
	TRF_TRY(entry_finder_init(&watcher->breakpoints.finder, &recording->watches, error));
	TRF_TRY(recording->pid ? begin_attached(watcher, error) : begin_command(watcher, error));
	watcher->report->outcome.may_emulate = false;
	watch(watcher, &signals);
	if (recording->pid && watcher->command)
		kill(watcher->command, SIGTERM);
	say_what_was_missed(watcher);
	return TRF_OK;
}

enum trf_status record_until_trigger(struct perf *perf, struct hardware_outcome *outcome,
				     struct trf_error *error)
{
	struct report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (report == MAP_FAILED)
		return trf_no_memory(error);
	report->outcome = *outcome;
	report->status = trf_fail(&report->error, TRF_ERROR_IO,
				  "the process that waits for the trigger has failed");
	perf->control = -1;

	pid_t pid = fork();
	if (!pid) {
		struct watcher watcher = {.perf = perf, .report = report};

		report->status = run_watcher(&watcher, &report->error);
		perf_stop(perf);
		breakpoints_free(&watcher.breakpoints);
		_exit(EXIT_SUCCESS);
	}
	if (pid > 0)
		wait_passing_signals(pid, perf->recording->pid);

	enum trf_status status = report->status;
	*outcome = report->outcome;
	*error = report->error;
	munmap(report, sizeof(*report));
	return status;
}

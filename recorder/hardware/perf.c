#include "hardware/perf.h"

#include "base/error.h"
#include "hardware/children.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 20, WORD_BYTES = 48, SAID_BYTES = 4096, PATIENCE_MS = 20000, GLANCE_MS = 5 };

struct invocation {
	char *words[MAX_WORDS], texts[MAX_WORDS][WORD_BYTES];
	size_t count;
	char **command; /* May be NULL or empty. */
	bool ends_with_us;
	int log;     /* Takes all that it prints; 0 leaves it our streams. */
	int control; /* A descriptor that it inherits, or 0. */
};

__attribute__((format(printf, 2, 3))) static void add(struct invocation *call, const char *format,
						      ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(call->texts[call->count], WORD_BYTES, format, arguments);
	va_end(arguments);
	call->words[call->count] = call->texts[call->count];
	call->count++;
}

static void begin_invocation(struct invocation *call, struct perf *perf)
{
	*call = (struct invocation){
		.words = {perf->program, "record", "-e", perf->event, "-o", perf->draft.path},
		.count = 6};
	add(call, "--mmap-pages=%" PRIu64 ",%" PRIu64, perf->buffers.record_pages,
	    perf->buffers.trace_pages);

	/* The running kernel's code differs from its file's. Waiting for BPF's takes a second. */
	add(call, perf->options->traces_kernel ? "--kcore" : "--no-bpf-event");
}

static _Noreturn void become_perf(const struct invocation *call)
{
	size_t length = 0;

	while (call->command && call->command[length])
		length++;

	char **words = calloc(call->count + length + 2, sizeof(*words));
	if (!words)
		_exit(EXIT_FAILURE);
	memcpy(words, call->words, call->count * sizeof(*words));
	if (length) {
		words[call->count] = "--";
		memcpy(words + call->count + 1, call->command, length * sizeof(*words));
	}
	if (call->log) {
		dup2(call->log, STDOUT_FILENO);
		dup2(call->log, STDERR_FILENO);
	}
	if (call->control)
		fcntl(call->control, F_SETFD, 0);
	if (call->ends_with_us)
		prctl(PR_SET_PDEATHSIG, SIGTERM);
	execv(*words, words);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", *words);
	_exit(EXIT_FAILURE);
}

static enum trf_status start(const struct invocation *call, pid_t *pid, struct trf_error *error)
{
	*pid = call->log < 0 ? -1 : fork_with_signals();
	if (!*pid)
		become_perf(call);
	return *pid < 0 ? trf_fail(error, TRF_ERROR_IO, "cannot start perf: %m") : TRF_OK;
}

static void take_log(int log, char said[SAID_BYTES])
{
	ssize_t size = pread(log, said, SAID_BYTES - 1, 0);

	said[size > 0 ? size : 0] = 0;
	close(log);
}

static enum trf_status explain(const char *said, struct trf_error *error)
{
	if (strstr(said, "kcore"))
		return trf_fail(error, TRF_ERROR_IO,
				"perf cannot copy the kernel's code from /proc/kcore, which only "
				"root may read; record as root");
	if (paranoid_level() > 2 && strstr(said, "perf_event_paranoid"))
		return trf_fail(
			error, TRF_ERROR_IO,
			"perf may not trace here, as kernel.perf_event_paranoid is %ld (`sudo "
			"sysctl kernel.perf_event_paranoid=2` allows it)",
			paranoid_level());

	/* The cause is on the first line, or under a heading. */
	const char *heading = strstr(said, "Error:\n");
	const char *line = heading ? heading + strlen("Error:\n") : said + strspn(said, "\n");
	return trf_fail(error, TRF_ERROR_IO, "perf cannot use Intel PT here (%.*s)",
			*line ? (int)strcspn(line, "\n") : INT_MAX,
			*line ? line : "it gives no cause");
}

/* Fails only if perf does not start or does not end. */
static enum trf_status run_trial(struct perf *perf, int *wait_status, char said[SAID_BYTES],
				 struct trf_error *error)
{
	struct invocation call;
	pid_t pid;

	begin_invocation(&call, perf);
	add(&call, "--no-buildid");
	add(&call, "--no-buildid-cache");
	if (perf->recording->last)
		add(&call, "--snapshot=e");
	call.command = (char *[]){"/bin/sh", "-c", ":", NULL};
	call.log = memfd_create("perf", MFD_CLOEXEC);

	enum trf_status status = start(&call, &pid, error);
	for (int waited = 0; status == TRF_OK && !waitpid(pid, wait_status, WNOHANG);
	     waited += GLANCE_MS) {
		poll(NULL, 0, GLANCE_MS);
		if (waited >= PATIENCE_MS) {
			kill_child(pid);
			status = trf_fail(error, TRF_ERROR_IO, "perf hangs when it tries Intel PT");
		}
	}
	take_log(call.log, said);
	return status;
}

enum trf_status perf_try(struct perf *perf, struct trf_error *error)
{
	char said[SAID_BYTES];

	if (!find_program("perf", perf->program))
		return trf_fail(error, TRF_ERROR_IO,
				"Intel PT needs perf, which is not installed (on Debian, `apt "
				"install linux-perf`)");
	TRF_TRY(describe_event(perf->recording, perf->options, perf->event, error));
	perf->buffers = first_buffers(perf->recording, perf->options);
	for (;;) {
		int wait_status = -1;

		TRF_TRY(run_trial(perf, &wait_status, said, error));

		bool has_trace = draft_read(&perf->draft).trace_bytes;
		draft_clear(&perf->draft);
		if (!wait_status)
			return has_trace ? TRF_OK
					 : trf_fail(error, TRF_ERROR_UNSUPPORTED,
						    "this machine's Intel PT gives no data");
		if (!strstr(said, "error mapping pages") && !strstr(said, "mmap with 12 "))
			return explain(said, error);
		if (!shrink_buffers(perf->recording, &perf->buffers))
			return trf_fail(error, TRF_ERROR_IO,
					"perf cannot lock memory for its buffers (it needs `ulimit "
					"-l %" PRIu64 "`)",
					lock_limit_for(perf->buffers.trace_pages));
	}
}

enum trf_status perf_run(struct perf *perf, int *wait_status, struct trf_error *error)
{
	const struct recording *recording = perf->recording;
	struct invocation call;
	pid_t pid;

	begin_invocation(&call, perf);
	if (recording->limit)
		add(&call, "--max-size=%" PRIu64 "B", recording->limit);
	if (recording->last)
		add(&call, "--snapshot=e");
	if (recording->pid)
		add(&call, "--pid=%" PRIu32, recording->pid);
	call.command = recording->command;
	call.ends_with_us = recording->pid;
	TRF_TRY(start(&call, &pid, error));
	*wait_status = wait_passing_signals(pid, false);
	return TRF_OK;
}

/* perf answers each command with "ack\n" and a zero byte. */
static bool ask(const struct perf *perf, const char *command, int patience_ms)
{
	struct pollfd answer = {.fd = perf->control, .events = POLLIN};
	char text[sizeof("ack\n")];

	return send(perf->control, command, strlen(command), MSG_NOSIGNAL) > 0 &&
	       poll(&answer, 1, patience_ms) > 0 && recv(perf->control, text, sizeof(text), 0) > 0;
}

enum trf_status perf_attach(struct perf *perf, pid_t target, struct trf_error *error)
{
	struct invocation call;
	char said[SAID_BYTES];
	int channel[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return trf_fail(error, TRF_ERROR_IO, "cannot start perf: %m");
	begin_invocation(&call, perf);
	add(&call, "--snapshot");
	add(&call, "--pid=%d", target);
	add(&call, "--control=fd:%d,%d", channel[1], channel[1]);
	call.control = channel[1];
	call.ends_with_us = true;
	call.log = memfd_create("perf", MFD_CLOEXEC);
	perf->control = channel[0];

	enum trf_status status = start(&call, &perf->pid, error);
	close(channel[1]);

	/* perf reads commands only once it is tracing. */
	bool is_ready = status == TRF_OK && ask(perf, "ping\n", PATIENCE_MS);
	if (!is_ready)
		perf_stop(perf);
	take_log(call.log, said);
	return is_ready || status != TRF_OK ? status : explain(said, error);
}

/* The first answer says that tracing has paused. perf writes before it takes another command. */
bool perf_snapshot(const struct perf *perf)
{
	return ask(perf, "snapshot\n", -1) && ask(perf, "ping\n", -1);
}

void perf_stop(struct perf *perf)
{
	if (perf->pid > 0 && !kill(perf->pid, SIGTERM))
		waitpid(perf->pid, NULL, 0);
	close(perf->control);
	perf->pid = 0;
	perf->control = -1;
}

/* Recording with the CPU's own Intel PT, by way of `perf record`. */
#include "base/error.h"
#include "recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PT_DEVICE "/sys/bus/event_source/devices/intel_pt/"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

enum { WORD_BYTES = 96, MAX_PERF_WORDS = 16, PAGE_BYTES = 4096 };

/* The number in one of the kernel's files, or -1. Tests put another machine's under a root. */
static long read_setting(const char *name, int base)
{
	const char *root = getenv("TRACEFOLD_SYSTEM_ROOT");
	char path[PATH_MAX], text[32];

	snprintf(path, sizeof(path), "%s%s", root ? root : "", name);

	FILE *file = fopen(path, "re");
	long value = file && fgets(text, sizeof(text), file) ? strtol(text, NULL, base) : -1;
	if (file)
		fclose(file);
	return value;
}

bool has_intel_pt(void)
{
	return read_setting(PT_DEVICE "type", 10) >= 0;
}

static enum trf_status describe_event(const struct recording *recording,
				      const struct hardware_options *options,
				      char event[WORD_BYTES], struct trf_error *error)
{
	bool is_configurable = read_setting(PT_DEVICE "caps/psb_cyc", 16) > 0;
	char period[32] = "";

	if (options->timing == TIMING_CYCLES && !is_configurable)
		return trf_fail(
			error, TRF_ERROR_UNSUPPORTED,
			"this CPU's Intel PT does not count cycles; leave out --timing cycles");
	if (recording->psb_period) {
		int code = __builtin_ctzll(recording->psb_period / MIN_PSB_PERIOD);

		if (!is_configurable ||
		    !(read_setting(PT_DEVICE "caps/psb_periods", 16) >> code & 1))
			return trf_fail(error, TRF_ERROR_UNSUPPORTED,
					"this CPU's Intel PT has no --psb-period of %" PRIu64,
					recording->psb_period);
		snprintf(period, sizeof(period), ",psb_period=%d", code);
	}
	/* perf turns MTC on where the CPU has it. */
	snprintf(event, WORD_BYTES, "intel_pt/tsc=1%s%s%s%s/%s",
		 options->timing == TIMING_COARSE ? ",mtc=0" : "",
		 options->timing == TIMING_CYCLES ? ",cyc=1" : "",
		 recording->no_return_compression ? ",noretcomp=1" : "", period,
		 options->traces_kernel ? "uk" : "u");
	return TRF_OK;
}

/* Only a trial tells whether root, or a capability of perf's, lifts the restriction. */
static bool can_trace(char *perf, char *event)
{
	char *trial[] = {perf, "record", "-B", "-N", "-e", event, "-o", "/dev/null", "true", NULL};
	posix_spawn_file_actions_t quiet;
	pid_t pid;
	int status = -1;

	posix_spawn_file_actions_init(&quiet);
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		posix_spawn_file_actions_addopen(&quiet, descriptor, "/dev/null", O_RDWR, 0);
	if (!posix_spawn(&pid, perf, &quiet, NULL, trial, environ))
		waitpid(pid, &status, 0);
	posix_spawn_file_actions_destroy(&quiet);
	return !status;
}

static enum trf_status check_permission(char *perf, char *event, bool traces_kernel,
					struct trf_error *error)
{
	long level = read_setting(PARANOID, 10), allowed = traces_kernel ? 1 : 2;

	if (level <= allowed || can_trace(perf, event))
		return TRF_OK;
	return trf_fail(
		error, TRF_ERROR_IO,
		"perf may not trace here, as kernel.perf_event_paranoid is %ld; run `sudo sysctl "
		"kernel.perf_event_paranoid=%ld`, record as root, or use --emulate",
		level, allowed);
}

/* perf takes a power of two of pages. */
static uint64_t snapshot_pages(uint64_t size)
{
	return UINT64_C(1) << (63 - __builtin_clzll(size / PAGE_BYTES));
}

static void become_perf(char *perf, char *event, const struct recording *recording,
			const struct hardware_options *options)
{
	char limit[WORD_BYTES], pages[WORD_BYTES], pid[WORD_BYTES];
	size_t length = 0;

	while (recording->command[length])
		length++;

	char **words = calloc(MAX_PERF_WORDS + length, sizeof(*words)), **word = words;
	if (!words)
		return;
	word = mempcpy(word,
		       (char *[]){perf, "record", "-e", event, "-o", (char *)recording->output},
		       6 * sizeof(*word));
	if (options->traces_kernel)
		*word++ = "--kcore"; /* The running kernel's code differs from its file's. */
	if (recording->limit) {
		snprintf(limit, sizeof(limit), "--max-size=%" PRIu64 "B", recording->limit);
		*word++ = limit;
	}
	if (recording->last) {
		snprintf(pages, sizeof(pages), "--mmap-pages=,%" PRIu64,
			 snapshot_pages(recording->last));
		*word++ = "--snapshot=e";
		*word++ = pages;
	}
	if (recording->pid) {
		snprintf(pid, sizeof(pid), "--pid=%" PRIu32, recording->pid);
		*word++ = pid;
	}
	if (length)
		*word++ = "--";
	memcpy(word, recording->command, length * sizeof(*word));
	execv(perf, words);
	free(words);
}

enum trf_status record_on_hardware(const struct recording *recording,
				   const struct hardware_options *options, struct trf_error *error)
{
	char perf[PATH_MAX], event[WORD_BYTES];

	if (!find_program("perf", perf))
		return trf_fail(
			error, TRF_ERROR_IO,
			"recording with Intel PT needs perf; install it (on Debian, `apt install "
			"linux-perf`), or use --emulate");
	TRF_TRY(describe_event(recording, options, event, error));
	TRF_TRY(check_permission(perf, event, options->traces_kernel, error));
	become_perf(perf, event, recording, options);
	return trf_fail(error, TRF_ERROR_IO, "cannot run %s: %m", perf);
}

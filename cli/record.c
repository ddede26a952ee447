#include "choice.h"
#include "command.h"
#include "record_hardware.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MIN_SIZE = 4096, EMULATED_PSB_PERIOD = 16384 };

static struct recording recording = {
	.output = "perf.data",
	.say = say,
};
static struct hardware_options hardware;
static struct choice timing = {"normal|coarse|cycles", TIMING_NORMAL};
static bool must_emulate;

static const char *take_size(void *size, const char *value)
{
	return parse_size(value, size) && *(uint64_t *)size >= MIN_SIZE
		       ? NULL
		       : "a size of at least 4K, such as 500000, 64K, 10M or 2G";
}

static const char *take_period(void *target, const char *value)
{
	uint64_t *period = target;

	return parse_size(value, period) && *period >= MIN_PSB_PERIOD &&
			       *period <= MAX_PSB_PERIOD && !(*period & (*period - 1))
		       ? NULL
		       : "a power of two from 2K to 64M";
}

static const char *take_pid(void *pid, const char *value)
{
	return take_u32(pid, value) || !*(uint32_t *)pid ? "a process id" : NULL;
}

static const struct option_spec options[] = {
	{"output", 'o', "FILE", "Write here (default: perf.data); an old file becomes FILE.old",
	 take_text, &recording.output, NULL},
	{"limit", 0, "SIZE", "Stop recording at this size, such as 500M", take_size,
	 &recording.limit, NULL},
	{"last", 0, "SIZE", "Keep only this much of the end of the trace", take_size,
	 &recording.last, NULL},
	{"psb-period", 0, "BYTES", "Bytes between sync points (default: 16K, or perf's)",
	 take_period, &recording.psb_period, NULL},
	{"no-return-compression", 0, NULL, "Write the target of every return", take_flag,
	 &recording.no_return_compression, NULL},
	{"timing", 0, "DETAIL", "Hardware: coarse, normal (default) or cycles", take_choice,
	 &timing, NULL},
	{"kernel", 0, NULL, "Hardware: trace the kernel too", take_flag, &hardware.traces_kernel,
	 NULL},
	{"pid", 'p', "PID", "Hardware: trace this process, while COMMAND runs or until Ctrl-C",
	 take_pid, &hardware.pid, NULL},
	{"emulate", 0, NULL, "Record in software even if the CPU has Intel PT", take_flag,
	 &must_emulate, NULL},
	{"instructions", 0, "N", "Emulate, and stop tracing a thread after about N", take_u64,
	 &recording.instructions, &must_emulate},
	{"truth", 0, "FILE", "Emulate, and list each thread's count and hash of addresses",
	 take_text, &recording.truth, &must_emulate},
	{0},
};

/* Ends as the command did, so that a shell sees the signal; but with no core dump of ours. */
static int pass_on(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(wait_status), SIG_DFL);
	raise(WTERMSIG(wait_status));
	return 128 + WTERMSIG(wait_status);
}

/* What --last keeps starts at a sync point, so a small size needs them closer together. */
static uint64_t default_psb_period(void)
{
	uint64_t period = EMULATED_PSB_PERIOD;

	while (recording.last && period > MIN_PSB_PERIOD && period > recording.last / 4)
		period /= 2;
	return period;
}

static int emulate(void)
{
	struct trf_error error;
	int wait_status = 0;

	if (!recording.psb_period)
		recording.psb_period = default_psb_period();
	if (record_emulated(&recording, &wait_status, &error) == TRF_OK)
		return pass_on(wait_status);

	int status = fail(&error);
	return wait_status ? pass_on(wait_status) : status;
}

static const char *option_for_hardware(void)
{
	if (hardware.pid)
		return "--pid";
	if (hardware.traces_kernel)
		return "--kernel";
	return hardware.timing == TIMING_CYCLES ? "--timing cycles" : NULL;
}

static const char *find_misuse(void)
{
	if (!*recording.command && !hardware.pid)
		return "name a command to record";
	if (recording.limit && recording.last)
		return "--limit keeps the start and --last the end, so choose one";
	if (recording.last && recording.last < 2 * recording.psb_period)
		return "--last must be at least twice --psb-period";
	if (!strcmp(recording.output, "-"))
		return "a recording goes to a file, as standard output is the command's";
	return NULL;
}

static int run(char **operands)
{
	hardware.timing = timing.index;
	recording.command = operands;
	if (find_misuse()) {
		say("error: %s; see `tracefold record --help`", find_misuse());
		return EXIT_USAGE;
	}
	if (!must_emulate && has_intel_pt())
		return record_on_hardware(&recording, &hardware);
	if (option_for_hardware()) {
		say("error: %s needs Intel PT hardware, %s", option_for_hardware(),
		    must_emulate ? "not emulation" : "and this machine has none");
		return must_emulate ? EXIT_USAGE : EXIT_FAILURE;
	}
	say("%srecording under emulation: the instructions are exact, the times are not the CPU's",
	    must_emulate ? "" : "no Intel PT here, so ");
	return emulate();
}

const struct command record_command = {
	.name = "record",
	.operands = "-- COMMAND [ARGUMENT...]",
	.summary = "Trace a command, with Intel PT or under emulation",
	.examples = "  tracefold record -- ./app input.txt && tracefold top\n"
		    "  tracefold record --last 10M -o crash.data -- ./app\n",
	.groups = {options},
	.max_operands = INT_MAX,
	.options_come_first = true,
	.run = run,
};

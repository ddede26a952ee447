#include "commands/record_way.h"

#include "commands/commands.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { EMULATED_PSB_PERIOD = 16384 };

#define EMULATING                                                                                  \
	"recording under emulation: the instructions are exact, the times are not the CPU's"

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

static int conclude(enum trf_status status, int wait_status, const struct trf_error *error)
{
	int own_status = status == TRF_OK ? EXIT_SUCCESS : fail(error);

	return wait_status ? pass_on(wait_status) : own_status;
}

/* What --last keeps starts at a sync point, so a small size needs them closer together. */
static uint64_t default_psb_period(const struct recording *recording)
{
	uint64_t period = EMULATED_PSB_PERIOD;

	while (recording->last && period > MIN_PSB_PERIOD && period > recording->last / 4)
		period /= 2;
	return period;
}

static int emulate(struct recording *recording)
{
	struct trf_error error;
	int wait_status = 0;

	if (!recording->psb_period)
		recording->psb_period = default_psb_period(recording);
	if (recording->cpu_level)
		say("repeatable as x86-64-v%u, for benchmarks only: its random numbers are not secret",
		    recording->cpu_level);

	enum trf_status status = record_emulated(recording, &wait_status, &error);
	return conclude(status, wait_status, &error);
}

static const char *option_for_hardware(const struct hardware_options *hardware)
{
	if (hardware->traces_kernel)
		return "--kernel";
	return hardware->timing == TIMING_CYCLES ? "--timing cycles" : NULL;
}

/* --slower-than would stop a thread twice for each call, which changes what it measures. */
static const char *option_for_software(const struct recording *recording)
{
	if (find_watched(&recording->watches, WATCH_FUNCTION))
		return "--function";
	if (find_watched(&recording->watches, WATCH_START))
		return "--start";
	if (find_watched(&recording->watches, WATCH_ARGUMENTS))
		return "--args";
	return recording->slower_than.kind ? "--slower-than" : NULL;
}

int record_some_way(struct recording *recording, const struct hardware_options *hardware,
		    bool must_emulate)
{
	const char *for_hardware = option_for_hardware(hardware);
	const char *for_software = option_for_software(recording);

	if (for_hardware && (must_emulate || for_software))
		return fail_usage("%s needs Intel PT hardware, not emulation%s%s", for_hardware,
				  for_software ? ", so it cannot go with " : "",
				  for_software ? for_software : "");
	if (must_emulate) {
		say(EMULATING);
	} else if (!has_intel_pt() && for_hardware) {
		say("error: %s needs Intel PT hardware, and this machine has none", for_hardware);
		return EXIT_FAILURE;
	} else if (!has_intel_pt()) {
		say("no Intel PT here, so " EMULATING);
	} else if (for_software) {
		say("Intel PT cannot do %s, so " EMULATING, for_software);
	} else {
		struct hardware_outcome outcome;
		struct trf_error error;
		enum trf_status status = record_on_hardware(recording, hardware, &outcome, &error);

		if (status == TRF_OK || !outcome.may_emulate)
			return conclude(status, outcome.wait_status, &error);
		if (for_hardware) {
			say("error: %s needs Intel PT hardware, but %s", for_hardware,
			    error.message);
			return EXIT_FAILURE;
		}
		say("%s, so " EMULATING, error.message);
	}
	return emulate(recording);
}

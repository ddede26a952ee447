/* Recording with the CPU's own Intel PT: a trial, the run, and what to say of its result. */
#include "base/error.h"
#include "hardware/children.h"
#include "hardware/trigger.h"

#include <sys/wait.h>

enum { KIB_IN_PAGE = PERF_PAGE_BYTES / 1024 };

/* perf ends with 255 for a command that cannot run, so its exec is tried first. */
static enum trf_status check_command(const struct recording *recording, int *wait_status,
				     struct trf_error *error)
{
	pid_t pid;

	if (!*recording->command)
		return TRF_OK;

	enum trf_status status = start_held(recording, &pid, wait_status, error);
	if (status == TRF_OK)
		kill_child(pid);
	return *wait_status ? status : TRF_OK;
}

static void say_if_smaller(const struct perf *perf)
{
	const struct recording *recording = perf->recording;
	uint64_t asked_pages = first_buffers(recording, perf->options).trace_pages;

	if ((recording->last || perf->options->buffer_size) &&
	    perf->buffers.trace_pages < asked_pages)
		recording->say("warning: %s is cut to %" PRIu64
			       "K for each CPU, as no more memory can be locked; for %" PRIu64
			       "K, raise `ulimit -l` to %" PRIu64 " or record as root",
			       recording->last ? "--last" : "--buffer",
			       perf->buffers.trace_pages * KIB_IN_PAGE, asked_pages * KIB_IN_PAGE,
			       lock_limit_for(asked_pages));
}

static void say_how_to_lose_less(const struct perf *perf, uint64_t overruns)
{
	uint64_t pages = perf->buffers.trace_pages;

	perf->recording->say(
		"warning: trace data was lost %" PRIu64 " time%s, when a CPU's buffer of %" PRIu64
		"K was full; try --buffer %" PRIu64 "K, as root or with `ulimit -l %" PRIu64
		"`, or --emulate, which loses nothing",
		overruns, overruns == 1 ? "" : "s", pages * KIB_IN_PAGE, 4 * pages * KIB_IN_PAGE,
		lock_limit_for(4 * pages));
}

static enum trf_status finish(const struct perf *perf, struct trf_error *error)
{
	const struct recording *recording = perf->recording;
	struct draft_contents contents = draft_read(&perf->draft);

	if (!contents.trace_bytes) {
		draft_discard(&perf->draft);
		return trf_fail(error, TRF_ERROR_IO, "nothing was recorded, so %s is not written",
				recording->output);
	}
	TRF_TRY(draft_publish(&perf->draft, error));
	if (contents.overruns)
		say_how_to_lose_less(perf, contents.overruns);
	recording->say("wrote %s, with Intel PT", recording->output);
	return TRF_OK;
}

static enum trf_status record(struct perf *perf, struct hardware_outcome *outcome,
			      struct trf_error *error)
{
	TRF_TRY(check_command(perf->recording, &outcome->wait_status, error));
	outcome->may_emulate = true;
	TRF_TRY(perf_try(perf, error));
	say_if_smaller(perf);
	if (find_watched(&perf->recording->watches, WATCH_TRIGGER))
		return record_until_trigger(perf, outcome, error);
	outcome->may_emulate = false;
	return perf_run(perf, &outcome->wait_status, error);
}

enum trf_status record_on_hardware(const struct recording *recording,
				   const struct hardware_options *options,
				   struct hardware_outcome *outcome, struct trf_error *error)
{
	struct perf perf = {.recording = recording, .options = options};

	*outcome = (struct hardware_outcome){0};
	TRF_TRY(draft_begin(&perf.draft, recording->output, error));
	hold_signals();

	enum trf_status status = record(&perf, outcome, error);
	if (status == TRF_OK)
		status = finish(&perf, error);
	else
		draft_discard(&perf.draft);
	release_signals();
	return status;
}

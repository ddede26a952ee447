/* One recording from start to end: running the command, serving it, and summing up. */
#include "base/error.h"
#include "collector/accompany.h"
#include "collector/attach.h"
#include "collector/launch.h"
#include "collector/repeatable.h"
#include "command.h"
#include "writer/draft.h"

#include <sys/wait.h>
#include <unistd.h>

enum { BIRTH_POLLS = 200, BIRTH_POLL_MICROSECONDS = 100 };

static void serve_command(struct collector *collector, pid_t command, int *wait_status)
{
	atomic_uint *bell = &collector->session->request_bell;

	for (time_t reaped_at = time(NULL);;) {
		unsigned rings = *bell;

		collector_serve(collector);
		if (follow_take_events(collector, command, wait_status))
			return;
		if (reaped_at != time(NULL))
			collector_reap(collector);
		reaped_at = time(NULL);
		wait_at_most(bell, rings, 1000);
	}
}

/* Ends every trace. Threads that still run go on unrecorded; returns how many. */
static unsigned end_traces(struct collector *collector)
{
	struct session *session = collector->session;
	unsigned running = 0;
	uint32_t index = 0;

	for (int polls = 0; session->unborn && polls < BIRTH_POLLS; polls++)
		usleep(BIRTH_POLL_MICROSECONDS);
	workers_stop(collector);
	/* Until the session is deserted, a running thread waits rather than overwrite its log. */
	for (struct member *member;
	     (member = collector_next(collector, &session->taken, &index));) {
		running += member_is_alive(member);
		member_end(collector, member);
	}
	session->is_closed = session->is_deserted = true;
	return running;
}

static void note_partial(struct collector *collector, unsigned still_running)
{
	static const char *const causes[PARTIAL_CAUSES] = {"limit",	 "last",     "instructions",
							   "unrecorded", "outlived", "failed"};

	collector->is_partial[PARTIAL_LAST] = collector->tail.has_overflowed;
	collector->is_partial[PARTIAL_OUTLIVED] = still_running;
	if (collector->session->has_lost_child)
		warn_unrecorded(collector, "a process", UNRECORDED_MEMORY);
	if (collector->session->failed_at)
		collector->is_partial[PARTIAL_FAILED] = true;
	for (int cause = 0; cause < PARTIAL_CAUSES; cause++)
		if (collector->is_partial[cause])
			perf_file_add_note(&collector->file, "partial: %s", causes[cause]);
}

static enum trf_status sum_up(const struct collector *collector, unsigned still_running,
			      struct trf_error *error)
{
	const struct recording *recording = collector->recording;
	uint64_t failed_at = collector->session->failed_at;

	if (collector->is_partial[PARTIAL_LIMIT])
		recording->say("warning: the recording stopped at its --limit");
	if (still_running)
		recording->say("warning: threads that outlive the command go on unrecorded: %u",
			       still_running);
	recording->say("wrote %s (%.2f MiB, %u thread%s)", recording->output,
		       (double)collector->file.size / (1 << 20), collector->stream_count,
		       collector->stream_count == 1 ? "" : "s");
	if (*collector->keeper.jit_folder)
		recording->say("its generated code is in %s", collector->keeper.jit_folder);
	if (failed_at)
		return trf_fail(error, TRF_ERROR_UNSUPPORTED,
				"the recorder faulted at its own offset 0x%" PRIx64 " and killed a "
				"process; this is no crash of the program's",
				failed_at & INT64_MAX);
	if (collector->is_partial[PARTIAL_FAILED])
		return trf_fail(error, TRF_ERROR_INPUT,
				"the program wrote over the recorder's memory, so a thread's trace "
				"ends early");
	return TRF_OK;
}

static enum trf_status create_outputs(struct collector *collector, const char *path,
				      struct trf_error *error)
{
	const char *truth = collector->recording->truth;

	collector->truth = truth ? fopen(truth, "we") : NULL;
	if (truth && !collector->truth)
		return trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", truth);
	clock_calibrate(&collector->clock);
	collector->session->ticks_per_microsecond = (UINT64_C(1000) << 32) / collector->clock.scale;
	watched_set_trigger(collector);
	packer_prepare();
	if (!workers_start(collector))
		return trf_fail(error, TRF_ERROR_MEMORY, "cannot start a thread");

	enum trf_status status =
		perf_file_create(&collector->file, collector->recording, path, error);
	if (status != TRF_OK)
		workers_stop(collector);
	return status;
}

/* An earlier recording stays in its place until it is sure that there will be a new one. */
static enum trf_status supervise(struct collector *collector, int *wait_status,
				 struct trf_error *error)
{
	pid_t pid;

	TRF_TRY(launch_command(collector, &pid, wait_status, error));

	enum trf_status status = create_outputs(collector, collector->recording->output, error);
	if (status == TRF_OK) {
		follow_release(pid);
		serve_command(collector, pid, wait_status);
	} else {
		kill_child(pid);
	}
	return status;
}

/* Lists of generated code that were written to before @p start are another process's. */
static enum trf_status close_output(struct collector *collector, time_t start,
				    struct trf_error *error)
{
	tail_write(&collector->tail, &collector->file);
	keep_finish(&collector->keeper, start);
	keep_free_binaries(&collector->keeper);
	return perf_file_close(&collector->file, error);
}

static enum trf_status record_launched(struct collector *collector, int *wait_status,
				       struct trf_error *error)
{
	time_t start = time(NULL);

	TRF_TRY(repeatable_check(collector->recording, error));
	TRF_TRY(collector_open_session(collector, error));

	enum trf_status status = supervise(collector, wait_status, error);
	stop_forwarding_signals();
	TRF_TRY(status);

	unsigned still_running = end_traces(collector);
	watched_sum_up(collector);
	trigger_sum_up(collector);
	note_partial(collector, still_running);
	if (!has_trigger(collector) && WIFSIGNALED(*wait_status))
		perf_file_add_note(&collector->file, "partial: signal");
	repeatable_finish(collector);
	TRF_TRY(close_output(collector, start, error));
	if (collector->session->failed_at)
		*wait_status = 0;
	return sum_up(collector, still_running, error);
}

/* The process outlives its recording, which is not partial for that. */
static enum trf_status record_prepared(struct collector *collector, struct attachment *attachment,
				       struct companion *command, struct trf_error *error)
{
	const char *output = collector->recording->output;
	time_t start = target_start_time(attachment->pid);
	struct draft draft;

	TRF_TRY(collector_open_session(collector, error));
	TRF_TRY(draft_begin(&draft, output, error));

	enum trf_status status =
		create_outputs(collector, draft.output ? draft.path : output, error);
	if (status != TRF_OK) {
		draft_discard(&draft);
		return status;
	}
	/* The process can still be refused when its threads are stopped, so the file is a draft. */
	status = attach_threads(collector, attachment, error);
	if (status == TRF_OK)
		status = draft_replace_output(&draft, error);
	draft_discard(&draft);
	if (status == TRF_OK)
		status = accompany(collector, command, error);
	end_traces(collector);
	perf_file_add_note(&collector->file, "region: attached");
	if (status == TRF_OK) {
		watched_sum_up(collector);
		trigger_sum_up(collector);
	}
	note_partial(collector, 0);
	TRF_TRY(close_output(collector, start, status == TRF_OK ? error : NULL));
	return status == TRF_OK ? sum_up(collector, 0, error) : status;
}

static enum trf_status record_attached(struct collector *collector, int *wait_status,
				       struct trf_error *error)
{
	struct companion command = {0};
	struct attachment attachment;

	command.wait_status = wait_status;
	TRF_TRY(accompany_prepare(collector->recording, &command, error));

	enum trf_status status = attach_prepare(collector, &attachment, error);
	if (status == TRF_OK)
		status = record_prepared(collector, &attachment, &command, error);
	attach_free(&attachment);
	accompany_finish(&command);
	return status;
}

enum trf_status record_emulated(const struct recording *recording, int *wait_status,
				struct trf_error *error)
{
	struct collector *collector = calloc(1, sizeof(*collector));

	if (!collector)
		return trf_no_memory(error);
	collector->recording = recording;
	collector->session_file = -1;
	collector->keeper.file = &collector->file;
	collector->tail.capacity = has_trigger(collector) ? 0 : recording->last;
	pthread_mutex_init(&collector->lock, NULL);
	clock_start(&collector->clock);

	enum trf_status status =
		(recording->pid ? record_attached : record_launched)(collector, wait_status, error);
	if (collector->truth && fclose(collector->truth) && status == TRF_OK)
		status = trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", recording->truth);
	collector_close_session(collector);
	free(collector);
	return status;
}

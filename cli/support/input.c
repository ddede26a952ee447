#include "support/input.h"

#include "support/messages.h"
#include "support/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static enum trf_status check_choice(const struct request *request, struct trf_trace *trace,
				    struct trf_error *error)
{
	for (size_t i = 0; i < trf_trace_thread_count(trace); i++)
		if (is_chosen(request, trf_trace_thread(trace, i)))
			return TRF_OK;
	if (!request->filter.has_tid && !request->filter.has_pid)
		return TRF_OK;
	return refuse(error, TRF_ERROR_NO_ITEM,
		      "the trace has no thread with %s %" PRId64
		      "%s; `tracefold info` lists its threads",
		      request->filter.has_tid ? "tid" : "pid",
		      request->filter.has_tid ? request->filter.tid : request->filter.pid,
		      request->filter.has_tid && request->filter.has_pid ? " in that process" : "");
}

/* Returns how many the trace has. */
static size_t say_warnings_from(struct trf_trace *trace, size_t index)
{
	for (const char *warning; (warning = trf_trace_warning(trace, index)); index++)
		say("warning: %s", warning);
	return index;
}

void say_warnings(struct trf_trace *trace)
{
	say_warnings_from(trace, 0);
}

void say_new_warnings(struct request *request, struct trf_trace *trace)
{
	request->warnings_said = say_warnings_from(trace, request->warnings_said);
}

void note_emulation(struct request *request, const struct trf_trace *trace)
{
	if (trf_trace_is_emulated(trace) &&
	    (request->shows_time || (request->metric && !strcmp(request->metric, "time"))) &&
	    !atomic_exchange(&request->has_noted_emulation, true))
		say("note: this is time under emulation, not a CPU's; instruction counts are exact");
}

enum trf_status refuse_empty(const struct request *request, struct trf_error *error)
{
	return refuse(
		error, TRF_ERROR_NO_ITEM,
		"nothing was decoded%s, so there is no profile; `tracefold info` shows what the trace holds",
		is_filtered(request) ? " that fits the options" : "");
}

enum trf_status make_profile(const struct request *request, struct trf_trace *trace,
			     struct trf_profile **profile, struct trf_error *error)
{
	struct trf_profile_options options = chosen_profile_options(request);
	enum trf_status status = trf_profile_from_trace(trace, &options, profile, error);

	if (status != TRF_OK || trf_profile_path_count(*profile) > 1)
		return status;
	trf_profile_free(*profile);
	*profile = NULL;
	return refuse_empty(request, error);
}

static enum trf_status write_view(struct request *request, struct trf_trace *trace,
				  view_function *view, struct trf_error *error)
{
	FILE *stream;
	enum trf_status status =
		trf_trace_thread_count(trace) || trf_trace_has_stream(trace, TRF_STREAM_PATHS)
			? check_choice(request, trace, error)
			: TRF_OK;

	if (status == TRF_OK)
		status = open_output(request, trace, &stream, error);
	return status == TRF_OK ? close_output(request, trace, stream,
					       view(request, trace, stream, error), error)
				: status;
}

static int open_and_show(struct request *request, __typeof__(trf_trace_open) *open_trace,
			 const char *path, view_function *view)
{
	struct trf_trace *trace;
	struct trf_error error;

	watch_start(&request->watch, is_standard_output(request));
	if (open_trace(path ? path : "perf.data", &request->open, &trace, &error) != TRF_OK)
		return fail(&error);

	enum trf_status status = write_view(request, trace, view, &error);
	if (status == TRF_OK)
		note_emulation(request, trace);
	say_new_warnings(request, trace);
	trf_trace_close(trace);
	return status == TRF_OK ? EXIT_SUCCESS : fail(&error);
}

int show(struct request *request, const char *path, view_function *view)
{
	return open_and_show(request, trf_trace_open, path, view);
}

int show_raw(struct request *request, const char *path, view_function *view)
{
	return open_and_show(request, trf_records_open, path, view);
}

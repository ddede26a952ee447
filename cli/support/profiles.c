#include "support/profiles.h"

#include "support/input.h"
#include "support/messages.h"
#include "support/output.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static enum trf_status open_operand(const struct request *request, const char *operand,
				    unsigned jobs, struct trf_trace **trace,
				    struct trf_error *error)
{
	struct trf_open_options options = request->open;
	const char *sign = strrchr(operand, '=');
	char path[PATH_MAX];

	options.jobs = jobs;
	/* A file's own name may hold an =. */
	if (!sign || access(operand, F_OK) == 0)
		return trf_trace_open(operand, &options, trace, error);
	snprintf(path, sizeof(path), "%.*s", (int)(sign - operand), operand);
	options.code = &(struct trf_code){.path = sign + 1};
	options.code_count = 1;
	return trf_trace_open(path, &options, trace, error);
}

enum trf_status load_profile(struct request *request, const char *operand, unsigned jobs,
			     bool all_metrics, struct trf_profile **profile,
			     struct trf_profile **inlined, struct trf_error *error)
{
	struct trf_profile_options options = chosen_profile_options(request);
	struct trf_trace *trace;
	enum trf_status status = open_operand(request, operand, jobs, &trace, error);

	if (status == TRF_OK)
		status = (all_metrics ? trf_profile_all_from_trace
				      : trf_profile_from_trace)(trace, &options, profile, error);
	options.inlines = true;
	if (status == TRF_OK && inlined)
		status = trf_profile_from_trace(trace, &options, inlined, error);
	if (status == TRF_OK)
		status = protect_inputs(request, trace, error);
	flockfile(stderr);
	if (status == TRF_OK)
		note_emulation(request, trace);
	say_warnings(trace);
	funlockfile(stderr);
	trf_trace_close(trace);
	return status;
}

void warn_of_bare_ids(const struct trf_profile *profile)
{
	struct trf_path_end end;

	for (uint32_t path = 1; trf_profile_path_end(profile, path, &end) == TRF_OK; path++) {
		if (*end.function == '#') {
			say("warning: functions such as %s are matched by XRay id, which changes between builds; name them with --binary or LOG=BINARY",
			    end.function);
			return;
		}
	}
}

/* `tracefold info`: what a trace holds. */
#include "commands/commands.h"
#include "support/input.h"

struct info_request {
	struct request request;
	struct trf_info_options settings;
};
#define OWN(field) offsetof(struct info_request, field)

static const struct info_request defaults = {.settings.size = sizeof(defaults.settings)};

static const struct option_spec options[] = {
	{"json", 'j', NULL, "Write JSON", take_flag, OWN(settings.json), 0},
	{0},
};

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct info_request *own = (struct info_request *)request;

	own->settings.filter = request->filter;
	return trf_write_info(trace, &own->settings, stream, error);
}

static int run(struct request *request)
{
	return show(request, *request->operands, view);
}

const struct command info_command = {
	.name = "info",
	.operands = "[FILE]",
	.summary = "Threads, counts, gaps by cause, missing binaries and memory used",
	.examples = "  tracefold info perf.data\n"
		    "  tracefold info --json bundle/trace.json\n",
	.groups = {options, thread_options, output_options, input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};

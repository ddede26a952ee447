/* `tracefold records`: the raw records and packets of a file. */
#include "commands/commands.h"
#include "support/input.h"

struct records_request {
	struct request request;
	struct trf_records_options settings;
};
#define OWN(field) offsetof(struct records_request, field)

static const struct records_request defaults = {.settings.size = sizeof(defaults.settings)};

static const struct option_spec options[] = {
	{"json", 'j', NULL, "Write JSON", take_flag, OWN(settings.json), 0},
	{"cpu", 0, "CPU", "Only this CPU's records and packets", take_u32, SHARED(filter.cpu),
	 SHARED(filter.has_cpu)},
	{0},
};

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct records_request *own = (struct records_request *)request;

	own->settings.filter = request->filter;
	return trf_write_records(trace, &own->settings, stream, error);
}

static int run(struct request *request)
{
	return show_raw(request, *request->operands, view);
}

const struct command records_command = {
	.name = "records",
	.operands = "[FILE]",
	.summary = "The raw records and PT packets, with their byte offsets",
	.examples = "  tracefold records perf.data | less\n"
		    "  tracefold records --cpu 3 --json bundle/trace.json\n",
	.groups = {options, thread_options, output_options, input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};

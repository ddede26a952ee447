#include "input.h"
#include "output.h"

static struct trf_info_options settings = {.size = sizeof(settings)};

static const struct option_spec options[] = {
	{"json", 'j', NULL, "Write JSON", take_flag, &settings.json, NULL},
	{0},
};

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	settings.filter = chosen_filter;
	return trf_write_info(trace, &settings, stream, error);
}

static int run(char **operands)
{
	return show(*operands, view);
}

const struct command info_command = {
	.name = "info",
	.operands = "[FILE]",
	.summary = "Threads, counts, gaps by cause, missing binaries and memory used",
	.examples = "  tracefold info perf.data\n"
		    "  tracefold info --json bundle/trace.json\n",
	.groups = {options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};

#include "input.h"
#include "output.h"

static struct trf_records_options settings = {.size = sizeof(settings)};

static const struct option_spec options[] = {
	{"json", 'j', NULL, "Write JSON", take_flag, &settings.json, NULL},
	{"cpu", 0, "CPU", "Only this CPU's records and packets", take_u32, &chosen_filter.cpu,
	 &chosen_filter.has_cpu},
	{0},
};

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	settings.filter = chosen_filter;
	return trf_write_records(trace, &settings, stream, error);
}

static int run(char **operands)
{
	return show_raw(*operands, view);
}

const struct command records_command = {
	.name = "records",
	.operands = "[FILE]",
	.summary = "The raw records and PT packets, with their byte offsets",
	.examples = "  tracefold records perf.data | less\n"
		    "  tracefold records --cpu 3 --json bundle/trace.json\n",
	.groups = {options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};

#include "input.h"
#include "output.h"

static struct trf_call_tree_options settings = {.size = sizeof(settings)};

static const struct option_spec options[] = {
	{"depth", 0, "N", "Show N levels", take_positive, &settings.depth, NULL},
	{"min-duration", 0, "TIME", "Leave out shorter calls; with no unit, in items", take_point,
	 &settings.min_duration, NULL},
	{"function", 0, "NAME", "Only this function's calls, and those inside", take_text,
	 &settings.function, NULL},
	{"inline", 0, NULL, "Show inlined functions as calls", take_flag, &settings.inlines, NULL},
	{"events", 'e', NULL, "Show all events, not only the program's own", take_flag,
	 &settings.events, NULL},
	{"json", 'j', NULL, "Write JSON on one line", take_json, &settings.style, NULL},
	{"pretty-json", 'J', NULL, "Write indented JSON", take_pretty_json, &settings.style, NULL},
	{0},
};

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	settings.filter = chosen_filter;
	shows_time = true;
	return trf_write_call_tree(trace, &settings, stream, error);
}

static int run(char **operands)
{
	return show(*operands, view);
}

const struct command calls_command = {
	.name = "calls",
	.operands = "[FILE]",
	.summary = "The calls in order, as a tree, with ids and durations",
	.examples = "  tracefold calls --min-duration 1ms\n"
		    "  tracefold calls --function parse --depth 3 --from 5000000 --to 2.5ms\n",
	.groups = {options, range_options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};

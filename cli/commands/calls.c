/* `tracefold calls`: the calls in order, as a tree. */
#include "commands/commands.h"
#include "support/input.h"

struct calls_request {
	struct request request;
	struct trf_call_tree_options settings;
};
#define OWN(field) offsetof(struct calls_request, field)

static const struct calls_request defaults = {.settings.size = sizeof(defaults.settings)};

static const struct option_spec options[] = {
	{"depth", 0, "N", "Show N levels", take_positive, OWN(settings.depth), 0},
	{"min-duration", 0, "TIME", "Leave out shorter calls; with no unit, in items", take_point,
	 OWN(settings.min_duration), 0},
	{"function", 0, "NAME", "Only this function's calls, and those inside", take_text,
	 OWN(settings.function), 0},
	{"inline", 0, NULL, "Show inlined functions as calls", take_flag, OWN(settings.inlines), 0},
	{"events", 'e', NULL, "Show all events, not only the program's own", take_flag,
	 OWN(settings.events), 0},
	{"json", 'j', NULL, "Write JSON on one line", take_json, OWN(settings.style), 0},
	{"pretty-json", 'J', NULL, "Write indented JSON", take_pretty_json, OWN(settings.style), 0},
	{0},
};

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct calls_request *own = (struct calls_request *)request;

	own->settings.filter = request->filter;
	request->shows_time = true;
	return trf_write_call_tree(trace, &own->settings, stream, error);
}

static int run(struct request *request)
{
	return show(request, *request->operands, view);
}

const struct command calls_command = {
	.name = "calls",
	.operands = "[FILE]",
	.summary = "The calls in order, as a tree, with ids and durations",
	.examples = "  tracefold calls --min-duration 1ms\n"
		    "  tracefold calls --function parse --depth 3 --from 5000000 --to 2.5ms\n",
	.groups = {options, range_options, thread_options, output_options, input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};

#include "output.h"
#include "place.h"

static struct trf_stack_options settings = {.size = sizeof(settings)};
static struct trf_point point;

static const char *take_time(void *target, const char *value)
{
	return take_point(target, value) || point.kind != TRF_POINT_TIME
		       ? "a time with its unit, such as 2.5ms"
		       : NULL;
}

static const struct option_spec options[] = {
	{"id", 'i', "ID", "At this item (default: the last instruction)", take_point, &point, NULL},
	{"time", 't', "TIME", "At this time, such as 2.5ms", take_time, &point, &shows_time},
	{"inline", 0, NULL, "Show inlined functions as frames", take_flag, &settings.inlines, NULL},
	{"json", 'j', NULL, "Write JSON", take_flag, &settings.json, NULL},
	{0},
};

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_cursor *cursor = NULL;
	enum trf_status status = trf_trace_follow_stacks(trace, false, error);
	uint64_t address;

	if (status == TRF_OK)
		status = open_cursor(trace, &cursor, error);
	if (status == TRF_OK)
		status = go_to(cursor, &point, error);
	while (status == TRF_OK && point.kind == TRF_POINT_NONE &&
	       trf_cursor_position(cursor) > 0 &&
	       trf_cursor_address(cursor, &address) == TRF_ERROR_WRONG_KIND)
		trf_cursor_next(cursor);
	if (status == TRF_OK)
		status = trf_write_stack(cursor, &settings, stream, error);
	trf_cursor_close(cursor);
	return status;
}

static int run(char **operands)
{
	return show(*operands, view);
}

const struct command stack_command = {
	.name = "stack",
	.operands = "[FILE]",
	.summary = "The backtrace at an item or a time",
	.examples = "  tracefold stack                             # where the trace ends\n"
		    "  tracefold stack --id 5000000 --inline\n"
		    "  tracefold stack --time 2.5ms --tid 4711\n",
	.groups = {options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};

#include "output.h"
#include "place.h"

static struct trf_stack_options settings = {.size = sizeof(settings)};
static struct trf_point point;
static bool all_threads;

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
	{"all-threads", 0, NULL, "Every thread, at its end or at the time", take_flag, &all_threads,
	 NULL},
	{"json", 'j', NULL, "Write JSON", take_flag, &settings.json, NULL},
	{0},
};

/* To the point, or else back to the last instruction. */
static enum trf_status place(struct trf_cursor *cursor, struct trf_error *error)
{
	uint64_t address;

	while (point.kind == TRF_POINT_NONE && trf_cursor_position(cursor) > 0 &&
	       trf_cursor_address(cursor, &address) == TRF_ERROR_WRONG_KIND)
		trf_cursor_next(cursor);
	return go_to(cursor, &point, error);
}

static enum trf_status view_one(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_cursor *cursor = NULL;
	enum trf_status status = trf_trace_follow_stacks(trace, false, error);

	if (status == TRF_OK)
		status = open_cursor(trace, &cursor, error);
	if (status == TRF_OK)
		status = place(cursor, error);
	if (status == TRF_OK)
		status = trf_write_stack(cursor, &settings, stream, error);
	trf_cursor_close(cursor);
	return status;
}

static bool begins_later(struct trf_cursor *cursor)
{
	double time_ns;

	return point.kind == TRF_POINT_TIME && !trf_cursor_position(cursor) &&
	       trf_cursor_time(cursor, &time_ns) == TRF_OK && time_ns > point.time_ns;
}

/* Nothing is written for a thread that has no items at the time. */
static enum trf_status write_thread(struct trf_thread *thread, size_t *written, FILE *stream,
				    struct trf_error *error)
{
	struct trf_cursor *cursor;
	enum trf_status status = trf_cursor_open(thread, &cursor, error);

	if (status == TRF_OK)
		status = place(cursor, error);
	if (status == TRF_OK && trf_cursor_has_item(cursor) && !begins_later(cursor)) {
		if ((*written)++)
			fputs(settings.json ? ",\n" : "\n", stream);
		else if (settings.json)
			fputs("[\n", stream);
		status = trf_write_stack(cursor, &settings, stream, error);
	}
	trf_cursor_close(cursor);
	return status == TRF_ERROR_NO_ITEM ? TRF_OK : status;
}

/* Those that died come first. */
static enum trf_status view_all(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	enum trf_status status = trf_trace_follow_stacks(trace, false, error);
	size_t count = trf_trace_thread_count(trace), written = 0;

	for (int died = 1; died >= 0; died--) {
		for (size_t i = 0; status == TRF_OK && i < count; i++) {
			struct trf_thread *thread = trf_trace_thread(trace, i);

			if (is_chosen(thread) && trf_thread_died(thread) == died)
				status = write_thread(thread, &written, stream, error);
		}
	}
	if (status == TRF_OK && !written)
		return refuse(error, TRF_ERROR_NO_ITEM, "no thread has items%s",
			      point.kind == TRF_POINT_TIME ? " at that time" : "");
	if (status == TRF_OK && settings.json)
		fputs("]\n", stream);
	return status;
}

static int run(char **operands)
{
	if (!all_threads || point.kind != TRF_POINT_ID)
		return show(*operands, all_threads ? view_all : view_one);
	say("error: ids belong to one thread; with --all-threads, use --time");
	return EXIT_USAGE;
}

const struct command stack_command = {
	.name = "stack",
	.operands = "[FILE]",
	.summary = "The backtrace at an item or a time",
	.examples = "  tracefold stack                             # where the trace ends\n"
		    "  tracefold stack --id 5000000 --inline\n"
		    "  tracefold stack --time 2.5ms --all-threads\n",
	.groups = {options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};

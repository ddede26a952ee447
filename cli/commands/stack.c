/* `tracefold stack`: the backtrace at an item or a time. */
#include "commands/commands.h"
#include "support/input.h"
#include "support/place.h"

struct stack_request {
	struct request request;
	struct trf_stack_options settings;
	struct trf_point point;
	bool all_threads;
};
#define OWN(field) offsetof(struct stack_request, field)

static const struct stack_request defaults = {.settings.size = sizeof(defaults.settings)};

static const char *take_time(void *target, const char *value)
{
	return take_point(target, value) || ((struct trf_point *)target)->kind != TRF_POINT_TIME
		       ? "a time with its unit, such as 2.5ms"
		       : NULL;
}

static const struct option_spec options[] = {
	{"id", 'i', "ID", "At this item (default: the last instruction)", take_point, OWN(point),
	 0},
	{"time", 't', "TIME", "At this time, such as 2.5ms", take_time, OWN(point),
	 SHARED(shows_time)},
	{"inline", 0, NULL, "Show inlined functions as frames", take_flag, OWN(settings.inlines),
	 0},
	{"all-threads", 0, NULL, "Every thread, at its end or at the time", take_flag,
	 OWN(all_threads), 0},
	{"json", 'j', NULL, "Write JSON", take_flag, OWN(settings.json), 0},
	{0},
};

/* Moves to the chosen id or time. With neither, moves back to the thread's last instruction. */
static enum trf_status place(const struct request *request, struct trf_cursor *cursor,
			     struct trf_error *error)
{
	const struct stack_request *own = (const struct stack_request *)request;
	uint64_t address;

	while (own->point.kind == TRF_POINT_NONE && trf_cursor_position(cursor) > 0 &&
	       trf_cursor_address(cursor, &address) == TRF_ERROR_WRONG_KIND)
		trf_cursor_next(cursor);
	return go_to(cursor, &own->point, error);
}

static enum trf_status view_one(struct request *request, struct trf_trace *trace, FILE *stream,
				struct trf_error *error)
{
	struct stack_request *own = (struct stack_request *)request;
	struct trf_cursor *cursor = NULL;
	enum trf_status status = trf_trace_follow_stacks(trace, false, error);

	if (status == TRF_OK)
		status = open_cursor(request, trace, &cursor, error);
	if (status == TRF_OK)
		status = place(request, cursor, error);
	if (status == TRF_OK)
		status = trf_write_stack(cursor, &own->settings, stream, error);
	trf_cursor_close(cursor);
	return status;
}

static bool begins_later(const struct stack_request *own, struct trf_cursor *cursor)
{
	double time_ns;

	return own->point.kind == TRF_POINT_TIME && !trf_cursor_position(cursor) &&
	       trf_cursor_time(cursor, &time_ns) == TRF_OK && time_ns > own->point.time_ns;
}

/* Nothing is written for a thread that has no items at the time. */
static enum trf_status write_thread(const struct stack_request *own, struct trf_thread *thread,
				    size_t *written, FILE *stream, struct trf_error *error)
{
	struct trf_cursor *cursor;
	enum trf_status status = trf_cursor_open(thread, &cursor, error);

	if (status == TRF_OK)
		status = place(&own->request, cursor, error);
	if (status == TRF_OK && trf_cursor_has_item(cursor) && !begins_later(own, cursor)) {
		if ((*written)++)
			fputs(own->settings.json ? ",\n" : "\n", stream);
		else if (own->settings.json)
			fputs("[\n", stream);
		status = trf_write_stack(cursor, &own->settings, stream, error);
	}
	trf_cursor_close(cursor);
	return status == TRF_ERROR_NO_ITEM ? TRF_OK : status;
}

/* Threads that died of a signal come first. */
static enum trf_status view_all(struct request *request, struct trf_trace *trace, FILE *stream,
				struct trf_error *error)
{
	struct stack_request *own = (struct stack_request *)request;
	enum trf_status status = trf_trace_follow_stacks(trace, false, error);
	size_t count = trf_trace_thread_count(trace), written = 0;

	for (int died = 1; died >= 0; died--) {
		for (size_t i = 0; status == TRF_OK && i < count; i++) {
			struct trf_thread *thread = trf_trace_thread(trace, i);

			if (is_chosen(request, thread) && trf_thread_died(thread) == died)
				status = write_thread(own, thread, &written, stream, error);
		}
	}
	if (status == TRF_OK && !written)
		return refuse(error, TRF_ERROR_NO_ITEM, "no thread has items%s",
			      own->point.kind == TRF_POINT_TIME ? " at that time" : "");
	if (status == TRF_OK && own->settings.json)
		fputs("]\n", stream);
	return status;
}

static int run(struct request *request)
{
	struct stack_request *own = (struct stack_request *)request;

	if (!own->all_threads || own->point.kind != TRF_POINT_ID)
		return show(request, *request->operands, own->all_threads ? view_all : view_one);
	return fail_usage("ids belong to one thread; with --all-threads, use --time");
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
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};

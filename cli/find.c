#include "output.h"
#include "place.h"

#include <stdlib.h>
#include <string.h>

static struct trf_query query = {.size = sizeof(query)};
static unsigned query_count;
static bool backwards;
static struct trf_point start;

static const char *ask(enum trf_query_kind kind, const char *text)
{
	query.kind = kind;
	query.text = text && kind >= TRF_QUERY_EVENT && !strcasecmp(text, "any") ? NULL : text;
	query_count++;
	return NULL;
}

static const char *take_name(void *kind, const char *value)
{
	return *value ? ask(*(enum trf_query_kind *)kind, value) : "a name";
}

static const char *take_address(void *address, const char *value)
{
	ask(TRF_QUERY_ADDRESS, NULL);
	return take_u64(address, value);
}

static const char *take_line(void *line, const char *value)
{
	static char file[4096];
	const char *colon = strrchr(value, ':');

	if (!colon || colon == value || take_u64(line, colon + 1))
		return "FILE:LINE";
	snprintf(file, sizeof(file), "%.*s", (int)(colon - value), value);
	return ask(TRF_QUERY_LINE, file);
}

static const char *take_errors(void *target, const char *value)
{
	(void)target;
	return ask(TRF_QUERY_ERROR, value);
}

static enum trf_query_kind function_kind = TRF_QUERY_FUNCTION, event_kind = TRF_QUERY_EVENT,
			   gap_kind = TRF_QUERY_ERROR;

static const struct option_spec options[] = {
	{"function", 0, "NAME", "Where this function is entered", take_name, &function_kind, NULL},
	{"address", 0, "ADDRESS", "Where the instruction at this address runs", take_address,
	 &query.number, NULL},
	{"line", 0, "FILE:LINE", "Where this source line is reached", take_line, &query.number,
	 NULL},
	{"event", 0, "TEXT", "Events with this in their text, or `any`", take_name, &event_kind,
	 NULL},
	{"error", 0, NULL, "Errors", take_errors, NULL, NULL},
	{"error-text", 0, "TEXT", "Errors with this in their text", take_name, &gap_kind, NULL},
	{"backwards", 'b', NULL, "Newest first (default: oldest first)", take_flag, &backwards,
	 NULL},
	{"id", 'i', "ID", "Start beyond this item, or a time with its unit", take_point, &start,
	 NULL},
	{0},
};

static enum trf_status place(struct trf_cursor *cursor, struct trf_error *error)
{
	enum trf_status status = go_to(cursor, &start, error);

	trf_cursor_set_forwards(cursor, !backwards);
	/* A thread that ended before the time lies wholly behind it. */
	if (status == TRF_ERROR_NO_ITEM && start.kind == TRF_POINT_TIME) {
		trf_cursor_seek(cursor, 1, TRF_SEEK_END);
		status = TRF_OK;
	}
	if (start.kind == TRF_POINT_ID || (start.kind == TRF_POINT_TIME && backwards))
		trf_cursor_next(cursor);
	else if (start.kind == TRF_POINT_NONE && !backwards)
		trf_cursor_seek(cursor, 0, TRF_SEEK_START);
	return status;
}

/* An id means something only in one thread. */
static bool searches_several_threads(const struct trf_trace *trace)
{
	size_t count = 0;

	for (size_t i = 0; i < trf_trace_thread_count(trace); i++)
		count += is_chosen(trf_trace_thread(trace, i));
	return count > 1 && start.kind != TRF_POINT_ID && chosen_filter.from.kind != TRF_POINT_ID &&
	       chosen_filter.to.kind != TRF_POINT_ID;
}

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_cursor *cursor = NULL;
	enum trf_status status = trf_search_open(trace, &query, &listing.search, error);

	if (status == TRF_OK)
		status = searches_several_threads(trace)
				 ? list_all_threads(trace, place, stream, error)
				 : list_one_thread(trace, place, &cursor, stream, error);
	trf_cursor_close(cursor);
	trf_search_close(listing.search);
	return status;
}

static int run(char **operands)
{
	if (query_count == 1)
		return show(*operands, view);
	say("error: find takes one of --function, --address, --line, --event, --error and --error-text");
	return EXIT_USAGE;
}

const struct command find_command = {
	.name = "find",
	.operands = "[FILE]",
	.summary = "The next or previous items by function, address, source line, event or error",
	.examples = "  tracefold find --function malloc -b -c 1    # when it was last called\n"
		    "  tracefold find --line parser.c:120 -i 5000000 -t\n"
		    "  tracefold find --error -a\n",
	.groups = {options, listing_options, range_options, cpu_options, thread_options,
		   output_options, input_options},
	.max_operands = 1,
	.run = run,
};

/* `tracefold find`: a listing of the items that match a query. */
#include "commands/commands.h"
#include "support/input.h"
#include "support/place.h"

#include <string.h>

struct find_request {
	struct request request;
	struct trf_query query;
	unsigned query_count, value_count;
	char source_file[4096];
	bool backwards;
	struct trf_point start;
};
#define OWN(field) offsetof(struct find_request, field)

static const struct find_request defaults = {.query.size = sizeof(defaults.query)};

static const char *ask(struct find_request *own, enum trf_query_kind kind, const char *text)
{
	own->query.kind = kind;
	own->query.text = text && kind >= TRF_QUERY_EVENT && !strcasecmp(text, "any") ? NULL : text;
	own->query_count++;
	return text && !*text ? "a name" : NULL;
}

static const char *take_function(void *own, const char *value)
{
	return ask(own, TRF_QUERY_FUNCTION, value);
}

static const char *take_event(void *own, const char *value)
{
	return ask(own, TRF_QUERY_EVENT, value);
}

static const char *take_error(void *own, const char *value)
{
	return ask(own, TRF_QUERY_ERROR, value);
}

static const char *take_address(void *target, const char *value)
{
	struct find_request *own = target;

	ask(own, TRF_QUERY_ADDRESS, NULL);
	return take_u64(&own->query.number, value);
}

static const char *take_line(void *target, const char *value)
{
	struct find_request *own = target;
	const char *colon = strrchr(value, ':');

	if (!colon || colon == value || take_u64(&own->query.number, colon + 1))
		return "FILE:LINE";
	snprintf(own->source_file, sizeof(own->source_file), "%.*s", (int)(colon - value), value);
	return ask(own, TRF_QUERY_LINE, own->source_file);
}

static const char *take_value(void *target, const char *value)
{
	struct find_request *own = target;
	uint64_t size;

	if (take_u64(&size, value + (*value == '-')) ||
	    (*value == '-' && size > (uint64_t)INT64_MAX + 1))
		return "a whole number of 64 bits, in decimal or after 0x";
	own->query.value = *value == '-' ? -size : size;
	own->query.has_value = true;
	own->value_count++;
	return NULL;
}

static const struct option_spec options[] = {
	{"function", 0, "NAME", "Where this function is entered", take_function, 0, 0},
	{"address", 0, "ADDRESS", "Where the instruction at this address runs", take_address, 0, 0},
	{"line", 0, "FILE:LINE", "Where this source line is reached", take_line, 0, 0},
	{"event", 0, "TEXT", "Events with this in their text, this system call, or `any`",
	 take_event, 0, 0},
	{"value", 0, "N", "Calls with this argument or result; also with --function or --event",
	 take_value, 0, 0},
	{"error", 0, NULL, "Errors", take_error, 0, 0},
	{"error-text", 0, "TEXT", "Errors with this in their text", take_error, 0, 0},
	{"backwards", 'b', NULL, "Newest first (default: oldest first)", take_flag, OWN(backwards),
	 0},
	{"id", 'i', "ID", "Start beyond this item, or a time with its unit", take_point, OWN(start),
	 0},
	{0},
};

static enum trf_status place(const struct request *request, struct trf_cursor *cursor,
			     struct trf_error *error)
{
	const struct find_request *own = (const struct find_request *)request;
	enum trf_status status = go_to(cursor, &own->start, error);

	trf_cursor_set_forwards(cursor, !own->backwards);
	/* A thread that ended before the time lies wholly behind it. */
	if (status == TRF_ERROR_NO_ITEM && own->start.kind == TRF_POINT_TIME) {
		trf_cursor_seek(cursor, 1, TRF_SEEK_END);
		status = TRF_OK;
	}
	if (own->start.kind == TRF_POINT_ID ||
	    (own->start.kind == TRF_POINT_TIME && own->backwards))
		trf_cursor_next(cursor);
	else if (own->start.kind == TRF_POINT_NONE && !own->backwards)
		trf_cursor_seek(cursor, 0, TRF_SEEK_START);
	return status;
}

/* An id means something only in one thread. */
static bool searches_several_threads(const struct find_request *own, const struct trf_trace *trace)
{
	size_t count = 0;

	for (size_t i = 0; i < trf_trace_thread_count(trace); i++)
		count += is_chosen(&own->request, trf_trace_thread(trace, i));
	return count > 1 && own->start.kind != TRF_POINT_ID &&
	       own->request.filter.from.kind != TRF_POINT_ID &&
	       own->request.filter.to.kind != TRF_POINT_ID;
}

static enum trf_status view(struct request *request, struct trf_trace *trace, FILE *stream,
			    struct trf_error *error)
{
	struct find_request *own = (struct find_request *)request;
	struct trf_cursor *cursor = NULL;
	enum trf_status status =
		trf_search_open(trace, &own->query, &request->listing.search, error);

	if (status == TRF_OK)
		status = searches_several_threads(own, trace)
				 ? list_all_threads(request, trace, place, stream, error)
				 : list_one_thread(request, trace, place, &cursor, stream, error);
	trf_cursor_close(cursor);
	trf_search_close(request->listing.search);
	return status;
}

static int run(struct request *request)
{
	struct find_request *own = (struct find_request *)request;

	if (own->value_count && !own->query_count)
		ask(own, TRF_QUERY_VALUE, NULL);
	if (own->value_count > 1 ||
	    (own->value_count && own->query.kind != TRF_QUERY_FUNCTION &&
	     own->query.kind != TRF_QUERY_EVENT && own->query.kind != TRF_QUERY_VALUE))
		return fail_usage("find takes one --value, alone or with --function or --event");
	if (own->query_count == 1)
		return show(request, *request->operands, view);
	return fail_usage(
		"find takes one of --function, --address, --line, --event, --value, --error and --error-text");
}

const struct command find_command = {
	.name = "find",
	.operands = "[FILE]",
	.summary =
		"The next or previous items by function, address, source line, event, value or error",
	.examples = "  tracefold find --function malloc -b -c 1    # when it was last called\n"
		    "  tracefold find --line parser.c:120 -i 5000000 -t\n"
		    "  tracefold find --function free --value 0x55d0c0de02a0\n"
		    "  tracefold find --error -a\n",
	.groups = {options, listing_options, range_options, cpu_options, thread_options,
		   output_options, input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};

/* `tracefold dump`: a listing of instructions and events. */
#include "commands/commands.h"
#include "support/input.h"
#include "support/place.h"

#include <inttypes.h>
#include <unistd.h>

struct dump_request {
	struct request request;
	bool forwards, tells_next, all_threads;
	struct trf_point start;
	uint64_t skip;
};
#define OWN(field) offsetof(struct dump_request, field)

static const struct dump_request defaults = {0};

static const struct option_spec options[] = {
	{"forwards", 'f', NULL, "Oldest first (default: newest first)", take_flag, OWN(forwards),
	 0},
	{"id", 'i', "ID", "Start at this item, or at a time with its unit", take_point, OWN(start),
	 0},
	{"skip", 's', "N", "First move N items, hidden ones included", take_u64, OWN(skip), 0},
	{"events", 'e', NULL, "Show events too", take_flag, SHARED(listing.events), 0},
	{"only-events", 'E', NULL, "Show events, and no instructions", take_flag,
	 SHARED(listing.only_events), 0},
	{"continue", 'C', NULL, "Say which id to go on from (a terminal is always told)", take_flag,
	 OWN(tells_next), 0},
	{"function", 0, "NAME", "Only the instructions of this function", take_text,
	 SHARED(listing.function), 0},
	{"all-threads", 0, NULL, "Merge the threads by time", take_flag, OWN(all_threads), 0},
	{"file", 'F', "FILE", "The same as --output", take_text, SHARED(output_path), 0},
	{0},
};

static enum trf_status place(const struct request *request, struct trf_cursor *cursor,
			     struct trf_error *error)
{
	const struct dump_request *own = (const struct dump_request *)request;
	int64_t items = trf_cursor_position(cursor) + 1;
	int64_t distance = own->skip > (uint64_t)items ? items : (int64_t)own->skip;

	trf_cursor_set_forwards(cursor, own->forwards);
	if (go_to(cursor, &own->start, error) != TRF_OK)
		return error->status;
	if (own->start.kind == TRF_POINT_NONE && own->forwards)
		trf_cursor_seek(cursor, 0, TRF_SEEK_START);
	trf_cursor_seek(cursor, own->forwards ? distance : -distance, TRF_SEEK_HERE);
	return TRF_OK;
}

static enum trf_status dump_one(struct request *request, struct trf_trace *trace, FILE *stream,
				struct trf_error *error)
{
	struct dump_request *own = (struct dump_request *)request;
	struct trf_cursor *cursor;
	enum trf_status status = list_one_thread(request, trace, place, &cursor, stream, error);

	if (status == TRF_OK && request->listing.count && trf_cursor_has_item(cursor) &&
	    (own->tells_next || (is_standard_output(request) && isatty(STDOUT_FILENO))))
		say("to go on: %s-i %" PRId64, own->forwards ? "-f " : "",
		    trf_cursor_position(cursor));
	trf_cursor_close(cursor);
	return status;
}

static enum trf_status dump_all(struct request *request, struct trf_trace *trace, FILE *stream,
				struct trf_error *error)
{
	return list_all_threads(request, trace, place, stream, error);
}

static int run(struct request *request)
{
	struct dump_request *own = (struct dump_request *)request;
	const struct trf_point *near_end =
		own->forwards ? &request->filter.from : &request->filter.to;

	if (own->skip && own->start.kind == TRF_POINT_NONE && near_end->kind != TRF_POINT_NONE)
		return fail_usage("--skip counts from --id, not from the start of a range");
	if (!own->all_threads || (own->start.kind == TRF_POINT_NONE && !own->skip))
		return show(request, *request->operands, own->all_threads ? dump_all : dump_one);
	return fail_usage(
		"ids belong to one thread; with --all-threads, use --from and --to with times");
}

const struct command dump_command = {
	.name = "dump",
	.operands = "[FILE]",
	.summary = "A thread's instructions, as LLDB's `thread trace dump instructions` lists them",
	.examples =
		"  tracefold dump perf.data                    # the last 20\n"
		"  tracefold dump -f -i 5000000 -c 100 -t      # 100 from this id on, with times\n"
		"  tracefold dump -f -a -t --all-threads --from 2ms --to 2.01ms\n"
		"  tracefold dump -f -a -r trace.pt --binary prog@0x400000\n",
	.groups = {options, listing_options, range_options, cpu_options, thread_options,
		   output_options, input_options},
	.max_operands = 1,
	.defaults = &defaults,
	.request_size = sizeof(defaults),
	.run = run,
};

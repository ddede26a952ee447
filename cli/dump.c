#include "output.h"
#include "place.h"

#include <inttypes.h>
#include <unistd.h>

static bool forwards, tells_next, all_threads;
static struct trf_point start;
static uint64_t skip;

static const struct option_spec options[] = {
	{"forwards", 'f', NULL, "Oldest first (default: newest first)", take_flag, &forwards, NULL},
	{"id", 'i', "ID", "Start at this item, or at a time with its unit", take_point, &start,
	 NULL},
	{"skip", 's', "N", "First move N items, hidden ones included", take_u64, &skip, NULL},
	{"events", 'e', NULL, "Show events too", take_flag, &listing.events, NULL},
	{"only-events", 'E', NULL, "Show events, and no instructions", take_flag,
	 &listing.only_events, NULL},
	{"continue", 'C', NULL, "Say which id to go on from (a terminal is always told)", take_flag,
	 &tells_next, NULL},
	{"function", 0, "NAME", "Only the instructions of this function", take_text,
	 &listing.function, NULL},
	{"all-threads", 0, NULL, "Merge the threads by time", take_flag, &all_threads, NULL},
	{"file", 'F', "FILE", "The same as --output", take_text, &output_path, NULL},
	{0},
};

static enum trf_status place(struct trf_cursor *cursor, struct trf_error *error)
{
	int64_t items = trf_cursor_position(cursor) + 1;
	int64_t distance = skip > (uint64_t)items ? items : (int64_t)skip;

	trf_cursor_set_forwards(cursor, forwards);
	if (go_to(cursor, &start, error) != TRF_OK)
		return error->status;
	if (start.kind == TRF_POINT_NONE && forwards)
		trf_cursor_seek(cursor, 0, TRF_SEEK_START);
	trf_cursor_seek(cursor, forwards ? distance : -distance, TRF_SEEK_HERE);
	return TRF_OK;
}

static enum trf_status dump_one(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_cursor *cursor;
	enum trf_status status = list_one_thread(trace, place, &cursor, stream, error);

	if (status == TRF_OK && listing.count && trf_cursor_has_item(cursor) &&
	    (tells_next || (is_standard_output() && isatty(STDOUT_FILENO))))
		say("to go on: %s-i %" PRId64, forwards ? "-f " : "", trf_cursor_position(cursor));
	trf_cursor_close(cursor);
	return status;
}

static enum trf_status dump_all(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	return list_all_threads(trace, place, stream, error);
}

static int run(char **operands)
{
	const struct trf_point *near_end = forwards ? &chosen_filter.from : &chosen_filter.to;

	if (skip && start.kind == TRF_POINT_NONE && near_end->kind != TRF_POINT_NONE) {
		say("error: --skip counts from --id, not from the start of a range");
		return EXIT_USAGE;
	}
	if (!all_threads || (start.kind == TRF_POINT_NONE && !skip))
		return show(*operands, all_threads ? dump_all : dump_one);
	say("error: ids belong to one thread; with --all-threads, use --from and --to with times");
	return EXIT_USAGE;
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
	.run = run,
};

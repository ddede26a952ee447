#include "input.h"
#include "output.h"

#include <inttypes.h>

static struct trf_dump_options settings = {.size = sizeof(settings), .count = 20};
static bool forwards, has_id, json, pretty_json;
static uint64_t id, skip;

static const char *take_count(void *count, const char *value)
{
	return take_u64(count, value) || !*(uint64_t *)count ? "a number from 1 up" : NULL;
}

static const char *take_all(void *count, const char *value)
{
	(void)value;
	*(uint64_t *)count = 0;
	return NULL;
}

static const struct option_spec options[] = {
	{"forwards", 'f', NULL, "Oldest first (default: newest first)", take_flag, &forwards, NULL},
	{"count", 'c', "N", "Stop after N instructions (default: 20)", take_count, &settings.count,
	 NULL},
	{"all", 'a', NULL, "Do not stop", take_all, &settings.count, NULL},
	{"id", 'i', "ID", "Start at this item", take_u64, &id, &has_id},
	{"skip", 's', "N", "First move N items, hidden ones included", take_u64, &skip, NULL},
	{"events", 'e', NULL, "Show events too", take_flag, &settings.events, NULL},
	{"only-events", 'E', NULL, "Show events, and no instructions", take_flag,
	 &settings.only_events, NULL},
	{"raw", 'r', NULL, "Addresses only", take_flag, &settings.raw, NULL},
	{"time", 't', NULL, "Show each item's time", take_flag, &settings.time, NULL},
	{"kind", 'k', NULL, "Show each instruction's control-flow kind", take_flag, &settings.kind,
	 NULL},
	{"json", 'j', NULL, "Write JSON on one line", take_flag, &json, NULL},
	{"pretty-json", 'J', NULL, "Write indented JSON", take_flag, &pretty_json, NULL},
	{"file", 'F', "FILE", "The same as --output", take_text, &output_path, NULL},
	{0},
};

/* Of the chosen threads: the first with instructions, or else with items, or else the first. */
static enum trf_status pick_thread(struct trf_trace *trace, struct trf_thread **picked,
				   struct trf_error *error)
{
	int best = -1;

	for (size_t i = 0; i < trf_trace_thread_count(trace); i++) {
		struct trf_thread *thread = trf_trace_thread(trace, i);
		struct trf_thread_stats stats = {.size = sizeof(stats)};

		if (trf_thread_stats(thread, &stats, error) != TRF_OK)
			return error->status;

		int merit = (stats.instructions > 0) + (stats.items > 0);
		if (is_chosen(thread) && merit > best) {
			best = merit;
			*picked = thread;
		}
	}
	return best < 0 ? refuse(error, TRF_ERROR_NO_ITEM, "the trace has no threads") : TRF_OK;
}

static enum trf_status place(struct trf_cursor *cursor, struct trf_error *error)
{
	int64_t last = trf_cursor_position(cursor);
	int64_t distance = skip > (uint64_t)last + 1 ? last + 1 : (int64_t)skip;

	trf_cursor_set_forwards(cursor, forwards);
	if (has_id && trf_cursor_go_to_id(cursor, id) != TRF_OK)
		return refuse(error, TRF_ERROR_NO_ITEM,
			      "invalid instruction id %" PRIu64 ": the thread has %" PRId64
			      " items",
			      id, last + 1);
	if (!has_id && forwards)
		trf_cursor_seek(cursor, 0, TRF_SEEK_START);
	trf_cursor_seek(cursor, forwards ? distance : -distance, TRF_SEEK_HERE);
	return TRF_OK;
}

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_thread *thread = NULL;
	struct trf_cursor *cursor;

	settings.style = pretty_json ? TRF_DUMP_PRETTY_JSON : json ? TRF_DUMP_JSON : TRF_DUMP_TEXT;
	if (pick_thread(trace, &thread, error) != TRF_OK ||
	    trf_cursor_open(thread, &cursor, error) != TRF_OK)
		return error->status;

	enum trf_status status = place(cursor, error);
	if (status == TRF_OK)
		status = trf_write_dump(cursor, &settings, stream, error);
	trf_cursor_close(cursor);
	return status;
}

static int run(char **operands)
{
	return show(*operands, view);
}

const struct command dump_command = {
	.name = "dump",
	.operands = "[FILE]",
	.summary = "A thread's instructions, as LLDB's `thread trace dump instructions` lists them",
	.examples =
		"  tracefold dump perf.data                    # the last 20\n"
		"  tracefold dump -f -i 5000000 -c 100 -t      # 100 from this id on, with times\n"
		"  tracefold dump -f -a -r trace.pt --binary prog@0x400000\n",
	.groups = {options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};

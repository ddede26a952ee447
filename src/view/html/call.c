/*
 * What a live page asks about one call: its stack, its neighbours, its lines, and why it was slow.
 */
#include "query/overview/find.h"
#include "query/profile/addresses.h"
#include "view/html/parameters.h"
#include "view/html/timeline.h"

#include <tracefold/explain.h>

enum { MOST_CALLERS = 200 };

static void put_call(struct trf_call_writer *writer, const char *key,
		     const struct trf_long_call *call)
{
	struct trf_json_out *json = &writer->report->json;
	struct trf_values values;

	trf_json_begin(json, key, '{');
	trf_json_put_number(json, "track", trf_call_writer_track(writer, call->track));
	trf_json_put_number(json, "depth", call->depth);
	trf_json_put_number(json, "name", trf_call_writer_name(writer, call->function));
	trf_json_put_number(json, "unseen", call->unseen);
	trf_json_put_number(json, "start", call->start);
	trf_json_put_number(json, "length", call->ticks);
	trf_json_put_signed(json, "tid", writer->report->trace->threads.items[call->thread]->tid);
	trf_json_put_number(json, "id", call->id);
	trf_json_put_number(json, "ids", trf_call_ids(call));
	if (trf_call_values(writer->overview, call, &values))
		trf_report_put_values(writer->report, "values", &values);
	trf_json_end(json, '}');
}

static enum trf_status put_definition(struct trf_call_writer *writer, uint32_t function,
				      struct trf_error *error)
{
	struct trf_calls_options options = writer->overview->plan.options;
	struct trf_json_out *json = &writer->report->json;
	struct trf_function_info info;
	struct trf_calls *calls;

	options.sources = true;
	TRF_TRY(trf_calls_open(*writer->report->trace->threads.items, &options, &calls, error));
	if (trf_calls_function(calls, function, &info) == TRF_OK && info.source) {
		trf_json_begin(json, "source", '{');
		trf_json_put_string(json, "path", info.source);
		trf_json_put_number(json, "line", info.line);
		trf_json_end(json, '}');
	}
	trf_calls_close(calls);
	return TRF_OK;
}

static enum trf_status find_asked(const struct trf_finder *finder, const struct trf_report *report,
				  struct trf_long_call *call)
{
	struct trf_call_clues clues = {.ticks = UINT64_MAX,
				       .depth = UINT64_MAX,
				       .function = trf_report_text(report, "function")};

	TRF_TRY(trf_report_thread(report, &clues.thread, finder->error));
	TRF_TRY(trf_report_needed(report, "id", &clues.id, finder->error));
	TRF_TRY(trf_report_number(report, "at", &clues.ticks, finder->error));
	TRF_TRY(trf_report_number(report, "depth", &clues.depth, finder->error));
	return trf_find_call(finder, &clues, call);
}

static enum trf_status go(const struct trf_finder *finder, const char *way,
			  struct trf_long_call *call, trf_long_calls *callers)
{
	static const char *const ways[] = {
		[TRF_WAY_CALLEE] = "callee",
		[TRF_WAY_NEXT] = "next",
		[TRF_WAY_PREVIOUS] = "previous",
		[TRF_WAY_NEXT_CALL] = "nextCall",
		[TRF_WAY_PREVIOUS_CALL] = "previousCall",
	};

	for (size_t i = 0; i < TRF_COUNT(ways); i++)
		if (!strcmp(way, ways[i]))
			return trf_find_beside(finder, call, i, call);
	if (strcmp(way, "caller") != 0)
		return trf_fail(finder->error, TRF_ERROR_ARGUMENT, "there is no way '%s'", way);
	TRF_TRY(trf_find_callers(finder, call, 1, callers));
	if (!callers->count)
		return trf_fail(finder->error, TRF_ERROR_NO_ITEM, "the call is the outermost");
	*call = callers->items[--callers->count];
	return TRF_OK;
}

static enum trf_status put_asked(struct trf_call_writer *writer, trf_long_calls *callers,
				 struct trf_error *error)
{
	struct trf_report *report = writer->report;
	const struct trf_finder finder = {writer->overview, report->monitor, error};
	const char *way = trf_report_text(report, "way");
	struct trf_long_call call;

	TRF_TRY(find_asked(&finder, report, &call));
	if (way)
		TRF_TRY(go(&finder, way, &call, callers));
	TRF_TRY(trf_find_callers(&finder, &call, MOST_CALLERS, callers));
	put_call(writer, "call", &call);
	trf_json_begin(&report->json, "stack", '[');
	for (size_t i = callers->count; i--;)
		put_call(writer, NULL, &callers->items[i]);
	trf_json_end(&report->json, ']');
	return put_definition(writer, call.function, error);
}

enum trf_status trf_report_call(struct trf_report *report, struct trf_error *error)
{
	struct trf_call_writer writer;
	trf_long_calls callers = {0};
	enum trf_status status = trf_call_writer_open(&writer, report, error);

	if (status == TRF_OK)
		status = put_asked(&writer, &callers, error);
	free(callers.items);
	trf_call_writer_close(&writer);
	return status;
}

/* Leaves those in the code of @p function. False if memory ran out. */
static bool keep_own(const struct trf_report *report, uint32_t function,
		     trf_address_costs *addresses, uint64_t *total)
{
	size_t kept = 0, size;

	TRF_EACH(address, addresses) {
		const struct trf_binary *binary = &address->module->binary;
		const uint8_t *code = trf_binary_bytes(binary, address->vaddr, &size);
		uint64_t limit = UINT64_MAX;
		struct trf_owner owner;

		if (!code)
			continue;
		if (!trf_function_at(&report->trace->functions, address->module,
				     code - binary->file.data, report->part->inlines, &owner,
				     &limit))
			return false;
		if (owner.scope != function)
			continue;
		*total += address->cost;
		addresses->items[kept++] = *address;
	}
	addresses->count = kept;
	return true;
}

static enum trf_status put_lines(const struct trf_call_writer *writer, trf_address_costs *addresses,
				 struct trf_error *error)
{
	struct trf_report *report = writer->report;
	const struct trf_finder finder = {writer->overview, report->monitor, error};
	struct trf_profile_options options = {
		.size = sizeof(options), .metric = "instructions", .monitor = report->monitor};
	struct trf_long_call call;
	uint64_t total = 0;

	TRF_TRY(find_asked(&finder, report, &call));
	if (!trf_call_ids(&call))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE, "the call %s",
				call.thread == call.end_thread ? "ran no instruction"
							       : "ends on another thread");
	options.filter = (struct trf_filter){.has_tid = true,
					     .tid = report->trace->threads.items[call.thread]->tid,
					     .from = {.kind = TRF_POINT_ID, .id = call.id},
					     .to = {.kind = TRF_POINT_ID, .id = call.end_id - 1}};
	TRF_TRY(trf_trace_address_costs(report->trace, &options, addresses, error));
	if (!keep_own(report, call.function, addresses, &total))
		return trf_no_memory(error);
	return trf_report_put_source(report, addresses, options.metric, total, error);
}

/* The lines of the call's function that ran during it, so those of a recursion inside it too. */
enum trf_status trf_report_lines(struct trf_report *report, struct trf_error *error)
{
	struct trf_call_writer writer;
	trf_address_costs addresses = {0};
	enum trf_status status = trf_call_writer_open(&writer, report, error);

	if (status == TRF_OK)
		status = put_lines(&writer, &addresses, error);
	free(addresses.items);
	trf_call_writer_close(&writer);
	return status;
}

static enum trf_status put_explanation(struct trf_report *report,
				       const struct trf_explanation *explanation,
				       struct trf_error *error)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	enum trf_status status = stream ? trf_write_explanation(explanation, NULL, stream, error)
					: trf_no_memory(error);

	if (stream && fclose(stream) != 0)
		status = trf_no_memory(error);
	if (status == TRF_OK)
		trf_json_put_string(&report->json, "text", text);
	free(text);
	return status;
}

enum trf_status trf_report_explain(struct trf_report *report, struct trf_error *error)
{
	struct trf_explain_options options = {.size = sizeof(options),
					      .function = trf_report_text(report, "function"),
					      .has_id = true,
					      .filter = report->part->filter,
					      .monitor = report->monitor};
	struct trf_explanation *explanation;
	struct trf_thread *thread;

	TRF_TRY(trf_report_axis(report, &options.untimed, error));
	TRF_TRY(trf_report_thread(report, &thread, error));
	TRF_TRY(trf_report_needed(report, "id", &options.id, error));
	options.filter.has_tid = true;
	options.filter.tid = thread->tid;
	TRF_TRY(trf_explain_call(report->trace, &options, &explanation, error));

	enum trf_status status = put_explanation(report, explanation, error);
	trf_explanation_free(explanation);
	return status;
}

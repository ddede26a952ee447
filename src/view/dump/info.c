/* The summary of a trace. Its JSON has the keys of LLDB's `thread trace dump info`. */
#include "base/options.h"
#include "base/output/json.h"
#include "index/index.h"
#include "query/prepare.h"
#include "recording/report.h"

#include <tracefold/write.h>

struct totals {
	uint64_t items, instructions, samples, raw_bytes, index_bytes, code_bytes;
	uint64_t segments, executions;
	uint64_t gaps[TRF_GAP_COUNT];
};

static uint64_t sum(const uint64_t *counts, size_t count)
{
	uint64_t total = 0;

	while (count--)
		total += counts[count];
	return total;
}

static struct totals total_up(const struct trf_trace *trace)
{
	const struct trf_source *items = trf_source_with(trace, TRF_STREAM_ITEMS);
	struct totals totals = {.raw_bytes = trace->raw_bytes,
				.code_bytes = items ? items->kind->code_bytes(items->state) : 0};

	TRF_EACH(thread, &trace->threads) {
		const struct trf_index *index = &(*thread)->index;

		totals.items += index->items;
		totals.instructions += index->instructions;
		totals.samples += (*thread)->samples;
		totals.index_bytes += trf_index_bytes(index);
		totals.segments += index->events[TRF_EVENT_SYNC_POINT];
		totals.executions += (*thread)->executions;
		for (int gap = 0; gap < TRF_GAP_COUNT; gap++)
			totals.gaps[gap] += index->gaps[gap];
	}
	return totals;
}

static void write_memory(struct trf_out *out, const char *label, uint64_t bytes, uint64_t items)
{
	trf_out_format(out, "  %s: %.2f KiB", label, (double)bytes / 1024);
	if (items)
		trf_out_format(out, " (%.4f bytes per item)", (double)bytes / (double)items);
	trf_out_char(out, '\n');
}

static void write_gaps(struct trf_out *out, const uint64_t *gaps)
{
	trf_out_format(out, "  Errors: %" PRIu64 "\n", sum(gaps, TRF_GAP_COUNT));
	for (int gap = 0; gap < TRF_GAP_COUNT; gap++)
		if (gaps[gap])
			trf_out_format(out, "    %s: %" PRIu64 "\n", trf_gap_text(gap), gaps[gap]);
}

static void write_thread(struct trf_out *out, const struct trf_thread *thread)
{
	const struct trf_index *index = &thread->index;

	trf_out_format(out, "\nthread: tid = %" PRId64 ", pid = %" PRId64 "%s", thread->tid,
		       thread->pid, *thread->name ? ", name = " : "");
	trf_out_name(out, thread->name, "");
	trf_out_char(out, '\n');
	if (thread->samples)
		trf_out_format(out, "  Samples: %" PRIu64 "\n", thread->samples);
	if (thread->calls)
		trf_out_format(out, "  Calls: %" PRIu64 "\n", thread->calls);
	if (!trf_trace_has_stream(thread->trace, TRF_STREAM_ITEMS))
		return;
	if (trf_trace_is_per_cpu(thread->trace))
		trf_out_format(out, "  Executions on a CPU: %" PRIu64 "\n", thread->executions);
	else
		trf_out_format(out, "  Raw trace size: %.2f KiB\n",
			       (double)thread->raw_bytes / 1024);
	trf_out_format(out,
		       "  Items: %" PRIu64 "\n  Instructions: %" PRIu64 "\n  Events: %" PRIu64 "\n",
		       index->items, index->instructions, sum(index->events, TRF_EVENT_COUNT));
	for (int event = 0; event < TRF_EVENT_COUNT; event++)
		if (index->events[event])
			trf_out_format(out, "    %s: %" PRIu64 "\n", trf_event_text(event),
				       index->events[event]);
	write_gaps(out, index->gaps);
	write_memory(out, "Memory for its index", trf_index_bytes(index), index->items);
}

static void write_missing(struct trf_out *out, const struct trf_module *module)
{
	trf_out_string(out, "\nmissing binary: ");
	trf_out_name(out, module->path, "");
	if (module->build_id.size)
		trf_out_format(out, "\n  Build id: %s", trf_build_id_text(&module->build_id).hex);
	trf_out_string(out, "\n  Cause: ");
	trf_out_name(out, module->problem ? module->problem : "out of memory", "");
	trf_out_format(out, "\n  Gaps: %" PRIu64 "\n  Supply it with: %s\n", module->missing_gaps,
		       trf_report_remedy(module).text);
}

static void write_text(struct trf_out *out, struct trf_trace *trace,
		       const struct trf_filter *filter)
{
	struct totals totals = total_up(trace);
	const char *loss;

	trf_out_format(out, "format: %s\n  Threads: %zu\n", trace->format, trace->threads.count);
	if (trace->is_emulated)
		trf_out_string(out, "  Recorded under emulation: times are not a CPU's\n");
	TRF_EACH(condition, &trace->conditions) {
		trf_out_string(out, "  Recorded with ");
		trf_out_name(out, *condition, "");
		trf_out_char(out, '\n');
	}
	for (size_t i = 0; (loss = trf_monitor_loss(&trace->monitor, i)); i++) {
		trf_out_string(out, "  Partial: ");
		trf_out_name(out, loss, "");
		trf_out_char(out, '\n');
	}
	if (totals.samples)
		trf_out_format(out, "  Samples: %" PRIu64 "\n", totals.samples);
	TRF_EACH(fact, &trace->facts)
		trf_out_format(out, "  %s: %" PRIu64 "\n", fact->label, fact->value);
	if (trf_trace_has_stream(trace, TRF_STREAM_ITEMS)) {
		trf_out_format(out,
			       "  Raw trace size: %.2f KiB\n  Items: %" PRIu64
			       "\n  Instructions: %" PRIu64 "\n",
			       (double)totals.raw_bytes / 1024, totals.items, totals.instructions);
		write_gaps(out, totals.gaps);
		write_memory(out, "Memory for the index", totals.index_bytes, totals.items);
		write_memory(out, "Memory for decoded code", totals.code_bytes, totals.items);
	}
	TRF_EACH(thread, &trace->threads)
		if (trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid))
			write_thread(out, *thread);
	TRF_EACH(module, &trace->modules.modules)
		if (trf_module_is_missed(*module))
			write_missing(out, *module);
}

static void put_memory(struct trf_json_out *json, uint64_t bytes, uint64_t items)
{
	trf_json_put_format(json, "totalInBytes", "\"%" PRIu64 "\"", bytes);
	trf_json_put_format(json, "avgPerItemInBytes", items ? "%.9g" : "null",
			    items ? (double)bytes / (double)items : 0);
}

static void put_gaps(struct trf_json_out *json, const uint64_t *gaps)
{
	uint64_t total = sum(gaps, TRF_GAP_COUNT);
	uint64_t other = gaps[TRF_GAP_LOST_DATA] + gaps[TRF_GAP_LOST_SWITCH_IN] +
			 gaps[TRF_GAP_LOST_SWITCH_OUT];

	trf_json_begin(json, "errors", '{');
	trf_json_put_number(json, "totalCount", total);
	/* LLDB's three classes: the decoder's errors by text, endless loops, and the rest. */
	trf_json_begin(json, "libiptErrors", '{');
	for (int gap = 0; gap < TRF_GAP_LOST_DATA; gap++)
		if (gaps[gap] && gap != TRF_GAP_ENDLESS_LOOP)
			trf_json_put_number(json, trf_gap_text(gap), gaps[gap]);
	trf_json_end(json, '}');
	trf_json_put_number(json, "fatalErrors", gaps[TRF_GAP_ENDLESS_LOOP]);
	trf_json_put_number(json, "otherErrors", other);
	trf_json_begin(json, "individualCounts", '{');
	for (int gap = 0; gap < TRF_GAP_COUNT; gap++)
		if (gaps[gap])
			trf_json_put_number(json, trf_gap_text(gap), gaps[gap]);
	trf_json_end(json, '}');
	trf_json_end(json, '}');
}

/* Left empty, so that the output is the same on every run. */
static void put_timing(struct trf_json_out *json)
{
	trf_json_begin(json, "timingInSeconds", '{');
	trf_json_end(json, '}');
}

static void put_thread(struct trf_json_out *json, const struct trf_thread *thread)
{
	const struct trf_index *index = &thread->index;

	trf_json_begin(json, NULL, '{');
	trf_json_put_signed(json, "tid", thread->tid);
	trf_json_put_signed(json, "pid", thread->pid);
	trf_json_put_string(json, "name", thread->name);
	trf_json_put_number(json, "traceItemsCount", index->items);
	trf_json_put_number(json, "instructionsCount", index->instructions);
	trf_json_put_number(json, "samplesCount", thread->samples);
	if (thread->calls)
		trf_json_put_number(json, "callsCount", thread->calls);
	trf_json_put_number(json, "rawSizeInBytes", thread->raw_bytes);
	trf_json_begin(json, "memoryUsage", '{');
	put_memory(json, trf_index_bytes(index), index->items);
	trf_json_end(json, '}');
	put_timing(json);
	trf_json_begin(json, "events", '{');
	trf_json_put_number(json, "totalCount", sum(index->events, TRF_EVENT_COUNT));
	trf_json_begin(json, "individualCounts", '{');
	for (int event = 0; event < TRF_EVENT_COUNT; event++)
		if (index->events[event])
			trf_json_put_number(json, trf_event_text(event), index->events[event]);
	trf_json_end(json, '}');
	trf_json_end(json, '}');
	put_gaps(json, index->gaps);
	if (trf_trace_is_per_cpu(thread->trace)) {
		trf_json_put_number(json, "continuousExecutions", thread->executions);
		trf_json_put_number(json, "PSBBlocks", index->events[TRF_EVENT_SYNC_POINT]);
	}
	trf_json_end(json, '}');
}

static void put_missing(struct trf_json_out *json, const struct trf_module *module)
{
	struct trf_build_id_text id = trf_build_id_text(&module->build_id);

	trf_json_begin(json, NULL, '{');
	trf_json_put_string(json, "path", module->path);
	trf_json_put_string(json, "buildId", module->build_id.size ? id.hex : NULL);
	trf_json_put_string(json, "cause", module->problem);
	trf_json_put_number(json, "gapsCount", module->missing_gaps);
	trf_json_put_string(json, "supplyWith", trf_report_remedy(module).text);
	trf_json_end(json, '}');
}

static void put_totals(struct trf_json_out *json, const struct trf_trace *trace)
{
	struct totals totals = total_up(trace);

	trf_json_begin(json, "globalStats", '{');
	trf_json_put_number(json, "traceItemsCount", totals.items);
	trf_json_put_number(json, "instructionsCount", totals.instructions);
	trf_json_put_number(json, "samplesCount", totals.samples);
	trf_json_put_number(json, "rawSizeInBytes", totals.raw_bytes);
	TRF_EACH(fact, &trace->facts)
		trf_json_put_number(json, fact->key, fact->value);
	trf_json_begin(json, "memoryUsage", '{');
	put_memory(json, totals.index_bytes + totals.code_bytes, totals.items);
	trf_json_put_number(json, "indexInBytes", totals.index_bytes);
	trf_json_put_number(json, "decodedCodeInBytes", totals.code_bytes);
	trf_json_end(json, '}');
	put_timing(json);
	put_gaps(json, totals.gaps);
	if (trf_trace_is_per_cpu(trace)) {
		trf_json_put_number(json, "totalContinuousExecutions", totals.executions);
		trf_json_put_number(json, "totalPSBBlocks", totals.segments);
		trf_json_put_number(json, "unattributedBranchesCount", trace->unowned_branches);
	}
	trf_json_begin(json, "missingBinaries", '[');
	TRF_EACH(module, &trace->modules.modules)
		if (trf_module_is_missed(*module))
			put_missing(json, *module);
	trf_json_end(json, ']');
	trf_json_end(json, '}');
}

static void write_json(struct trf_out *out, struct trf_trace *trace,
		       const struct trf_filter *filter)
{
	struct trf_json_out json = {.out = out, .pretty = true};
	const char *loss;

	trf_json_begin(&json, NULL, '{');
	trf_json_put_string(&json, "format", trace->format);
	if (trace->is_emulated) {
		trf_json_key(&json, "emulated");
		trf_out_string(out, "true");
	}
	if (trace->conditions.count) {
		trf_json_begin(&json, "recordedWith", '[');
		TRF_EACH(condition, &trace->conditions)
			trf_json_put_string(&json, NULL, *condition);
		trf_json_end(&json, ']');
	}
	if (trf_monitor_loss(&trace->monitor, 0)) {
		trf_json_begin(&json, "partial", '[');
		for (size_t i = 0; (loss = trf_monitor_loss(&trace->monitor, i)); i++)
			trf_json_put_string(&json, NULL, loss);
		trf_json_end(&json, ']');
	}
	trf_json_begin(&json, "threads", '[');
	TRF_EACH(thread, &trace->threads)
		if (trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid))
			put_thread(&json, *thread);
	trf_json_end(&json, ']');
	put_totals(&json, trace);
	trf_json_end(&json, '}');
}

enum trf_status trf_write_info(struct trf_trace *trace, const struct trf_info_options *options,
			       FILE *stream, struct trf_error *error)
{
	struct trf_info_options own;
	struct trf_out out = {.stream = stream};

	TRF_REQUIRE(trace && stream, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	TRF_TRY(trf_query_decode(trace, own.monitor, error));
	(own.json ? write_json : write_text)(&out, trace, &own.filter);
	return trf_out_finish(&out, error);
}

#include "query/prepare.h"

#include "base/options.h"
#include "index/index.h"
#include "stack/replay/history.h"

#include <tracefold/explore.h>

static enum trf_status check_source(struct trf_trace *trace, const struct trf_source *source,
				    struct trf_monitor *monitor, struct trf_error *error)
{
	TRF_TRY(trf_once_begin(&trace->checked, monitor, error));
	if (trace->checked.value)
		return TRF_OK;

	enum trf_status status = source->kind->check(source->state, monitor, error);
	trf_once_end(&trace->checked, status == TRF_OK ? trace : NULL, NULL);
	return status;
}

enum trf_status trf_query_decode(struct trf_trace *trace, struct trf_monitor *monitor,
				 struct trf_error *error)
{
	const struct trf_source *finest = trf_source_with(trace, TRF_STREAM_PATHS);

	monitor = trf_monitor_of(trace, monitor);
	TRF_TRY(trf_pass_run(trace, &(struct trf_sink){.monitor = monitor}, error));
	return finest && finest->kind->check ? check_source(trace, finest, monitor, error) : TRF_OK;
}

enum trf_status trf_trace_prepare(struct trf_trace *trace,
				  const struct trf_prepare_options *options,
				  struct trf_error *error)
{
	const struct trf_history *history;
	struct trf_prepare_options own;

	TRF_REQUIRE(trace, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	if (own.stacks && trf_trace_has_stream(trace, TRF_STREAM_ITEMS))
		TRF_TRY(trf_history_get(trace, own.inlines, own.monitor, &history, error));
	return trf_query_decode(trace, own.monitor, error);
}

enum trf_status trf_trace_decode(struct trf_trace *trace, struct trf_error *error)
{
	TRF_REQUIRE(trace, error);
	return trf_query_decode(trace, NULL, error);
}

enum trf_status trf_trace_follow_stacks(struct trf_trace *trace, bool inlines,
					struct trf_error *error)
{
	const struct trf_prepare_options options = {
		.size = sizeof(options), .stacks = true, .inlines = inlines};

	TRF_REQUIRE(trace, error);
	trf_modules_expect_lines(&trace->modules);
	return trf_trace_prepare(trace, &options, error);
}

enum trf_status trf_thread_stats(struct trf_thread *thread, struct trf_thread_stats *stats,
				 struct trf_error *error)
{
	struct trf_thread_stats own;

	TRF_REQUIRE(thread && stats, error);
	TRF_TAKE_OPTIONS(&own, stats, error);
	TRF_TRY(trf_trace_decode(thread->trace, error));

	const struct trf_index *index = &thread->index;
	own = (struct trf_thread_stats){
		.size = stats->size,
		.items = index->items,
		.instructions = index->instructions,
		.samples = thread->samples,
		.raw_bytes = thread->raw_bytes,
		.index_bytes = trf_index_bytes(index),
		.executions = thread->executions,
	};
	memcpy(own.events, index->events, sizeof(index->events));
	memcpy(own.gaps, index->gaps, sizeof(index->gaps));
	memcpy(stats, &own, TRF_MIN(own.size, sizeof(own)));
	return TRF_OK;
}

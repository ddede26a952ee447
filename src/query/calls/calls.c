/* The public face of a stream of calls, whichever input it comes from. */
#include "base/options.h"
#include "query/calls/events.h"
#include "query/range.h"

static enum trf_status take_range(struct trf_thread *thread, struct trf_calls_options *options,
				  struct trf_error *error)
{
	struct trf_range range;

	if (!options->filter.from.kind && !options->filter.to.kind)
		return TRF_OK;
	TRF_TRY(trf_range_of(thread, &options->filter, options->monitor, &range, error));
	/* The stream takes an end of 0 for no end. */
	options->from_id = range.to_id ? range.from_id : 1;
	options->to_id = range.to_id ? range.to_id : 1;
	return TRF_OK;
}

enum trf_status trf_calls_open(struct trf_thread *thread, const struct trf_calls_options *options,
			       struct trf_calls **out, struct trf_error *error)
{
	struct trf_calls_options own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(thread, error);
	TRF_TAKE_OPTIONS(&own, options, error);

	struct trf_trace *trace = thread->trace;
	const struct trf_source *source = trf_source_with(trace, TRF_STREAM_CALLS);

	if (!source)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s holds no calls in order; that takes Intel PT or an XRay log",
				trace->path);
	own.monitor = trf_monitor_of(trace, own.monitor);
	TRF_TRY(take_range(thread, &own, error));
	TRF_TRY(source->finest == TRF_STREAM_CALLS
			? source->kind->open_calls(source->state, thread, &own, out, error)
			: trf_replayed_calls_open(thread, &own, out, error));
	(*out)->thread = thread;
	(*out)->track = thread->number;
	(*out)->monitor = own.monitor;
	return TRF_OK;
}

void trf_calls_close(struct trf_calls *calls)
{
	if (calls)
		calls->close(calls);
}

enum trf_status trf_calls_read(struct trf_calls *calls, struct trf_call_event *events,
			       size_t capacity, size_t *count, struct trf_error *error)
{
	TRF_REQUIRE(calls && events && capacity && count, error);
	*count = 0;
	if (calls->monitor->is_stopped)
		return trf_explain(error, TRF_ERROR_STOPPED);
	return calls->read(calls, events, capacity, count, error);
}

struct trf_calls_clock trf_calls_clock(const struct trf_calls *calls)
{
	return calls ? calls->clock : (struct trf_calls_clock){0};
}

enum trf_status trf_calls_function(struct trf_calls *calls, uint32_t function,
				   struct trf_function_info *info)
{
	return calls && info ? calls->function(calls, function, info) : TRF_ERROR_ARGUMENT;
}

enum trf_status trf_calls_custom(struct trf_calls *calls, const struct trf_call_event *event,
				 int32_t *type, const void **bytes, size_t *size)
{
	if (!calls || !event || !type || !bytes || !size)
		return TRF_ERROR_ARGUMENT;
	return event->kind == TRF_CALL_CUSTOM && calls->custom
		       ? calls->custom(calls, event->value, type, bytes, size)
		       : TRF_ERROR_WRONG_KIND;
}

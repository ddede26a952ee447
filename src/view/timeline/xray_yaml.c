/*
 * Calls as the YAML trace that llvm-xray reads: version 1, with all threads in the order of time.
 */
#include "base/heap.h"
#include "base/output/yaml.h"
#include "query/range.h"
#include "view/export/export.h"

enum { BATCH = 64 };

struct source {
	const struct trf_thread *thread;
	struct trf_calls *calls;
	TRF_VECTOR(struct trf_call_event) events;
	size_t next;
	bool writes_unseen_entries;
	uint64_t cpu;
};

struct writer {
	struct trf_out *out;
	TRF_VECTOR(struct source) sources;
	TRF_VECTOR(struct source *) heap;
	struct trf_map made_up_ids; /* For functions that have none, by their numbers. */
	struct trf_error *error;
};

/* The event that is @p ahead places past the next. NULL past the end. */
static enum trf_status peek(struct writer *writer, struct source *source, size_t ahead,
			    const struct trf_call_event **event)
{
	if (source->next == source->events.count)
		source->next = source->events.count = 0;
	for (size_t count = 1; count && source->next + ahead >= source->events.count;) {
		if (!TRF_RESERVE(&source->events, source->events.count + BATCH))
			return trf_no_memory(writer->error);
		TRF_TRY(trf_calls_read(source->calls, source->events.items + source->events.count,
				       BATCH, &count, writer->error));
		source->events.count += count;
	}
	*event = source->next + ahead < source->events.count
			 ? &source->events.items[source->next + ahead]
			 : NULL;
	return TRF_OK;
}

/*
 * Whether to leave @p event out, as a reader infers it: an exit at a thread's end, or an unseen
 * entry.
 */
static enum trf_status is_implied(struct writer *writer, struct source *source,
				  const struct trf_call_event *event, bool *implied)
{
	const struct trf_call_event *later = event;

	if (event->kind == TRF_CALL_ENTER || !event->is_unseen || event->code == TRF_EXIT_UNWOUND) {
		*implied = event->kind == TRF_CALL_ENTER
				   ? event->is_unseen && !source->writes_unseen_entries
				   : event->code == TRF_EXIT_UNWOUND;
		return TRF_OK;
	}
	for (size_t ahead = 0; later && later->kind == TRF_CALL_EXIT && later->is_unseen; ahead++)
		TRF_TRY(peek(writer, source, ahead, &later));
	*implied = !later;
	return TRF_OK;
}

static enum trf_status write_function(struct writer *writer, struct source *source, uint32_t number)
{
	struct trf_function_info info;

	if (trf_calls_function(source->calls, number, &info) != TRF_OK)
		return trf_no_memory(writer->error);
	if (!info.xray_id && !(info.xray_id = trf_map_get(&writer->made_up_ids, number)) &&
	    !trf_map_set(&writer->made_up_ids, number,
			 info.xray_id = writer->made_up_ids.count + 1))
		return trf_no_memory(writer->error);
	trf_out_string(writer->out, "  - { type: 0, func-id: ");
	trf_out_number(writer->out, info.xray_id);
	trf_out_string(writer->out, ", function: ");
	trf_out_yaml_string(writer->out, info.name + (*info.name == '#'));
	return TRF_OK;
}

static void write_field(struct trf_out *out, const char *key, uint64_t number)
{
	trf_out_string(out, key);
	trf_out_number(out, number);
}

static void write_rest(struct trf_out *out, const struct source *source, const char *kind,
		       uint64_t ticks, const void *bytes, size_t size)
{
	write_field(out, ", cpu: ", source->cpu);
	if (source->thread->tid > 0)
		write_field(out, ", thread: ", source->thread->tid);
	if (source->thread->pid > 0)
		write_field(out, ", process: ", source->thread->pid);
	trf_out_string(out, ", kind: ");
	trf_out_string(out, kind);
	write_field(out, ", tsc: ", ticks);
	trf_out_string(out, ", data: ");
	trf_out_yaml_bytes(out, bytes, size);
	trf_out_string(out, " }\n");
}

static enum trf_status write_call(struct writer *writer, struct source *source,
				  const struct trf_call_event *event)
{
	const char *kind = event->kind == TRF_CALL_ENTER  ? "function-enter"
			   : event->code == TRF_EXIT_TAIL ? "function-tail-exit"
							  : "function-exit";
	const struct trf_call_event *argument;
	size_t count = 0;
	bool implied;

	TRF_TRY(is_implied(writer, source, event, &implied));
	if (implied)
		return TRF_OK;
	source->writes_unseen_entries = true;
	TRF_TRY(write_function(writer, source, event->function));
	for (; event->kind == TRF_CALL_ENTER; source->next++) {
		TRF_TRY(peek(writer, source, 0, &argument));
		if (!argument || argument->kind != TRF_CALL_ARGUMENT)
			break;
		write_field(writer->out, count++ ? ", " : ", args: [ ", argument->value);
	}
	trf_out_string(writer->out, count ? " ]" : "");
	write_rest(writer->out, source, count ? "function-enter-arg" : kind, event->ticks, "", 0);
	return TRF_OK;
}

static enum trf_status write_next(struct writer *writer, struct source *source)
{
	struct trf_call_event event = source->events.items[source->next++];
	const void *bytes;
	int32_t type;
	size_t size;

	if (event.kind == TRF_CALL_ENTER || event.kind == TRF_CALL_EXIT)
		return write_call(writer, source, &event);
	if (event.kind == TRF_CALL_EVENT && event.code == TRF_EVENT_CPU_CHANGED)
		source->cpu = event.value;
	if (trf_calls_custom(source->calls, &event, &type, &bytes, &size) == TRF_OK) {
		write_field(writer->out, "  - { type: ", TRF_MAX(type, 0));
		trf_out_string(writer->out, ", func-id: 0");
		write_rest(writer->out, source, type < 0 ? "custom-event" : "typed-event",
			   event.ticks, bytes, size);
	}
	return TRF_OK;
}

static bool is_earlier(struct source *const *one, struct source *const *other)
{
	const struct source *a = *one, *b = *other;
	uint64_t left = a->events.items[a->next].ticks, right = b->events.items[b->next].ticks;

	return left != right ? left < right : a < b;
}

static enum trf_status write_records(struct writer *writer)
{
	const struct trf_call_event *event;

	TRF_EACH(source, &writer->sources) {
		TRF_TRY(peek(writer, source, 0, &event));
		if (event && !TRF_HEAP_PUSH(&writer->heap, is_earlier, source))
			return trf_no_memory(writer->error);
	}
	while (writer->heap.count && !writer->out->failure) {
		TRF_TRY(write_next(writer, *writer->heap.items));
		TRF_TRY(peek(writer, *writer->heap.items, 0, &event));
		TRF_HEAP_SETTLE(&writer->heap, is_earlier, event);
	}
	return TRF_OK;
}

static enum trf_status write_trace(struct writer *writer, const struct trf_export *export)
{
	const struct trf_filter *filter = &export->part.filter;
	struct trf_trace *trace = export->trace;
	struct trf_calls_options options;
	double ns_per_tick = 0;

	TRF_TRY(trf_export_calls_options(export, &options, writer->error));
	options.size = sizeof(options);
	options.filter = *filter;
	TRF_EACH(thread, &trace->threads) {
		if (!trf_filter_has_thread(filter, (*thread)->pid, (*thread)->tid))
			continue;
		/* Only in a whole XRay log does each of the first callers have an exit. */
		if (!TRF_PUSH(
			    &writer->sources,
			    (struct source){.thread = *thread,
					    .writes_unseen_entries =
						    trf_trace_has_stream(trace, TRF_STREAM_ITEMS) ||
						    trf_filter_has_range(filter)}))
			return trf_no_memory(writer->error);
		TRF_TRY(trf_calls_open(*thread, &options, &TRF_LAST(&writer->sources)->calls,
				       writer->error));
		ns_per_tick = trf_calls_clock(TRF_LAST(&writer->sources)->calls).ns_per_tick;
	}
	trf_out_format(writer->out,
		       "---\nheader:\n  version:         1\n  type:            0\n"
		       "  constant-tsc:    true\n  nonstop-tsc:     true\n"
		       "  cycle-frequency: %.0f\nrecords:\n",
		       ns_per_tick > 0 ? 1e9 / ns_per_tick : 0);
	TRF_TRY(write_records(writer));
	trf_out_string(writer->out, "...\n");
	return TRF_OK;
}

enum trf_status trf_export_xray_yaml(struct trf_export *export, struct trf_error *error)
{
	struct writer writer = {&export->out, .error = error};
	enum trf_status status = write_trace(&writer, export);

	TRF_EACH(source, &writer.sources) {
		trf_calls_close(source->calls);
		free(source->events.items);
	}
	free(writer.sources.items);
	free(writer.heap.items);
	trf_map_free(&writer.made_up_ids);
	return status;
}

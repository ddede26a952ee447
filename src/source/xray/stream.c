/* A thread's records as a stream of calls that always nest, by the plan that the survey made. */
#include "source/xray/bookmarks.h"
#include "source/xray/callees.h"

/* How many calls with no exit are tried as the caller of the next. */
enum { MAX_TRIED_CALLERS = 256 };

struct stream {
	struct trf_calls base;
	struct trf_xray_log *log;
	struct trf_xray_thread *thread;
	struct trf_calls_options options;

	struct trf_xray_place at;
	uint64_t next_bookmark; /* The id from which it offers one. */
	struct trf_xray_record records[TRF_XRAY_BATCH];
	size_t next_record, record_count;
	bool has_begun, has_ended;
	trf_xray_callees callees;

	/* Events that no single record stands for wait here. */
	TRF_VECTOR(struct trf_call_event) queue;
	size_t next_queued;
};

static bool enqueue(struct stream *stream, struct trf_call_event event)
{
	event.id = stream->at.id;
	event.ticks = stream->at.ticks;
	return TRF_PUSH(&stream->queue, event);
}

static bool enqueue_entry(struct stream *stream, size_t depth, bool is_unseen)
{
	return enqueue(stream,
		       (struct trf_call_event){.function = stream->at.stack.items[depth].function,
					       .depth = depth,
					       .kind = TRF_CALL_ENTER,
					       .is_unseen = is_unseen});
}

/* No record stands for these. */
static bool enqueue_exits(struct stream *stream, size_t depth, enum trf_exit code)
{
	while (stream->at.stack.count > depth) {
		size_t top = --stream->at.stack.count;

		if (!enqueue(stream, (struct trf_call_event){
					     .function = stream->at.stack.items[top].function,
					     .depth = top,
					     .kind = TRF_CALL_EXIT,
					     .code = code,
					     .is_unseen = true}))
			return false;
	}
	return true;
}

static bool cross_seam(struct stream *stream, const struct trf_xray_seam *seam)
{
	const struct trf_xray_thread *thread = stream->thread;
	struct trf_call_event gap = {.value = thread->chunks.items[seam->chunk].begin,
				     .depth = stream->at.stack.count,
				     .kind = TRF_CALL_GAP,
				     .code = TRF_GAP_LOST_DATA};

	if ((seam > thread->seams.items && !enqueue(stream, gap)) ||
	    !enqueue_exits(stream, seam->kept, TRF_EXIT_RETURN))
		return false;
	stream->at.ticks = TRF_MAX(stream->at.ticks, seam->ticks);
	stream->at.floor = seam->floor;
	for (size_t i = 0; i < seam->caller_count; i++) {
		uint32_t id = thread->callers.items[seam->first_caller + i];

		if (!TRF_PUSH(&stream->at.stack,
			      (struct trf_xray_frame){id, trf_xray_number(&stream->log->names, id),
						      false}) ||
		    !enqueue_entry(stream, stream->at.stack.count - 1, true))
			return false;
	}
	return true;
}

static bool end(struct stream *stream)
{
	stream->has_ended = true;
	return enqueue_exits(stream, 0, TRF_EXIT_RETURN);
}

static bool refill(struct stream *stream)
{
	const struct trf_xray_thread *thread = stream->thread;

	if (stream->at.id >= stream->next_bookmark &&
	    !trf_xray_leave_bookmark(stream->log, stream->thread, &stream->at,
				     &stream->next_bookmark))
		return false;
	stream->next_record = 0;
	stream->record_count =
		stream->log->decode(stream->log, &stream->at.cursor, stream->records);
	if (stream->record_count)
		return true;
	if (stream->at.next_chunk == thread->chunks.count)
		return end(stream);

	size_t chunk = stream->at.next_chunk++;
	trf_xray_seek(stream->log, &stream->at.cursor, &thread->chunks.items[chunk]);
	return stream->at.next_seam == thread->seams.count ||
	       thread->seams.items[stream->at.next_seam].chunk != chunk ||
	       cross_seam(stream, &thread->seams.items[stream->at.next_seam++]);
}

static bool is_entry(const struct trf_xray_record *record)
{
	return record->kind == TRF_XRAY_ENTER || record->kind == TRF_XRAY_ENTER_WITH_ARGUMENTS;
}

static uint64_t next_odd_id(const struct stream *stream)
{
	return stream->at.next_oddity < stream->thread->oddities.count
		       ? stream->thread->oddities.items[stream->at.next_oddity].record
		       : UINT64_MAX;
}

/*
 * An exception leaves no record, so the calls on top that have no exit may have ended long ago.
 * This is how many frames lie under @p callee: up to the innermost that has a call of it in its
 * code. If the callee @p is_unwound too, an earlier such call of its function was the last
 * exception's.
 */
static bool find_caller(struct stream *stream, struct trf_xray_frame callee, bool is_unwound,
			size_t *depth)
{
	const struct trf_xray_frame *stack = stream->at.stack.items;
	size_t count = stream->at.stack.count, lowest = count;
	bool is_called = false;

	while (lowest > stream->at.floor && stack[lowest - 1].is_exitless &&
	       count - lowest < MAX_TRIED_CALLERS)
		lowest--;
	for (size_t at = lowest; is_unwound && at < count; at++)
		if (stack[at].id == callee.id)
			count = at;
	for (size_t at = count; at && at >= lowest && !is_called; at--) {
		if (!trf_xray_calls_directly(&stream->callees, &stream->log->names,
					     stack[at - 1].function, callee.function, &is_called))
			return false;
		count = is_called ? at : count;
	}
	*depth = count;
	return true;
}

static bool take_entry(struct stream *stream, uint32_t id, const struct trf_xray_oddity *oddity)
{
	struct trf_xray_frame callee = {id, trf_xray_number(&stream->log->names, id), oddity};
	size_t depth;

	return find_caller(stream, callee, oddity && oddity->kind == TRF_XRAY_ENTRY_UNWOUND,
			   &depth) &&
	       enqueue_exits(stream, depth, TRF_EXIT_UNWOUND) &&
	       TRF_PUSH(&stream->at.stack, callee) && enqueue_entry(stream, depth, false);
}

/* Deals with a record that translate() stopped at, or makes it one that it can take. */
static bool take_rare(struct stream *stream)
{
	const struct trf_xray_record *record = &stream->records[stream->next_record];
	size_t depth = stream->at.stack.count;

	stream->at.ticks = TRF_MAX(stream->at.ticks, record->ticks);
	if (record->cpu != stream->at.cpu) {
		stream->at.cpu = record->cpu;
		return enqueue(stream, (struct trf_call_event){.value = record->cpu,
							       .depth = depth,
							       .kind = TRF_CALL_EVENT,
							       .code = TRF_EVENT_CPU_CHANGED});
	}

	const struct trf_xray_oddity *oddity =
		stream->at.id == next_odd_id(stream)
			? &stream->thread->oddities.items[stream->at.next_oddity++]
			: NULL;
	if (is_entry(record) && !take_entry(stream, record->id, oddity))
		return false;
	if (!is_entry(record) && !oddity) {
		while (depth > stream->at.floor &&
		       stream->at.stack.items[depth - 1].id != record->id)
			depth--;
		if (depth > stream->at.floor)
			return enqueue_exits(stream, depth, TRF_EXIT_UNWOUND);
	}
	stream->next_record++;
	stream->at.id++;
	return true;
}

/* One event for each of up to @p limit records, for which the stack has room. */
static size_t translate(struct stream *stream, struct trf_call_event *events, size_t limit)
{
	const struct trf_xray_record *record = &stream->records[stream->next_record];
	const struct trf_xray_names *names = &stream->log->names;
	struct trf_xray_frame *stack = stream->at.stack.items;
	size_t depth = stream->at.stack.count, floor = stream->at.floor, count = 0;
	uint64_t id = stream->at.id, ticks = stream->at.ticks;
	int32_t cpu = stream->at.cpu;

	for (; count < limit; count++, record++, id++) {
		unsigned kind = record->kind;

		if (record->cpu != cpu && kind != TRF_XRAY_ARGUMENT)
			break;
		ticks = TRF_MAX(ticks, record->ticks);
		if (is_entry(record)) {
			/* The outermost call has no caller that could have caught an exception. */
			if (depth > 1 && stack[depth - 1].is_exitless)
				break;
			stack[depth] = (struct trf_xray_frame){
				record->id, trf_xray_number(names, record->id), false};
			events[count] = (struct trf_call_event){.function = stack[depth].function,
								.depth = depth,
								.kind = TRF_CALL_ENTER};
			depth++;
		} else if (kind < TRF_XRAY_ARGUMENT) {
			if (depth <= floor || stack[depth - 1].id != record->id)
				break;
			depth--;
			events[count] = (struct trf_call_event){
				.function = stack[depth].function,
				.depth = depth,
				.kind = TRF_CALL_EXIT,
				.code = kind == TRF_XRAY_TAIL_EXIT ? TRF_EXIT_TAIL : 0};
		} else {
			events[count] = (struct trf_call_event){
				.value = record->value,
				.function = depth ? stack[depth - 1].function : 0,
				.depth = depth,
				.kind = kind == TRF_XRAY_EVENT ? TRF_CALL_CUSTOM
							       : TRF_CALL_ARGUMENT};
		}
		events[count].id = id + (kind == TRF_XRAY_EXIT || kind == TRF_XRAY_TAIL_EXIT);
		events[count].ticks = ticks;
	}
	stream->next_record += count;
	stream->at.stack.count = depth;
	stream->at.id = id;
	stream->at.ticks = ticks;
	return count;
}

/* Adds to @p *count, or to the queue. No record from @p end_id on is taken. */
static bool advance(struct stream *stream, uint64_t end_id, struct trf_call_event *events,
		    size_t capacity, size_t *count)
{
	size_t limit = TRF_MIN(capacity - *count, stream->record_count - stream->next_record);

	if (stream->at.id >= end_id)
		return end(stream);
	if (!limit)
		return refill(stream);
	limit = TRF_MIN(limit, end_id - stream->at.id);
	if (!TRF_RESERVE(&stream->at.stack, stream->at.stack.count + limit))
		return false;

	size_t done = translate(stream, events + *count,
				TRF_MIN(limit, next_odd_id(stream) - stream->at.id));
	*count += done;
	return done == limit || take_rare(stream);
}

static bool skip_to_start(struct stream *stream, uint64_t start_id)
{
	struct trf_call_event unwanted[TRF_XRAY_BATCH];

	if (start_id &&
	    !trf_xray_go_to_bookmark(stream->log, stream->thread, start_id, &stream->at))
		return false;
	while (stream->at.id < start_id && !stream->has_ended) {
		size_t count = 0;

		if (!advance(stream, start_id, unwanted, TRF_XRAY_BATCH, &count))
			return false;
		stream->queue.count = 0;
	}
	stream->at.cpu = -1;
	for (size_t depth = 0; depth < stream->at.stack.count; depth++)
		if (!enqueue_entry(stream, depth, true))
			return false;
	return true;
}

static enum trf_status read_events(struct trf_calls *calls, struct trf_call_event *events,
				   size_t capacity, size_t *count, struct trf_error *error)
{
	struct stream *stream = (struct stream *)calls;
	uint64_t end_id = stream->options.to_id ? stream->options.to_id : UINT64_MAX;

	if (!stream->has_begun && !skip_to_start(stream, stream->options.from_id))
		return trf_no_memory(error);
	stream->has_begun = true;
	while (*count < capacity) {
		if (stream->next_queued < stream->queue.count) {
			events[(*count)++] = stream->queue.items[stream->next_queued++];
			continue;
		}
		stream->next_queued = stream->queue.count = 0;
		if (stream->has_ended)
			break;
		if (!advance(stream, end_id, events, capacity, count))
			return trf_no_memory(error);
	}
	for (size_t i = 0; stream->options.untimed && i < *count; i++)
		events[i].ticks = events[i].id;
	return TRF_OK;
}

static enum trf_status describe(struct trf_calls *calls, uint32_t function,
				struct trf_function_info *info)
{
	return trf_xray_describe(&((struct stream *)calls)->log->names, function, info);
}

static enum trf_status custom(struct trf_calls *calls, uint64_t value, int32_t *type,
			      const void **bytes, size_t *size)
{
	const struct trf_xray_log *log = ((struct stream *)calls)->log;
	struct trf_xray_payload payload =
		log->payload ? log->payload(log, value) : (struct trf_xray_payload){0};

	*type = payload.type;
	*bytes = payload.bytes;
	*size = payload.size;
	return payload.bytes ? TRF_OK : TRF_ERROR_ARGUMENT;
}

static void close_stream(struct trf_calls *calls)
{
	struct stream *stream = (struct stream *)calls;

	trf_xray_move_window(stream->log, &stream->at.cursor.window, SIZE_MAX);
	free(stream->at.stack.items);
	free(stream->queue.items);
	trf_map_free(&stream->callees);
	free(stream);
}

enum trf_status trf_xray_open_calls(void *state, struct trf_thread *thread,
				    const struct trf_calls_options *options, struct trf_calls **out,
				    struct trf_error *error)
{
	struct trf_xray_log *log = state;
	struct stream *stream = calloc(1, sizeof(*stream));

	if (!stream)
		return trf_no_memory(error);
	stream->base = (struct trf_calls){
		.read = read_events, .function = describe, .custom = custom, .close = close_stream};
	if (!options->untimed)
		stream->base.clock = (struct trf_calls_clock){
			.is_time = true,
			.ns_per_tick =
				log->ticks_per_second ? 1e9 / (double)log->ticks_per_second : 0,
			.origin_ticks = log->counts[TRF_XRAY_RECORDS] ? log->origin_ticks : 0};
	stream->base.end_ticks = options->untimed ? 0 : log->end_ticks;
	stream->next_bookmark = TRF_XRAY_BOOKMARK_SPACING;
	stream->log = log;
	stream->thread = &log->threads.items[thread->number];
	stream->options = *options;
	stream->at.cursor.window = SIZE_MAX;
	*out = &stream->base;
	return TRF_OK;
}

/* Reading each thread's calls, and passing those that last long enough to a timeline format. */
#include "view/timeline/timeline.h"

#include "view/dump/item_text.h"

enum { BATCH = 256, DEFAULT_MAX_BYTES = 200000000 };

/* Chrome has tracks only for threads, so strands get ids above any that Linux gives. */
enum { STRAND_TIDS = 10000000 };

/* Entries that are not yet known to last long enough, and all that has come after them. */
struct queue {
	TRF_VECTOR(struct trf_call_event) events;
	size_t first;
};

bool trf_timeline_spell(struct trf_timeline *timeline, uint32_t function)
{
	size_t offset = trf_out_size(&timeline->spellings);
	struct trf_function_info info;

	while (timeline->names.count <= function)
		if (!TRF_PUSH(&timeline->names, (struct trf_timeline_name){0}))
			return false;
	if (trf_calls_function(timeline->calls, function, &info) != TRF_OK)
		return false;
	timeline->format->spell(&timeline->spellings, *info.name ? info.name : "[unknown]");
	timeline->names.items[function].offset = offset;
	timeline->names.items[function].size = trf_out_size(&timeline->spellings) - offset;
	return !timeline->spellings.failure;
}

uint64_t trf_timeline_mark_weight(struct trf_timeline *timeline, const struct trf_call_event *mark)
{
	uint64_t *last =
		&timeline->last_marks[mark->kind == TRF_CALL_EVENT ? mark->code
								   : TRF_EVENT_COUNT + mark->kind];
	uint64_t changed = *last ? (*last - 1) ^ mark->ticks : UINT64_MAX;

	*last = mark->ticks + 1;
	return changed ? (uint64_t)1 << (63 - __builtin_clzll(changed)) : 0;
}

const char *trf_timeline_detail(struct trf_timeline *timeline, const struct trf_call_event *mark)
{
	timeline->detail.at = timeline->detail.begin;
	trf_out_call_note(&timeline->detail, timeline->calls, mark);
	trf_out_char(&timeline->detail, 0);
	return timeline->detail.failure ? NULL : timeline->detail.begin;
}

static void place_on_axis(const struct trf_timeline *timeline, struct trf_call_event *events,
			  size_t count)
{
	double scale = timeline->units_per_tick;
	uint64_t origin = timeline->clock.origin_ticks;

	for (size_t i = 0; i < count; i++) {
		uint64_t ticks = events[i].ticks - TRF_MIN(events[i].ticks, origin);

		ticks = TRF_MIN(ticks, INT64_MAX);
		events[i].ticks = scale > 0 ? (uint64_t)(int64_t)TRF_MIN(
						      (double)(int64_t)ticks * scale + 0.5, 0x1p62)
					    : ticks;
	}
}

struct reading {
	struct trf_timeline *timeline;
	trf_timeline_taker *take;
	void *context;
};

static void turn_to(struct trf_timeline *timeline, struct trf_calls *calls)
{
	const struct trf_thread *thread = timeline->thread = calls->thread;

	timeline->calls = calls;
	timeline->tid = thread->tid > 0 ? thread->tid : (int64_t)thread->number + 1;
	if (calls->strand)
		timeline->tid = STRAND_TIDS + (int64_t)calls->strand;
	timeline->pid = thread->pid > 0 ? thread->pid : 1;
	timeline->strand = calls->strand;
	timeline->has_folded = timeline->has_track = false;
	memset(timeline->last_marks, 0, sizeof(timeline->last_marks));
}

void trf_timeline_value_name(struct trf_out *out, const struct trf_call_event *value, size_t index)
{
	if (value->code >= TRF_TIMELINE_RESULT) {
		trf_out_string(out, value->code == TRF_TIMELINE_RESULT ? "result" : "errno");
		return;
	}
	trf_out_string(out, "arg");
	trf_out_number(out, index);
}

static struct trf_call_event *add_value(struct trf_call_event *last, unsigned code, uint64_t value)
{
	last[1] = (struct trf_call_event){last->id, last->ticks, value, .kind = TRF_CALL_ARGUMENT,
					  .code = code};
	return last + 1;
}

/* Puts an entry's values after it, or an exit's into it. Returns the last event. */
static struct trf_call_event *add_values(struct trf_call_event *event,
					 struct trf_values_place place)
{
	struct trf_values values = {0};

	trf_values_add(&values, place);
	if (event->kind == TRF_CALL_EXIT) {
		event->code = TRF_TIMELINE_RESULT;
		event->value = values.result;
		return event;
	}
	for (size_t i = 0; i < values.argument_count; i++)
		event = add_value(event, TRF_TIMELINE_ARGUMENT, values.arguments[i]);
	if (values.has_result)
		event = add_value(event, TRF_TIMELINE_RESULT, values.result);
	return values.error ? add_value(event, TRF_TIMELINE_ERRNO, values.result) : event;
}

/* Copies events from @p *events on, until there are BATCH with their values. Returns how many. */
static size_t fill_batch(struct trf_call_event *batch, const struct trf_thread *thread,
			 const struct trf_call_event **events, const struct trf_call_event *end)
{
	struct trf_call_event *at = batch;
	const struct trf_call_event *next = *events;
	bool has_values = thread->index.values.bytes.count;

	for (; next < end && at < batch + BATCH; at++, next++) {
		*at = *next;
		if (!has_values || at->kind > TRF_CALL_EXIT)
			continue;

		struct trf_values_place place = trf_values_of_event(thread, at);
		if (place.kept)
			at = add_values(at, place);
	}
	*events = next;
	return at - batch;
}

static bool take_events(void *context, void *state, struct trf_calls *calls,
			const struct trf_call_event *events, size_t count)
{
	const struct reading *reading = context;
	struct trf_timeline *timeline = reading->timeline;
	struct trf_call_event placed[BATCH + TRF_MAX_ARGUMENTS + 2];
	bool *has_begun = state;

	if (!count)
		return !*has_begun || reading->take(timeline, reading->context, NULL, 0, false);
	if (!*has_begun)
		turn_to(timeline, calls);
	for (const struct trf_call_event *end = events + count; events < end;) {
		size_t size = fill_batch(placed, calls->thread, &events, end);

		place_on_axis(timeline, placed, size);
		if (!reading->take(timeline, reading->context, placed, size, !*has_begun))
			return false;
		*has_begun = true;
	}
	return !timeline->export->out.failure;
}

void trf_timeline_sift_below(struct trf_timeline *timeline, uint64_t duration)
{
	double scale = timeline->units_per_tick;

	/* Leave a margin, as rounding the two ends of a call can make it 2 units longer. */
	duration -= TRF_MIN(duration, 2);
	timeline->sieve.below_ticks =
		scale > 0 ? (uint64_t)TRF_MIN((double)duration / scale, 0x1p62) : duration;
}

enum trf_status trf_timeline_read(struct trf_timeline *timeline, trf_timeline_taker *take,
				  void *context, struct trf_error *error)
{
	struct trf_export *export = timeline->export;
	struct trf_calls_pass pass = {
		.trace = export->trace,
		.filter = &export->part.filter,
		.options = timeline->calls_options,
		.is_serial = true,
		.sieve = export->options.max_bytes == UINT64_MAX ? NULL : &timeline->sieve,
		.context = &(struct reading){timeline, take, context},
		.state_size = sizeof(bool),
		.take = take_events,
	};
	enum trf_status status = trf_calls_pass_run(&pass, error);

	return export->out.failure ? TRF_OK : status;
}

/* As trf_timeline_read(), but from the transcript. @p calls only names and describes. */
static bool play(struct trf_timeline *timeline, struct trf_calls *calls, trf_timeline_taker *take,
		 void *context)
{
	const struct trf_transcript *transcript = &timeline->transcript;
	struct trf_transcript_place place = {0};
	struct trf_call_event events[BATCH];

	TRF_EACH(part, &transcript->parts) {
		bool is_first = part->is_first;

		calls->thread = part->thread;
		calls->strand = part->strand;
		if (is_first)
			turn_to(timeline, calls);
		for (size_t count;
		     !timeline->export->out.failure &&
		     (count = trf_transcript_read(transcript, part, &place, events, BATCH));
		     is_first = false)
			if (!take(timeline, context, events, count, is_first))
				return false;
		if (timeline->export->out.failure)
			break;
		if ((part == TRF_LAST(&transcript->parts) || part[1].is_first) &&
		    !take(timeline, context, NULL, 0, false))
			return false;
	}
	return true;
}

static enum trf_status read_again(struct trf_timeline *timeline, trf_timeline_taker *take,
				  void *context, struct trf_error *error)
{
	struct trf_export *export = timeline->export;
	struct trf_calls_options options = timeline->calls_options;
	struct trf_calls *calls;

	if (!timeline->transcript.parts.count)
		return trf_timeline_read(timeline, take, context, error);
	options.size = sizeof(options);
	export->out.progress =
		(struct trf_stage){trf_monitor_of(export->trace, options.monitor), "writing"};
	TRF_TRY(trf_calls_open(*export->trace->threads.items, &options, &calls, error));

	bool has_memory = play(timeline, calls, take, context);
	trf_calls_close(calls);
	return has_memory ? TRF_OK : trf_no_memory(error);
}

static void begin_track(struct trf_timeline *timeline)
{
	const char *name = timeline->thread->name, *process_name = timeline->axis_label;
	char strand[32];

	if (timeline->strand) {
		snprintf(strand, sizeof(strand), "strand %u", timeline->strand);
		name = strand;
	} else if (!process_name && *name && timeline->pid == timeline->tid) {
		process_name = name;
	}
	timeline->format->begin_track(timeline, name, process_name);
	timeline->has_track = true;
}

static inline void need_track(struct trf_timeline *timeline)
{
	if (!timeline->has_track)
		begin_track(timeline);
}

static bool write_mark(struct trf_timeline *timeline, const struct trf_call_event *mark)
{
	need_track(timeline);
	if (mark->kind == TRF_CALL_FREQUENCY) {
		timeline->format->frequency(timeline, mark->ticks, mark->value);
		return true;
	}

	const char *detail = trf_timeline_detail(timeline, mark);
	const char *title = mark->kind == TRF_CALL_EVENT    ? trf_event_text(mark->code)
			    : mark->kind == TRF_CALL_GAP    ? "gap"
			    : mark->kind == TRF_CALL_CUSTOM ? "custom event"
							    : "argument";
	if (detail)
		timeline->format->mark(timeline, mark->ticks, title, detail);
	return detail;
}

static size_t count_arguments(const struct queue *queue, size_t entry)
{
	size_t end = entry + 1;

	while (end < queue->events.count && queue->events.items[end].kind == TRF_CALL_ARGUMENT)
		end++;
	return end - entry - 1;
}

/* A call that is too deep is left to its caller's slice. The first on a track is marked. */
static void fold(struct trf_timeline *timeline, uint64_t time)
{
	if (!timeline->has_folded)
		timeline->format->mark(
			timeline, time, "folded",
			"from here on, deeper calls are part of the slices at this level");
	timeline->has_folded = true;
	timeline->folded_calls++;
}

static void leave(struct trf_timeline *timeline, const struct trf_call_event *exit)
{
	if (--timeline->depth < TRF_TIMELINE_LEVELS)
		timeline->format->leave(timeline, exit);
}

static bool warn_of_folding(struct trf_timeline *timeline)
{
	return !timeline->folded_calls ||
	       trf_export_warn(
		       timeline->export,
		       "Perfetto shows only %d levels, so %" PRIu64
		       " deeper calls are folded into their callers; %s show them",
		       TRF_TIMELINE_LEVELS, timeline->folded_calls,
		       TRF_WORDS(timeline->export->trace->modules.wording, TRF_REMEDY_SEE_CALLS));
}

/* Writes all that comes before the first entry that might still prove too short. */
static bool drain(struct trf_timeline *timeline, struct queue *queue, uint64_t now)
{
	for (; queue->first < queue->events.count; queue->first++) {
		const struct trf_call_event *event = &queue->events.items[queue->first];

		if (event->kind != TRF_CALL_ENTER) {
			if (!write_mark(timeline, event))
				return false;
			continue;
		}
		if (now - event->ticks < timeline->min_duration)
			return true;
		if (!trf_timeline_learn(timeline, event->function))
			return false;

		size_t argument_count = count_arguments(queue, queue->first);
		need_track(timeline);
		if (timeline->depth++ < TRF_TIMELINE_LEVELS)
			timeline->format->enter(timeline, event, argument_count);
		else
			fold(timeline, event->ticks);
		queue->first += argument_count;
	}
	queue->first = queue->events.count = 0;
	return true;
}

/* Takes the last entry and its arguments out of the queue. The marks after them stay. */
static void drop_last_call(struct queue *queue)
{
	struct trf_call_event *events = queue->events.items;
	size_t entry = queue->events.count - 1;

	while (events[entry].kind != TRF_CALL_ENTER)
		entry--;

	size_t end = entry + 1 + count_arguments(queue, entry);
	while (end < queue->events.count)
		events[entry++] = events[end++];
	queue->events.count = entry;
}

static bool write_events(struct trf_timeline *timeline, void *context,
			 const struct trf_call_event *events, size_t count, bool is_first)
{
	struct queue *queue = context;

	if (is_first && !timeline->strand)
		need_track(timeline);
	if (!count)
		return drain(timeline, queue, UINT64_MAX);
	if (!TRF_RESERVE(&queue->events, queue->events.count + count))
		return false;
	for (const struct trf_call_event *event = events; event < events + count; event++) {
		bool is_argument = event->kind == TRF_CALL_ARGUMENT;

		if (!is_argument && queue->events.count && !drain(timeline, queue, event->ticks))
			return false;
		if (event->kind == TRF_CALL_EXIT && queue->events.count)
			drop_last_call(queue);
		else if (event->kind == TRF_CALL_EXIT)
			leave(timeline, event);
		else if (event->kind == TRF_CALL_ENTER || is_argument ||
			 (trf_timeline_shows(event) &&
			  trf_timeline_mark_weight(timeline, event) >= timeline->mark_spacing))
			queue->events.items[queue->events.count++] = *event;
	}
	return true;
}

static enum trf_status choose_axis(struct trf_timeline *timeline, struct trf_error *error)
{
	TRF_TRY(trf_export_calls_options(timeline->export, &timeline->calls_options, error));
	timeline->calls_options.system_calls = true;

	struct trf_calls_pass pass = {.trace = timeline->export->trace,
				      .options = timeline->calls_options};
	TRF_TRY(trf_calls_pass_clock(&pass, &timeline->clock, error));
	timeline->unit = "ns";
	if (!timeline->clock.is_time) {
		timeline->unit = "instructions";
		timeline->axis_label = "axis: instructions, each shown as 1 ns";
	} else if (timeline->clock.ns_per_tick <= 0) {
		timeline->unit = "ticks";
		timeline->axis_label = "axis: clock ticks, each shown as 1 ns";
	} else {
		timeline->units_per_tick = timeline->clock.ns_per_tick;
	}
	return TRF_OK;
}

static enum trf_status write_timeline(struct trf_timeline *timeline, struct queue *queue,
				      struct trf_error *error)
{
	uint64_t max_bytes = timeline->export->options.max_bytes;

	TRF_TRY(choose_axis(timeline, error));
	if (max_bytes != UINT64_MAX)
		TRF_TRY(trf_timeline_fit(timeline, max_bytes ? max_bytes : DEFAULT_MAX_BYTES,
					 error));
	timeline->format->begin(timeline);
	TRF_TRY(read_again(timeline, write_events, queue, error));
	if (timeline->format->end)
		timeline->format->end(timeline);
	return warn_of_folding(timeline) ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_timeline_write(struct trf_export *export,
				   const struct trf_timeline_format *format, void *state,
				   struct trf_error *error)
{
	struct trf_timeline timeline = {.export = export, .format = format, .state = state};
	struct queue queue = {0};
	enum trf_status status = write_timeline(&timeline, &queue, error);

	free(queue.events.items);
	free(timeline.names.items);
	free(timeline.notice);
	trf_transcript_free(&timeline.transcript);
	trf_out_finish(&timeline.spellings, NULL);
	trf_out_finish(&timeline.detail, NULL);
	return status;
}

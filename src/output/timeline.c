#include "output/timeline.h"

#include "output/item_text.h"
#include "profile/walk.h"
#include "trace/range.h"

enum { BATCH = 256, DEFAULT_MAX_BYTES = 200000000 };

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

static void place_on_axis(const struct trf_calls_clock *clock, struct trf_call_event *events,
			  size_t count)
{
	double scale = clock->is_time ? clock->ns_per_tick : 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t ticks = events[i].ticks - TRF_MIN(events[i].ticks, clock->origin_ticks);

		ticks = TRF_MIN(ticks, INT64_MAX);
		events[i].ticks = scale > 0 ? (uint64_t)(int64_t)TRF_MIN(
						      (double)(int64_t)ticks * scale + 0.5, 0x1p62)
					    : ticks;
	}
}

static struct trf_calls_options stream_options(const struct trf_profile_options *part)
{
	return (struct trf_calls_options){
		.inlines = part->inlines,
		.untimed = part->metric && !strcmp(part->metric, "instructions"),
	};
}

static enum trf_status read_thread(struct trf_timeline *timeline, trf_timeline_taker *take,
				   void *context, struct trf_error *error)
{
	struct trf_call_event events[BATCH];
	size_t count;

	for (bool is_first = true; !timeline->export->out.failure; is_first = false) {
		TRF_TRY(trf_calls_read(timeline->calls, events, BATCH, &count, error));
		if (is_first && !count)
			break;
		place_on_axis(&timeline->clock, events, count);
		if (!take(timeline, context, events, count, is_first))
			return trf_no_memory(error);
		if (!count)
			break;
	}
	return TRF_OK;
}

enum trf_status trf_timeline_read(struct trf_timeline *timeline, trf_timeline_taker *take,
				  void *context, struct trf_error *error)
{
	const struct trf_profile_options *part = &timeline->export->part;

	TRF_EACH(each, &timeline->export->trace->threads) {
		struct trf_thread *thread = *each;

		if (!trf_filter_has_thread(&part->filter, thread->pid, thread->tid))
			continue;
		timeline->thread = thread;
		timeline->tid = thread->tid > 0 ? thread->tid : (int64_t)thread->number + 1;
		timeline->pid = thread->pid > 0 ? thread->pid : 1;
		memset(timeline->last_marks, 0, sizeof(timeline->last_marks));
		TRF_TRY(trf_calls_open_range(thread, &part->filter, stream_options(part),
					     &timeline->calls, error));

		enum trf_status status = read_thread(timeline, take, context, error);
		trf_calls_close(timeline->calls);
		TRF_TRY(status);
	}
	return TRF_OK;
}

static bool write_mark(struct trf_timeline *timeline, const struct trf_call_event *mark)
{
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
		timeline->format->enter(timeline, event, argument_count);
		queue->first += argument_count;
	}
	queue->first = queue->events.count = 0;
	return true;
}

/* The marks inside it stay. */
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

	if (is_first)
		timeline->format->begin_thread(timeline);
	if (!TRF_RESERVE(&queue->events, queue->events.count + count))
		return false;
	for (const struct trf_call_event *event = events; event < events + count; event++) {
		bool is_argument = event->kind == TRF_CALL_ARGUMENT;

		if (!is_argument && !drain(timeline, queue, event->ticks))
			return false;
		if (event->kind == TRF_CALL_EXIT && queue->events.count)
			drop_last_call(queue);
		else if (event->kind == TRF_CALL_EXIT)
			timeline->format->leave(timeline, event->ticks);
		else if (event->kind == TRF_CALL_ENTER || is_argument ||
			 (trf_timeline_shows(event) &&
			  trf_timeline_mark_weight(timeline, event) >= timeline->mark_spacing))
			queue->events.items[queue->events.count++] = *event;
	}
	return count || drain(timeline, queue, UINT64_MAX);
}

static enum trf_status choose_axis(struct trf_timeline *timeline, struct trf_error *error)
{
	const struct trf_profile_options *part = &timeline->export->part;
	struct trf_trace *trace = timeline->export->trace;
	struct trf_walk walk = {.trace = trace, .options = stream_options(part)};

	if (part->filter.has_cpu)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a call can move between CPUs, so a timeline cannot be of one");
	if (!trace->streams.count && !(trace->other && trace->other->open_calls))
		return trf_fail(
			error, TRF_ERROR_UNAVAILABLE,
			"%s holds no calls in order; a timeline takes Intel PT or an XRay log",
			trace->path);
	if (part->event || (part->metric && strcmp(part->metric, "time") != 0 &&
			    !(walk.options.untimed && trace->streams.count)))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a timeline's axis is time or, for Intel PT, instructions");
	TRF_TRY(trf_walk_clock(&walk, &timeline->clock, error));
	timeline->unit = "ns";
	timeline->axis_label = "";
	if (!timeline->clock.is_time) {
		timeline->unit = "instructions";
		timeline->axis_label = "axis: instructions, each shown as 1 ns";
	} else if (timeline->clock.ns_per_tick <= 0) {
		timeline->unit = "ticks";
		timeline->axis_label = "axis: clock ticks, each shown as 1 ns";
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
	TRF_TRY(trf_timeline_read(timeline, write_events, queue, error));
	if (timeline->format->end)
		timeline->format->end(timeline);
	return TRF_OK;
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
	trf_out_finish(&timeline.spellings, NULL);
	trf_out_finish(&timeline.detail, NULL);
	return status;
}

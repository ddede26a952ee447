/* The Trace Event Format of chrome://tracing: JSON, an event a line, with times in microseconds. */
#include "view/timeline/timeline.h"

enum { OPENING_SIZE = 80, PHASE_OFFSET = sizeof(",\n{\"ph\":\"") - 1 };

struct chrome {
	char opening[OPENING_SIZE]; /* Of each of the thread's events, up to its time. */
	size_t opening_size;
	bool has_events;
};

/* Leaves the event's object open. */
static inline struct trf_out *open_event(struct trf_timeline *timeline, char phase, uint64_t time)
{
	const struct chrome *file = timeline->state;
	struct trf_out *out = &timeline->export->out;
	char *at = trf_out_room(out, OPENING_SIZE);
	unsigned fraction = time % 1000;

	memcpy(at, file->opening, OPENING_SIZE);
	at[PHASE_OFFSET] = phase;
	out->at += file->opening_size;
	trf_out_number(out, time / 1000);
	at = trf_out_room(out, 4);
	at[0] = '.';
	at[1] = (char)('0' + fraction / 100);
	at[2] = (char)('0' + fraction / 10 % 10);
	at[3] = (char)('0' + fraction % 10);
	out->at += 4;
	return out;
}

static void begin(struct trf_timeline *timeline)
{
	struct trf_out *out = &timeline->export->out;

	trf_out_format(out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"axis\":\"%s\"",
		       timeline->unit);
	if (timeline->notice) {
		trf_out_format(out,
			       ",\"minDuration\":%" PRIu64 ",\"notice\":", timeline->min_duration);
		trf_out_json_string(out, timeline->notice);
	}
	trf_out_string(out, "},\"traceEvents\":[");
}

static void end_with_text(struct trf_out *out, const char *name, const char *key, const char *text)
{
	trf_out_format(out, ",\"name\":\"%s\",\"args\":{\"%s\":", name, key);
	trf_out_json_string(out, text);
	trf_out_string(out, "}}");
}

static void write_mark(struct trf_timeline *timeline, uint64_t time, const char *title,
		       const char *detail)
{
	struct trf_out *out = open_event(timeline, 'i', time);

	trf_out_string(out, ",\"s\":\"t\"");
	end_with_text(out, title, "detail", detail);
}

static void begin_track(struct trf_timeline *timeline, const char *name, const char *process_name)
{
	struct chrome *file = timeline->state;

	file->opening_size =
		snprintf(file->opening, sizeof(file->opening),
			 "%c\n{\"ph\":\"?\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"ts\":",
			 file->has_events ? ',' : ' ', timeline->pid, timeline->tid);
	end_with_text(open_event(timeline, 'M', 0), "thread_name", "name", *name ? name : "thread");
	file->opening[0] = ',';
	if (!timeline->strand && process_name)
		end_with_text(open_event(timeline, 'M', 0), "process_name", "name", process_name);
	if (timeline->notice && !file->has_events)
		write_mark(timeline, 0, "left out", timeline->notice);
	file->has_events = true;
}

static size_t call_size(const struct trf_timeline *timeline, const struct trf_timeline_name *name,
			uint64_t time)
{
	const size_t FIXED = sizeof(",\n{\"ph\":\"B\",\"pid\":,\"tid\":,\"ts\":.000}") - 1;

	return 2 * (FIXED + trf_digit_count(timeline->pid) + trf_digit_count(timeline->tid) +
		    trf_digit_count(time / 1000)) +
	       strlen(",\"name\":") + name->size;
}

/* As strings, because JavaScript's numbers do not hold 64 bits. */
static inline void end_with_values(struct trf_out *out, const struct trf_call_event *values,
				   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		trf_out_string(out, i ? ",\"" : ",\"args\":{\"");
		trf_timeline_value_name(out, &values[i], i);
		trf_out_string(out, "\":\"");
		if (values[i].code == TRF_TIMELINE_ERRNO)
			trf_out_string(out, trf_system_call_error(values[i].value));
		else if (values[i].code)
			trf_out_value(out, values[i].value);
		else
			trf_out_number(out, values[i].value);
		trf_out_string(out, i + 1 < count ? "\"" : "\"}");
	}
	trf_out_char(out, '}');
}

static void enter(struct trf_timeline *timeline, const struct trf_call_event *entry,
		  size_t argument_count)
{
	const struct trf_timeline_name *name = &timeline->names.items[entry->function];
	struct trf_out *out = open_event(timeline, 'B', entry->ticks);

	trf_out_string(out, ",\"name\":");
	trf_out_bytes(out, timeline->spellings.begin + name->offset, name->size);
	end_with_values(out, entry + 1, argument_count);
}

static void leave(struct trf_timeline *timeline, const struct trf_call_event *exit)
{
	end_with_values(open_event(timeline, 'E', exit->ticks), exit,
			exit->code == TRF_TIMELINE_RESULT);
}

/* A counter belongs to a process, so its name says which thread it is about. */
static void write_frequency(struct trf_timeline *timeline, uint64_t time, uint64_t hz)
{
	trf_out_format(open_event(timeline, 'C', time),
		       ",\"name\":\"frequency of %" PRId64 "\",\"args\":{\"Hz\":%" PRIu64 "}}",
		       timeline->tid, hz);
}

static void end(struct trf_timeline *timeline)
{
	trf_out_string(&timeline->export->out, "\n]}\n");
}

enum trf_status trf_export_chrome(struct trf_export *export, struct trf_error *error)
{
	static const struct trf_timeline_format format = {
		.ending = "json",
		.small_call_size = 90,
		.spell = trf_out_json_string,
		.call_size = call_size,
		.begin = begin,
		.begin_track = begin_track,
		.enter = enter,
		.leave = leave,
		.mark = write_mark,
		.frequency = write_frequency,
		.end = end,
	};

	return trf_timeline_write(export, &format, &(struct chrome){0}, error);
}

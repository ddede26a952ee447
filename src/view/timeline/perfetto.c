/* Perfetto's protobuf trace. Each thread is a packet sequence with its own track and names. */
#include "base/output/protobuf.h"
#include "view/timeline/timeline.h"

/* The field numbers and values of Perfetto's schema. */
enum { TRACE_PACKET = 1 };
enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK = 60,
};
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { DEFAULTS_EVENT = 11 };
enum {
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_ID = 10,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	EVENT_COUNTER_VALUE = 30,
};
enum { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { COUNTER_UNIT_NAME = 6 };
enum { INTERNED_EVENT_NAME = 2 };
enum { NAME_ID = 1, NAME_TEXT };
enum {
	ANNOTATION_UNSIGNED = 3,
	ANNOTATION_SIGNED,
	ANNOTATION_STRING = 6,
	ANNOTATION_POINTER,
	ANNOTATION_NAME = 10
};

/* A uuid is one of these, with a thread's sequence or a pid above it. */
enum track { NOTICE_TRACK = 1, THREAD_TRACK, FREQUENCY_TRACK, PROCESS_TRACK, TRACK_KINDS = 8 };

/* Room for a packet that holds only numbers. Its length takes one byte. */
enum { PLAIN_PACKET_SIZE = 64 };

struct perfetto {
	/* Nested messages: each is put into the one before it. */
	struct trf_out packet, message, inner, text;
	uint32_t sequence, name_count;
	bool has_frequency;
};

static uint64_t uuid(uint64_t owner, enum track track)
{
	return owner * TRACK_KINDS + track;
}

static void spell(struct trf_out *out, const char *text)
{
	trf_out_name(out, text, "");
}

static void put_text(struct perfetto *file, struct trf_out *out, unsigned field, const char *text)
{
	spell(&file->text, text);
	trf_put_message(out, field, &file->text);
}

static void end_packet(struct trf_timeline *timeline, unsigned field, unsigned flags)
{
	struct perfetto *file = timeline->state;

	trf_put_number(&file->packet, PACKET_SEQUENCE, file->sequence);
	trf_put_number(&file->packet, PACKET_FLAGS, flags);
	trf_put_message(&file->packet, field, &file->message);
	trf_put_message(&timeline->export->out, TRACE_PACKET, &file->packet);
}

static void end_event(struct trf_timeline *timeline, uint64_t time, unsigned type)
{
	struct perfetto *file = timeline->state;

	trf_put_number(&file->packet, PACKET_TIMESTAMP, time);
	trf_put_number(&file->message, EVENT_TYPE, type);
	end_packet(timeline, PACKET_EVENT, NEEDS_STATE);
}

static void end_track(struct trf_timeline *timeline, uint64_t track)
{
	struct perfetto *file = timeline->state;

	trf_put_number(&file->message, TRACK_UUID, track);
	end_packet(timeline, PACKET_TRACK, 0);
}

/* Events that name no track are on this one. */
static void begin_sequence(struct trf_timeline *timeline, enum track track)
{
	struct perfetto *file = timeline->state;

	trf_put_number(&file->inner, EVENT_TRACK, uuid(++file->sequence, track));
	trf_put_message(&file->message, DEFAULTS_EVENT, &file->inner);
	end_packet(timeline, PACKET_DEFAULTS, STATE_CLEARED);
}

static void write_mark(struct trf_timeline *timeline, uint64_t time, const char *title,
		       const char *detail)
{
	struct perfetto *file = timeline->state;

	put_text(file, &file->message, EVENT_NAME, title);
	put_text(file, &file->inner, ANNOTATION_NAME, "detail");
	put_text(file, &file->inner, ANNOTATION_STRING, detail);
	trf_put_message(&file->message, EVENT_ANNOTATION, &file->inner);
	end_event(timeline, time, INSTANT);
}

static void begin(struct trf_timeline *timeline)
{
	struct perfetto *file = timeline->state;

	if (!timeline->notice)
		return;
	begin_sequence(timeline, NOTICE_TRACK);
	put_text(file, &file->message, TRACK_NAME, "tracefold: this timeline is not complete");
	end_track(timeline, uuid(file->sequence, NOTICE_TRACK));
	write_mark(timeline, 0, "left out", timeline->notice);
}

static void begin_track(struct trf_timeline *timeline, const char *name, const char *process_name)
{
	struct perfetto *file = timeline->state;

	file->has_frequency = false;
	begin_sequence(timeline, THREAD_TRACK);
	trf_put_number(&file->inner, PROCESS_PID, timeline->pid);
	if (process_name)
		put_text(file, &file->inner, PROCESS_NAME, process_name);
	trf_put_message(&file->message, TRACK_PROCESS, &file->inner);
	end_track(timeline, uuid(timeline->pid, PROCESS_TRACK));
	if (timeline->strand) {
		put_text(file, &file->message, TRACK_NAME, name);
		trf_put_number(&file->message, TRACK_PARENT, uuid(timeline->pid, PROCESS_TRACK));
		end_track(timeline, uuid(file->sequence, THREAD_TRACK));
		return;
	}
	trf_put_number(&file->inner, THREAD_PID, timeline->pid);
	trf_put_number(&file->inner, THREAD_TID, timeline->tid);
	if (*name)
		put_text(file, &file->inner, THREAD_NAME, name);
	trf_put_message(&file->message, TRACK_THREAD, &file->inner);
	end_track(timeline, uuid(file->sequence, THREAD_TRACK));
}

/* Starts a message whose length will take one byte, and returns its start. */
static char *open_short(char *at, unsigned field)
{
	return trf_encode_varint(at, field << 3 | TRF_WIRE_BYTES) + 1;
}

/* Nearly every packet is one of these, so it is written in place. @p name_id is 0 for an end. */
static inline void write_plain(struct trf_timeline *timeline, uint64_t time, uint64_t name_id)
{
	const struct perfetto *file = timeline->state;
	struct trf_out *out = &timeline->export->out;
	char *packet = open_short(trf_out_room(out, PLAIN_PACKET_SIZE), TRACE_PACKET);
	char *at = trf_encode_number(packet, PACKET_TIMESTAMP, time);

	at = trf_encode_number(at, PACKET_SEQUENCE, file->sequence);

	char *event = open_short(trf_encode_number(at, PACKET_FLAGS, NEEDS_STATE), PACKET_EVENT);
	at = trf_encode_number(event, EVENT_TYPE, name_id ? SLICE_BEGIN : SLICE_END);
	if (name_id)
		at = trf_encode_number(at, EVENT_NAME_ID, name_id);
	event[-1] = (char)(at - event);
	packet[-1] = (char)(at - packet);
	out->at = at;
}

static size_t varint_size(uint64_t value)
{
	return (70 - __builtin_clzll(value | 1)) / 7;
}

static size_t call_size(const struct trf_timeline *timeline, const struct trf_timeline_name *name,
			uint64_t time)
{
	const size_t FIXED = 10; /* The tags, the lengths, the flags and the type. */
	const size_t NAME = 4;	 /* A tag, and a number that is not given yet. */
	size_t sequence = varint_size(timeline->export->trace->threads.count + 1 +
				      timeline->calls->strand_count);

	(void)name;
	return 2 * (FIXED + varint_size(time) + sequence) + NAME;
}

static void put_value(struct perfetto *file, const struct trf_call_event *value, size_t index)
{
	trf_timeline_value_name(&file->text, value, index);
	trf_put_message(&file->inner, ANNOTATION_NAME, &file->text);
	if (value->code == TRF_TIMELINE_ERRNO)
		put_text(file, &file->inner, ANNOTATION_STRING,
			 trf_system_call_error(value->value));
	else if (value->code)
		trf_put_number(&file->inner,
			       trf_value_is_small(value->value) ? ANNOTATION_SIGNED
								: ANNOTATION_POINTER,
			       value->value);
	else
		trf_put_number(&file->inner, ANNOTATION_UNSIGNED, value->value);
	trf_put_message(&file->message, EVENT_ANNOTATION, &file->inner);
}

static void enter(struct trf_timeline *timeline, const struct trf_call_event *entry,
		  size_t argument_count)
{
	struct perfetto *file = timeline->state;
	struct trf_timeline_name *name = &timeline->names.items[entry->function];

	/* Names are numbered in order of use, as functions' numbers vary from run to run. */
	if (!name->number)
		name->number = ++file->name_count;

	uint64_t name_id = name->number;
	if (name->thread == file->sequence && !argument_count) {
		write_plain(timeline, entry->ticks, name_id);
		return;
	}
	if (name->thread != file->sequence) {
		name->thread = file->sequence;
		trf_put_number(&file->inner, NAME_ID, name_id);
		trf_put_bytes(&file->inner, NAME_TEXT, timeline->spellings.begin + name->offset,
			      name->size);
		trf_put_message(&file->message, INTERNED_EVENT_NAME, &file->inner);
		trf_put_message(&file->packet, PACKET_INTERNED, &file->message);
	}
	for (size_t i = 0; i < argument_count; i++)
		put_value(file, &entry[1 + i], i);
	trf_put_number(&file->message, EVENT_NAME_ID, name_id);
	end_event(timeline, entry->ticks, SLICE_BEGIN);
}

static void leave(struct trf_timeline *timeline, const struct trf_call_event *exit)
{
	if (exit->code != TRF_TIMELINE_RESULT) {
		write_plain(timeline, exit->ticks, 0);
		return;
	}
	put_value(timeline->state, exit, 0);
	end_event(timeline, exit->ticks, SLICE_END);
}

static void write_frequency(struct trf_timeline *timeline, uint64_t time, uint64_t hz)
{
	struct perfetto *file = timeline->state;
	uint64_t track = uuid(file->sequence, FREQUENCY_TRACK);

	if (!file->has_frequency) {
		file->has_frequency = true;
		put_text(file, &file->message, TRACK_NAME, "frequency");
		trf_put_number(&file->message, TRACK_PARENT, uuid(file->sequence, THREAD_TRACK));
		put_text(file, &file->inner, COUNTER_UNIT_NAME, "Hz");
		trf_put_message(&file->message, TRACK_COUNTER, &file->inner);
		end_track(timeline, track);
	}
	trf_put_number(&file->message, EVENT_TRACK, track);
	trf_put_number(&file->message, EVENT_COUNTER_VALUE, hz);
	end_event(timeline, time, COUNTER);
}

enum trf_status trf_export_perfetto(struct trf_export *export, struct trf_error *error)
{
	static const struct trf_timeline_format format = {
		.ending = "pftrace",
		.small_call_size = 27,
		.spell = spell,
		.call_size = call_size,
		.begin = begin,
		.begin_track = begin_track,
		.enter = enter,
		.leave = leave,
		.mark = write_mark,
		.frequency = write_frequency,
	};
	struct perfetto file = {0};
	struct trf_out *parts[] = {&file.packet, &file.message, &file.inner, &file.text};
	enum trf_status status = trf_timeline_write(export, &format, &file, error);

	for (size_t i = 0; i < TRF_COUNT(parts); i++)
		if (trf_out_finish(parts[i], NULL) != TRF_OK && status == TRF_OK)
			status = trf_no_memory(error);
	return status;
}

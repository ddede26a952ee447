#include "view/dump/item_text.h"

#include <errno.h>

/* What follows an event's name: a label and the value, in text and in JSON. */
static const struct {
	const char *format, *key;
} details[TRF_EVENT_COUNT] = {
	[TRF_EVENT_CPU_CHANGED] = {"new CPU=%" PRIu64, "cpuId"},
	[TRF_EVENT_CLOCK_TICK] = {"%" PRIu64, "hwClock"},
	[TRF_EVENT_SYNC_POINT] = {"offset = 0x%" PRIx64, "syncPointMetadata"},
	[TRF_EVENT_INTERRUPT] = {"0x%" PRIx64, "interruptedAddress"},
	[TRF_EVENT_PTWRITE] = {"0x%" PRIx64, "payload"},
	[TRF_EVENT_MWAIT] = {"0x%" PRIx64, "hints"},
	[TRF_EVENT_SLEEP] = {"C%" PRIu64, "cState"},
	[TRF_EVENT_WAKE] = {"C%" PRIu64, "cState"},
};

static bool find_values(struct trf_out *out, const struct trf_thread *thread, struct trf_item item,
			struct trf_values *values)
{
	struct trf_values_place place = {0};

	if (trf_event_has_values(item.code))
		place = trf_values_of_item(thread, item.id);
	if (place.kept && !trf_values_describe(place, values))
		trf_out_give_up(out, ENOMEM);
	return place.kept;
}

void trf_out_mark(struct trf_out *out, const struct trf_thread *thread, struct trf_item item)
{
	char text[TRF_ERROR_TEXT_SIZE];
	struct trf_values values;

	if (trf_item_error_text(&item, text) == TRF_OK) {
		trf_out_format(out, "(error) %s", text);
	} else if (find_values(out, thread, item, &values)) {
		trf_out_format(out, "(event) %s [", trf_event_text(item.code));
		trf_out_whole_call(out, &values);
		trf_out_char(out, ']');
	} else if (details[item.code].format) {
		snprintf(text, sizeof(text), details[item.code].format, item.value);
		trf_out_format(out, "(event) %s [%s]", trf_event_text(item.code), text);
	} else {
		trf_out_format(out, "(event) %s", trf_event_text(item.code));
	}
}

void trf_json_put_mark(struct trf_json_out *json, const struct trf_thread *thread,
		       struct trf_item item)
{
	char text[TRF_ERROR_TEXT_SIZE];
	struct trf_values values;

	if (trf_item_error_text(&item, text) == TRF_OK) {
		trf_json_put_string(json, "error", text);
		return;
	}
	trf_json_put_string(json, "event", trf_event_text(item.code));
	if (find_values(json->out, thread, item, &values)) {
		trf_json_put_whole_call(json, &values);
	} else if (item.code == TRF_EVENT_CPU_CHANGED || item.code == TRF_EVENT_CLOCK_TICK) {
		trf_json_put_number(json, details[item.code].key, item.value);
	} else if (details[item.code].key) {
		snprintf(text, sizeof(text), details[item.code].format, item.value);
		trf_json_put_string(json, details[item.code].key, text);
	}
}

static void write_custom(struct trf_out *out, struct trf_calls *calls,
			 const struct trf_call_event *note)
{
	const void *bytes = NULL;
	int32_t type = -1;
	size_t size = 0;

	trf_calls_custom(calls, note, &type, &bytes, &size);
	trf_out_format(out, type < 0 ? "(custom) " : "(custom, type %d) ", type);
	for (const unsigned char *byte = bytes; size--; byte++)
		trf_out_format(out, *byte >= ' ' && *byte < 0x7f ? "%c" : "\\x%02x", *byte);
}

void trf_out_call_note(struct trf_out *out, struct trf_calls *calls,
		       const struct trf_call_event *note)
{
	struct trf_item item = {.id = note->id,
				.value = note->value,
				.kind = note->kind == TRF_CALL_GAP ? TRF_ITEM_ERROR
								   : TRF_ITEM_EVENT,
				.code = note->code};

	if (note->kind == TRF_CALL_CUSTOM)
		write_custom(out, calls, note);
	else if (note->kind == TRF_CALL_ARGUMENT)
		trf_out_format(out, "(argument) %" PRIu64, note->value);
	else if (note->kind == TRF_CALL_FREQUENCY)
		trf_out_format(out, "(frequency) %" PRIu64 " Hz", note->value);
	else
		trf_out_mark(out, calls->thread, item);
}

/* Items as LLDB's `thread trace dump instructions` lists them. */
#include "base/options.h"
#include "output/json.h"
#include "output/listing.h"
#include "trace/cursor.h"

#include <endian.h>

struct dump {
	struct trf_dump_options options;
	struct trf_cursor *cursor;
	struct trf_out out;
	struct trf_json_out json;
	struct trf_listing listing;
	uint64_t context;
	bool follows_error;

	/* The start of a line, up to the last two digits of ids in this hundred. */
	uint64_t hundreds;
	char lead[32];
	size_t lead_size;
};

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

static inline void write_id(struct dump *dump, uint64_t id)
{
	if (id < 100) {
		trf_out_format(&dump->out, "    %" PRIu64 ": ", id);
		return;
	}
	if (id / 100 != dump->hundreds) {
		dump->hundreds = id / 100;
		dump->lead_size =
			snprintf(dump->lead, sizeof(dump->lead), "    %" PRIu64, id / 100);
	}

	char *at = trf_out_room(&dump->out, sizeof(dump->lead));
	const char tail[] = {(char)('0' + id % 100 / 10), (char)('0' + id % 10), ':', ' '};
	memcpy(at, dump->lead, sizeof(dump->lead));
	dump->out.at = mempcpy(at + dump->lead_size, tail, sizeof(tail));
}

/* Eight hexadecimal digits, as bytes in the order they are written. */
static inline uint64_t hex_digits(uint32_t number)
{
	const uint64_t each = 0x0101010101010101;
	uint64_t nibbles = number;

	nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
	nibbles = (nibbles | nibbles << 4) & 15 * each;
	return htobe64(nibbles + '0' * each + ((nibbles + 6 * each) >> 4 & each) * ('a' - '9' - 1));
}

static inline void write_address_line(struct trf_out *out, uint64_t address)
{
	const uint64_t digits[] = {hex_digits(address >> 32), hex_digits(address)};
	char *at = mempcpy(trf_out_room(out, 19), "0x", 2);

	out->at = mempcpy(mempcpy(at, digits, sizeof(digits)), "\n", 1);
}

/* printf would take most of the time of a dump. */
static void write_decimal(struct trf_out *out, double number, unsigned places, uint64_t scale)
{
	uint64_t whole = (uint64_t)number;
	uint64_t fraction =
		(uint64_t)__builtin_rintl((long double)(number - (double)whole) * scale);

	trf_out_number(out, whole + fraction / scale);

	char *point = trf_out_room(out, 21);
	trf_out_number(out, scale + fraction % scale);
	*point = '.';
	out->at = point + 1 + places;
}

static enum trf_status write_time(struct dump *dump, uint64_t id)
{
	struct trf_out *out = &dump->out;
	bool is_text = dump->options.style == TRF_DUMP_TEXT;
	double time_ns;
	enum trf_status status = trf_cursor_time_of(dump->cursor, id, &time_ns);

	if (!is_text)
		trf_json_key(&dump->json, "timestamp_ns");
	if (status != TRF_OK) {
		trf_out_string(out, is_text ? "[unavailable] " : "null");
		return status == TRF_ERROR_UNAVAILABLE ? TRF_OK : status;
	}
	trf_out_char(out, is_text ? '[' : '"');
	write_decimal(out, TRF_MAX(time_ns, 0), is_text ? 3 : 6, is_text ? 1000 : 1000000);
	trf_out_string(out, is_text ? " ns] " : "\"");
	return TRF_OK;
}

static enum trf_status write_text_mark(struct dump *dump, const struct trf_item *item, uint64_t id)
{
	struct trf_out *out = &dump->out;
	char message[TRF_ERROR_TEXT_SIZE];

	if (item->kind == TRF_ITEM_ERROR && !dump->follows_error)
		trf_out_string(out, "    ...missing instructions\n");
	dump->follows_error = item->kind == TRF_ITEM_ERROR;
	write_id(dump, id);
	if (dump->options.time)
		TRF_TRY(write_time(dump, id));
	if (trf_item_error_text(item, message) == TRF_OK) {
		trf_out_format(out, "(error) %s\n", message);
	} else if (details[item->code].format) {
		snprintf(message, sizeof(message), details[item->code].format, item->value);
		trf_out_format(out, "(event) %s [%s]\n", trf_event_text(item->code), message);
	} else {
		trf_out_format(out, "(event) %s\n", trf_event_text(item->code));
	}
	return TRF_OK;
}

static inline enum trf_status write_text(struct dump *dump, const struct trf_item *item,
					 uint64_t id)
{
	const struct trf_listed *listed = NULL;

	if (item->kind != TRF_ITEM_INSTRUCTION)
		return write_text_mark(dump, item, id);
	dump->follows_error = false;
	if (!dump->options.raw) {
		listed = trf_listing_get(&dump->listing, dump->cursor->portion->view, item);
		if (!listed)
			return TRF_ERROR_MEMORY;
		if (listed->context != dump->context)
			trf_out_bytes(&dump->out, dump->listing.text.begin + listed->offset,
				      listed->context_size);
		dump->context = listed->context;
	}
	write_id(dump, id);
	if (dump->options.time)
		TRF_TRY(write_time(dump, id));
	if (listed)
		trf_out_bytes(&dump->out,
			      dump->listing.text.begin + listed->offset + listed->context_size,
			      listed->size);
	else
		write_address_line(&dump->out, item->value);
	return TRF_OK;
}

static void write_json_event(struct trf_json_out *json, const struct trf_item *item)
{
	const char *key = details[item->code].key;
	char text[64];

	trf_json_put_string(json, "event", trf_event_text(item->code));
	if (item->code == TRF_EVENT_CPU_CHANGED || item->code == TRF_EVENT_CLOCK_TICK) {
		trf_json_put_number(json, key, item->value);
	} else if (key) {
		snprintf(text, sizeof(text), details[item->code].format, item->value);
		trf_json_put_string(json, key, text);
	}
}

static enum trf_status write_json_instruction(struct dump *dump, const struct trf_item *item)
{
	const uint64_t digits[] = {hex_digits(item->value >> 32), hex_digits(item->value)};
	size_t zeros = __builtin_clzll(item->value | 1) / 4;

	trf_json_key(&dump->json, "loadAddress");
	trf_out_string(&dump->out, "\"0x");
	trf_out_bytes(&dump->out, (const char *)digits + zeros, sizeof(digits) - zeros);
	trf_out_char(&dump->out, '"');
	if (dump->options.raw)
		return TRF_OK;

	const struct trf_listed *listed =
		trf_listing_get(&dump->listing, dump->cursor->portion->view, item);
	if (!listed)
		return TRF_ERROR_MEMORY;
	trf_out_bytes(&dump->out, dump->listing.text.begin + listed->offset, listed->size);
	return TRF_OK;
}

static enum trf_status write_json(struct dump *dump, const struct trf_item *item, uint64_t id)
{
	char message[TRF_ERROR_TEXT_SIZE];

	trf_json_begin(&dump->json, NULL, '{');
	trf_json_put_number(&dump->json, "id", id);
	if (dump->options.time)
		TRF_TRY(write_time(dump, id));
	if (item->kind == TRF_ITEM_INSTRUCTION)
		TRF_TRY(write_json_instruction(dump, item));
	else if (trf_item_error_text(item, message) == TRF_OK)
		trf_json_put_string(&dump->json, "error", message);
	else
		write_json_event(&dump->json, item);
	trf_json_end(&dump->json, '}');
	return TRF_OK;
}

static enum trf_status write_items(struct dump *dump)
{
	const struct trf_dump_options *options = &dump->options;
	struct trf_cursor *cursor = dump->cursor;
	const bool shows[] = {true, options->events || options->only_events, !options->only_events};
	unsigned counted = options->only_events ? TRF_ITEM_EVENT : TRF_ITEM_INSTRUCTION;
	uint64_t left = options->count ? options->count : UINT64_MAX;
	uint64_t step = cursor->forwards ? 1 : UINT64_MAX;

	while (left && trf_cursor_has_item(cursor) && !dump->out.failure) {
		if (options->only_events)
			TRF_TRY(trf_cursor_skip_instructions(cursor));
		if (!trf_cursor_has_item(cursor))
			break;
		TRF_TRY(trf_cursor_load(cursor));

		uint64_t id = cursor->position;
		for (; left && id - cursor->window_id < cursor->window_count; id += step) {
			const struct trf_item *item = &cursor->window[id - cursor->window_id];

			if (shows[item->kind])
				TRF_TRY(options->style == TRF_DUMP_TEXT
						? write_text(dump, item, id)
						: write_json(dump, item, id));
			left -= item->kind == counted;
		}
		cursor->position = (int64_t)id;
	}
	return TRF_OK;
}

/* LLDB counts a process's threads from 1. */
static unsigned number_in_process(const struct trf_thread *thread)
{
	unsigned number = 1;

	for (uint32_t i = 0; i < thread->number; i++)
		number += thread->trace->threads.items[i]->space == thread->space;
	return number;
}

enum trf_status trf_write_dump(struct trf_cursor *cursor, const struct trf_dump_options *options,
			       FILE *stream, struct trf_error *error)
{
	struct dump dump = {.cursor = cursor, .out.stream = stream};

	TRF_REQUIRE(cursor && stream, error);
	TRF_TAKE_OPTIONS(&dump.options, options, error);
	dump.listing.options = &dump.options;
	dump.json = (struct trf_json_out){.out = &dump.out,
					  .pretty = dump.options.style == TRF_DUMP_PRETTY_JSON};

	bool is_text = dump.options.style == TRF_DUMP_TEXT;
	if (is_text)
		trf_out_format(&dump.out, "thread #%u: tid = %" PRId64 "\n",
			       number_in_process(cursor->thread), cursor->thread->tid);
	else
		trf_json_begin(&dump.json, NULL, '[');

	enum trf_status status = write_items(&dump);
	if (!is_text)
		trf_json_end(&dump.json, ']');
	else if (!trf_cursor_has_item(cursor))
		trf_out_string(&dump.out, "    no more data\n");
	trf_listing_free(&dump.listing);
	TRF_TRY(trf_out_finish(&dump.out, error));
	return status == TRF_OK ? TRF_OK
				: trf_fail(error, status, "%s: cannot read item %" PRId64 ": %s",
					   cursor->thread->trace->path, cursor->position,
					   trf_status_text(status));
}

#include "view/dump/dump_items.h"

#include "view/dump/item_text.h"

static inline void write_id(struct trf_dump *dump, uint64_t id)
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

static inline void write_address_line(struct trf_out *out, uint64_t address)
{
	char *at = mempcpy(trf_out_room(out, 2 + TRF_NUMBER_ROOM), "0x", 2);

	out->at = mempcpy(trf_write_hex(at, address, 16), "\n", 1);
}

static enum trf_status write_time(struct trf_dump *dump, uint64_t id)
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
	trf_out_decimal(out, TRF_MAX(time_ns, 0), is_text ? 3 : 6);
	trf_out_string(out, is_text ? " ns] " : "\"");
	return TRF_OK;
}

static struct trf_item with_id(struct trf_item item, uint64_t id)
{
	item.id = id;
	return item;
}

static enum trf_status write_text_mark(struct trf_dump *dump, const struct trf_item *item,
				       uint64_t id)
{
	struct trf_out *out = &dump->out;

	if (item->kind == TRF_ITEM_ERROR && !dump->follows_error)
		trf_out_string(out, TRF_DUMP_MISSING_LINE);
	dump->follows_error = item->kind == TRF_ITEM_ERROR;
	write_id(dump, id);
	if (dump->options.time)
		TRF_TRY(write_time(dump, id));
	trf_out_mark(out, dump->cursor->thread, with_id(*item, id));
	trf_out_char(out, '\n');
	return TRF_OK;
}

static inline enum trf_status write_text(struct trf_dump *dump, const struct trf_item *item,
					 uint64_t id)
{
	const struct trf_listed *listed = NULL;

	if (item->kind != TRF_ITEM_INSTRUCTION)
		return write_text_mark(dump, item, id);
	dump->follows_error = false;
	if (!dump->options.raw) {
		listed = trf_listing_get(&dump->listing, dump->cursor->chunk->layout, item);
		if (!listed)
			return TRF_ERROR_MEMORY;
		if (!dump->context)
			dump->first_context = (struct trf_first_context){
				listed->context, trf_out_size(&dump->out), listed->context_size};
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

static enum trf_status write_json_instruction(struct trf_dump *dump, const struct trf_item *item)
{
	trf_json_key(&dump->json, "loadAddress");
	trf_out_string(&dump->out, "\"0x");
	trf_out_hex(&dump->out, item->value, 1);
	trf_out_char(&dump->out, '"');
	if (dump->options.raw)
		return TRF_OK;

	const struct trf_listed *listed =
		trf_listing_get(&dump->listing, dump->cursor->chunk->layout, item);
	if (!listed)
		return TRF_ERROR_MEMORY;
	trf_out_bytes(&dump->out, dump->listing.text.begin + listed->offset, listed->size);
	return TRF_OK;
}

static enum trf_status write_json(struct trf_dump *dump, const struct trf_item *item, uint64_t id)
{
	trf_json_begin(&dump->json, NULL, '{');
	trf_json_put_number(&dump->json, "id", id);
	if (dump->is_merged)
		trf_json_put_signed(&dump->json, "tid", dump->cursor->thread->tid);
	if (dump->options.time)
		TRF_TRY(write_time(dump, id));
	if (item->kind == TRF_ITEM_INSTRUCTION)
		TRF_TRY(write_json_instruction(dump, item));
	else
		trf_json_put_mark(&dump->json, dump->cursor->thread, with_id(*item, id));
	trf_json_end(&dump->json, '}');
	return TRF_OK;
}

enum trf_status trf_dump_items(struct trf_dump *dump, uint64_t id, size_t count)
{
	const struct trf_cursor *cursor = dump->cursor;
	uint64_t step = cursor->forwards ? 1 : UINT64_MAX;
	bool is_text = dump->options.style == TRF_DUMP_TEXT;

	for (; count--; id += step) {
		const struct trf_item *item = &cursor->window[id - cursor->window_id];

		TRF_TRY(is_text ? write_text(dump, item, id) : write_json(dump, item, id));
	}
	return TRF_OK;
}

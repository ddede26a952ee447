/* A thread's items one by one, for a call's listing and for the timeline's deepest zooms. */
#include "binary/elf/instruction.h"
#include "index/index.h"
#include "query/items/cursor.h"
#include "query/prepare.h"
#include "view/dump/item_text.h"
#include "view/html/parameters.h"
#include "view/html/timeline.h"

enum { MOST_ITEMS = 2000 };

struct listing {
	struct trf_report *report;
	struct trf_cursor *cursor;
	bool is_timed;
	struct trf_out text; /* Of the item at hand. */
};

/* When an item was complete, on the timeline's axis. */
static enum trf_status find_end(const struct listing *listing, uint64_t id, uint64_t *ticks)
{
	uint64_t tsc;

	*ticks = id + 1;
	if (!listing->is_timed)
		return TRF_OK;
	TRF_TRY(trf_cursor_tsc_of(listing->cursor, id, &tsc));
	*ticks = tsc - TRF_MIN(tsc, listing->report->trace->first_tsc);
	return TRF_OK;
}

/* The first item that ends at @p ticks or later. It may be one past the last. */
static enum trf_status find_first(const struct listing *listing, uint64_t ticks, uint64_t *id)
{
	const struct trf_index *index = &listing->cursor->thread->index;
	uint64_t high = index->items, tsc = ticks + listing->report->trace->first_tsc;

	*id = 0;
	if (listing->is_timed && ticks) {
		size_t earlier = TRF_COUNT_UP_TO(&index->chunks, start_tsc, tsc - 1);

		*id = earlier ? index->chunks.items[earlier - 1].first_id : 0;
		high = earlier < index->chunks.count ? index->chunks.items[earlier].first_id : high;
	}
	while (*id < high) {
		uint64_t middle = *id + (high - *id) / 2, end;

		TRF_TRY(find_end(listing, middle, &end));
		if (end >= ticks)
			high = middle;
		else
			*id = middle + 1;
	}
	return TRF_OK;
}

static bool put_instruction(struct listing *listing, const struct trf_item *item)
{
	struct trf_layout layout = listing->cursor->chunk->layout;
	struct trf_place place = trf_layout_place(layout, item->value);
	struct trf_json_out *json = &listing->report->json;
	struct trf_instruction_text text;
	struct trf_description at;
	const char *name;

	if (!place.module || !trf_describe(layout, item->value, &at) ||
	    !trf_describe_function(&at, &name) ||
	    !trf_code_format(
		    (struct trf_code_at){place.module->binary.file.data + place.file_offset,
					 item->size, item->value, item->code},
		    false, &text))
		return false;
	trf_out_format(&listing->text, "%s%s%s", text.mnemonic, *text.operands ? " " : "",
		       text.operands);
	trf_json_put_true(json, "isInstruction");
	trf_json_put_format(json, "address", "\"0x%" PRIx64 "\"", item->value);
	trf_json_put_number(
		json, "name",
		trf_report_name(listing->report, name ? name : "[unknown]", place.module->name));
	if (at.source.path && at.source.line) {
		trf_json_put_string(json, "path", at.source.path);
		trf_json_put_number(json, "line", at.source.line);
	}
	return true;
}

static enum trf_status put_item(struct listing *listing, uint64_t id)
{
	struct trf_json_out *json = &listing->report->json;
	struct trf_item item;
	uint64_t end;

	TRF_TRY(find_end(listing, id, &end));
	TRF_TRY(trf_cursor_go_to_id(listing->cursor, id));
	TRF_TRY(trf_cursor_item(listing->cursor, &item));
	trf_json_begin(json, NULL, '{');
	trf_json_put_number(json, "id", id);
	trf_json_put_number(json, "end", end);
	listing->text.at = listing->text.begin;
	if (item.kind != TRF_ITEM_INSTRUCTION)
		trf_out_mark(&listing->text, listing->cursor->thread, item);
	else if (!put_instruction(listing, &item))
		return TRF_ERROR_MEMORY;
	trf_out_char(&listing->text, 0);
	if (listing->text.failure)
		return TRF_ERROR_MEMORY;
	trf_json_put_string(json, "text", listing->text.begin);
	trf_json_end(json, '}');
	return TRF_OK;
}

/* The ids that the parameters ask for. Ticks bring one more item on each side. */
static enum trf_status choose(const struct listing *listing, uint64_t *first, uint64_t *end,
			      struct trf_error *error)
{
	const struct trf_report *report = listing->report;
	uint64_t from, to;

	if (trf_report_text(report, "id")) {
		TRF_TRY(trf_report_needed(report, "id", first, error));
		TRF_TRY(trf_report_needed(report, "count", end, error));
		*end = *first + TRF_MIN(*end, MOST_ITEMS);
		return TRF_OK;
	}
	TRF_TRY(trf_report_needed(report, "from", &from, error));
	TRF_TRY(trf_report_needed(report, "to", &to, error));
	TRF_TRY(trf_explain(error, find_first(listing, from, first)));
	TRF_TRY(trf_explain(error, find_first(listing, to + 1, end)));
	*first -= *first > 0;
	++*end;
	return TRF_OK;
}

static enum trf_status put_items(struct listing *listing, struct trf_error *error)
{
	struct trf_json_out *json = &listing->report->json;
	uint64_t first, end;

	TRF_TRY(choose(listing, &first, &end, error));
	end = TRF_MIN(end, listing->cursor->thread->index.items);
	if (end > first + MOST_ITEMS) {
		trf_json_put_true(json, "isCut");
		end = first;
	}
	trf_cursor_set_forwards(listing->cursor, true);
	trf_json_begin(json, "items", '[');
	for (uint64_t id = first; id < end; id++)
		TRF_TRY(trf_explain(error, put_item(listing, id)));
	trf_json_end(json, ']');
	return TRF_OK;
}

enum trf_status trf_report_instructions(struct trf_report *report, struct trf_error *error)
{
	struct listing listing = {.report = report};
	struct trf_thread *thread;
	bool untimed;

	TRF_TRY(trf_trace_need_items(report->trace, error));
	TRF_TRY(trf_report_axis(report, &untimed, error));
	TRF_TRY(trf_report_thread(report, &thread, error));
	TRF_TRY(trf_query_decode(report->trace, report->monitor, error));
	TRF_TRY(trf_cursor_open(thread, &listing.cursor, error));
	listing.is_timed = !untimed && report->trace->first_tsc;

	enum trf_status status = put_items(&listing, error);
	trf_out_finish(&listing.text, NULL);
	trf_cursor_close(listing.cursor);
	return status;
}

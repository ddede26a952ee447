#include "query/items/cursor.h"

#include "base/options.h"
#include "binary/space/describe.h"
#include "index/index.h"
#include "stack/replay/replay.h"

/* Going backwards, each window costs a fast walk from the start of its segment. */
enum { FIRST_STRIDE = 64, FORWARD_STRIDE = 1024, BACKWARD_STRIDE = 1 << 18, STRIDE_GROWTH = 4 };

enum trf_status trf_cursor_open(struct trf_thread *thread, struct trf_cursor **out,
				struct trf_error *error)
{
	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(thread, error);

	const struct trf_source *source = trf_source_with(thread->trace, TRF_STREAM_ITEMS);
	if (!source)
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no Intel PT, and so no instructions", thread->trace->path);
	TRF_TRY(trf_trace_decode(thread->trace, error));

	struct trf_cursor *cursor = calloc(1, sizeof(*cursor));
	if (!cursor || !(cursor->reader = source->kind->open_items(source->state))) {
		free(cursor);
		return trf_no_memory(error);
	}
	cursor->thread = thread;
	cursor->position = (int64_t)thread->index.items - 1;
	*out = cursor;
	return TRF_OK;
}

void trf_cursor_close(struct trf_cursor *cursor)
{
	if (!cursor)
		return;
	cursor->reader->close(cursor->reader);
	if (cursor->replay)
		trf_replay_free(cursor->replay);
	free(cursor->replay);
	free(cursor);
}

enum trf_status trf_cursor_load(struct trf_cursor *cursor)
{
	if (!cursor)
		return TRF_ERROR_ARGUMENT;

	uint64_t id = cursor->position;
	if (id - cursor->window_id < cursor->window_count)
		return TRF_OK;
	if (!trf_cursor_has_item(cursor))
		return TRF_ERROR_NO_ITEM;

	const struct trf_index *index = &cursor->thread->index;
	const struct trf_chunk *chunk = trf_index_find(index, id);
	uint64_t from = id, to = id + 1;

	if (id + 1 == cursor->window_id) {
		cursor->stride = TRF_MIN(STRIDE_GROWTH * cursor->stride, BACKWARD_STRIDE);
		from -= TRF_MIN(cursor->stride, id - chunk->first_id);
	} else {
		bool in_order =
			cursor->window_count && id == cursor->window_id + cursor->window_count;

		cursor->stride = in_order ? FORWARD_STRIDE : FIRST_STRIDE;
		to = TRF_MIN(id + cursor->stride, trf_chunk_end(index, chunk));
	}
	cursor->window_count = 0;
	cursor->window = &chunk->item;
	if (chunk->segment.buffer) {
		uint64_t shift = chunk->first_item - chunk->first_id;

		TRF_TRY(cursor->reader->list(cursor->reader, &chunk->segment, from + shift,
					     to + shift, &cursor->window));
	}
	cursor->chunk = chunk;
	cursor->window_id = from;
	cursor->window_count = to - from;
	return TRF_OK;
}

void trf_cursor_begin_range(struct trf_cursor *cursor, uint64_t from, uint64_t to)
{
	cursor->position = (int64_t)(cursor->forwards ? from : to - 1);
	if (cursor->forwards)
		return;

	/* As if it had come a long way backwards, so that the next window takes in the range. */
	cursor->window_id = to;
	cursor->window_count = 0;
	cursor->stride = (to - from + STRIDE_GROWTH - 1) / STRIDE_GROWTH;
}

enum trf_status trf_cursor_skip_instructions(struct trf_cursor *cursor)
{
	const struct trf_index *index = &cursor->thread->index;

	while (trf_cursor_has_item(cursor)) {
		const struct trf_chunk *chunk = trf_index_find(index, cursor->position);
		uint64_t shift = chunk->first_item - chunk->first_id;
		int64_t first = (int64_t)chunk->first_id,
			end = (int64_t)trf_chunk_end(index, chunk);

		if (!chunk->segment.buffer)
			break;

		const struct trf_walk *survey =
			cursor->reader->survey(cursor->reader, &chunk->segment, chunk->first_item);
		if (!survey)
			return TRF_ERROR_MEMORY;

		/* A context mark has the index of the item after it, and only starts a chunk. */
		size_t at = TRF_COUNT_UP_TO(&survey->marks, item, cursor->position + shift);
		if (survey->marks.items[at - 1].item == cursor->position + shift &&
		    survey->marks.items[at - 1].kind != TRF_MARK_CONTEXT)
			break;
		at -= !cursor->forwards;

		bool is_inside = at < survey->marks.count &&
				 survey->marks.items[at].kind != TRF_MARK_CONTEXT;
		int64_t outside = cursor->forwards ? end : first - 1;
		cursor->position =
			is_inside ? (int64_t)(survey->marks.items[at].item - shift) : outside;
	}
	return TRF_OK;
}

void trf_cursor_set_forwards(struct trf_cursor *cursor, bool forwards)
{
	if (cursor)
		cursor->forwards = forwards;
}

bool trf_cursor_is_forwards(const struct trf_cursor *cursor)
{
	return cursor && cursor->forwards;
}

bool trf_cursor_has_id(const struct trf_cursor *cursor, uint64_t id)
{
	return cursor && id < cursor->thread->index.items;
}

bool trf_cursor_has_item(const struct trf_cursor *cursor)
{
	return cursor && trf_cursor_has_id(cursor, cursor->position);
}

int64_t trf_cursor_position(const struct trf_cursor *cursor)
{
	return cursor ? cursor->position : -1;
}

bool trf_cursor_next(struct trf_cursor *cursor)
{
	return trf_cursor_seek(cursor, trf_cursor_is_forwards(cursor) ? 1 : -1, TRF_SEEK_HERE) ==
	       TRF_OK;
}

enum trf_status trf_cursor_seek(struct trf_cursor *cursor, int64_t offset,
				enum trf_seek_origin origin)
{
	if (!cursor || (unsigned)origin > TRF_SEEK_END)
		return TRF_ERROR_ARGUMENT;

	const int64_t origins[] = {0, cursor->position, (int64_t)cursor->thread->index.items - 1};
	if (__builtin_add_overflow(origins[origin], offset, &offset))
		return TRF_ERROR_ARGUMENT;
	cursor->position = offset;
	return trf_cursor_has_item(cursor) ? TRF_OK : TRF_ERROR_NO_ITEM;
}

enum trf_status trf_cursor_go_to_id(struct trf_cursor *cursor, uint64_t id)
{
	if (!trf_cursor_has_id(cursor, id))
		return cursor ? TRF_ERROR_NO_ITEM : TRF_ERROR_ARGUMENT;
	cursor->position = (int64_t)id;
	return TRF_OK;
}

enum trf_status trf_cursor_item(struct trf_cursor *cursor, struct trf_item *item)
{
	if (!item)
		return TRF_ERROR_ARGUMENT;
	TRF_TRY(trf_cursor_load(cursor));
	*item = cursor->window[cursor->position - cursor->window_id];
	item->id = cursor->position;
	return TRF_OK;
}

enum trf_status trf_cursor_read(struct trf_cursor *cursor, struct trf_item *items, size_t capacity,
				size_t *count)
{
	if (!cursor || !count || (!items && capacity))
		return TRF_ERROR_ARGUMENT;
	for (*count = 0; *count < capacity && trf_cursor_has_item(cursor);) {
		TRF_TRY(trf_cursor_load(cursor));

		uint64_t id = cursor->position, at = id - cursor->window_id;
		uint64_t step = cursor->forwards ? 1 : UINT64_MAX;
		size_t ready = cursor->forwards ? cursor->window_count - at : at + 1;
		size_t end = *count + TRF_MIN(ready, capacity - *count);
		const struct trf_item *window = cursor->window;

		for (size_t i = *count; i < end; i++, id += step, at += step) {
			items[i] = window[at];
			items[i].id = id;
		}
		*count = end;
		cursor->position = (int64_t)id;
	}
	return TRF_OK;
}

static enum trf_status item_of_kind(struct trf_cursor *cursor, enum trf_item_kind kind,
				    const void *out, struct trf_item *item)
{
	if (!out)
		return TRF_ERROR_ARGUMENT;
	TRF_TRY(trf_cursor_item(cursor, item));
	return item->kind == kind ? TRF_OK : TRF_ERROR_WRONG_KIND;
}

enum trf_status trf_cursor_address(struct trf_cursor *cursor, uint64_t *address)
{
	struct trf_item item;

	TRF_TRY(item_of_kind(cursor, TRF_ITEM_INSTRUCTION, address, &item));
	*address = item.value;
	return TRF_OK;
}

enum trf_status trf_cursor_event(struct trf_cursor *cursor, enum trf_event *event)
{
	struct trf_item item;

	TRF_TRY(item_of_kind(cursor, TRF_ITEM_EVENT, event, &item));
	*event = item.code;
	return TRF_OK;
}

enum trf_status trf_cursor_error(struct trf_cursor *cursor, char text[TRF_ERROR_TEXT_SIZE])
{
	struct trf_item item;

	TRF_TRY(item_of_kind(cursor, TRF_ITEM_ERROR, text, &item));
	return trf_item_error_text(&item, text);
}

enum trf_status trf_cursor_sync_offset(struct trf_cursor *cursor, uint64_t *offset)
{
	struct trf_item item;

	TRF_TRY(item_of_kind(cursor, TRF_ITEM_EVENT, offset, &item));
	if (item.code != TRF_EVENT_SYNC_POINT)
		return TRF_ERROR_WRONG_KIND;
	*offset = item.value;
	return TRF_OK;
}

static enum trf_status latest(const struct trf_cursor *cursor, const trf_stamps *stamps,
			      uint64_t *value)
{
	if (!trf_cursor_has_item(cursor))
		return TRF_ERROR_NO_ITEM;

	const struct trf_stamp *stamp = trf_stamp_at(stamps, cursor->position);
	if (!stamp)
		return TRF_ERROR_UNAVAILABLE;
	*value = stamp->value;
	return TRF_OK;
}

enum trf_status trf_cursor_cpu(struct trf_cursor *cursor, uint32_t *cpu)
{
	uint64_t value;

	if (!cursor || !cpu)
		return TRF_ERROR_ARGUMENT;
	TRF_TRY(latest(cursor, &cursor->thread->index.cpus, &value));
	*cpu = value;
	return TRF_OK;
}

enum trf_status trf_cursor_hardware_clock(struct trf_cursor *cursor, uint64_t *tsc)
{
	return cursor && tsc ? latest(cursor, &cursor->thread->index.ticks, tsc)
			     : TRF_ERROR_ARGUMENT;
}

enum trf_status trf_cursor_location(struct trf_cursor *cursor, struct trf_location *location)
{
	struct trf_item item;
	struct trf_description found;

	TRF_TRY(item_of_kind(cursor, TRF_ITEM_INSTRUCTION, location, &item));
	if (!trf_describe(cursor->chunk->layout, item.value, &found))
		return TRF_ERROR_MEMORY;
	*location = trf_description_location(&found);
	return TRF_OK;
}

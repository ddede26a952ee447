/* The stack at an item, as frames that a user can read. */
#include "base/options.h"
#include "binary/space/describe.h"
#include "query/items/cursor.h"
#include "stack/replay/replay.h"

#include <tracefold/explore.h>

struct listing {
	struct trf_stack_frame *frames;
	size_t capacity, count;
	bool inlines;
};

static void list(struct listing *listing, struct trf_stack_frame frame,
		 const struct trf_source_position *source)
{
	frame.source = source->path;
	frame.line = source->line;
	frame.column = source->column;
	if (listing->count < listing->capacity)
		listing->frames[listing->count] = frame;
	listing->count++;
}

/* @p place is an address inside the instruction that is running in the frame, or 0. */
static bool list_call(struct listing *listing, const struct trf_cursor *cursor,
		      const struct trf_open_call *call, uint64_t address, uint64_t place)
{
	struct trf_description found = {0};
	struct trf_scope scope = {0};

	if (listing->count < listing->capacity &&
	    !trf_scope_describe(&cursor->thread->trace->functions, call->function, &scope))
		return false;
	if (place && (listing->inlines || listing->count < listing->capacity) &&
	    !trf_describe(cursor->chunk->layout, place, &found))
		return false;

	struct trf_stack_frame frame = {
		.image = scope.image, .address = address, .is_inlined = true};
	while (found.source.inlined_instance) {
		frame.function =
			found.source.inlined_name ? found.source.inlined_name : "[inlined]";
		if (listing->inlines)
			list(listing, frame, &found.source);
		if (!trf_describe_caller(&found))
			return false;
	}
	frame.function = scope.name;
	frame.is_inlined = false;
	frame.is_handler = call->is_handler;
	list(listing, frame, &found.source);
	return true;
}

static uint64_t address_of(const struct trf_graph *graph, struct trf_layout layout, uint32_t run)
{
	const struct trf_mapping *mapping =
		run >= TRF_FIRST_RUN ? trf_layout_find_image(layout, graph->runs[run].image) : NULL;

	return mapping ? mapping->start + graph->runs[run].offset : 0;
}

static bool list_stack(struct listing *listing, const struct trf_cursor *cursor,
		       const struct trf_graph *graph, const struct trf_item *item)
{
	const trf_open_calls *stack = &cursor->replay->stack;
	bool has_address = item->kind == TRF_ITEM_INSTRUCTION;
	struct trf_layout layout =
		cursor->chunk->segment.buffer ? cursor->chunk->layout : (struct trf_layout){0};
	uint64_t address = has_address ? item->value : 0, place = address;

	for (size_t depth = stack->count; depth--;) {
		const struct trf_open_call *call = &stack->items[depth];

		if (!list_call(listing, cursor, call, address, place))
			return false;
		address = address_of(graph, layout, call->link);
		place = address - (address && !call->is_handler);
	}
	return true;
}

enum trf_status trf_cursor_stack(struct trf_cursor *cursor, bool inlines,
				 struct trf_stack_frame *frames, size_t capacity, size_t *count,
				 struct trf_error *error)
{
	struct listing listing = {frames, capacity, 0, inlines};
	const struct trf_history *history;
	struct trf_replay_step step = {.kind = TRF_REPLAY_MOVE};
	struct trf_item item;

	TRF_REQUIRE(cursor && count && (frames || !capacity), error);
	*count = 0;

	enum trf_status status = trf_cursor_item(cursor, &item);
	if (status != TRF_OK)
		return trf_fail(error, status, "item %" PRId64 ": %s", cursor->position,
				trf_status_text(status));
	TRF_TRY(trf_history_get(cursor->thread->trace, false, NULL, &history, error));
	if (!cursor->replay)
		cursor->replay = calloc(1, sizeof(*cursor->replay));

	struct trf_range range = {cursor->thread, item.id, .to_id = item.id + 1};
	bool has_memory = cursor->replay && trf_replay_start(cursor->replay, range, history, false);
	while (has_memory && step.kind != TRF_REPLAY_END) {
		struct trf_transfer_row plain = trf_replay_plain(cursor->replay, item.id);

		for (size_t i = 0; i < plain.count; i++)
			trf_replay_follow(&cursor->replay->stack, history->table->graph.owners,
					  &plain.transfers[i]);
		has_memory = trf_replay_next(cursor->replay, item.id, &step);
	}
	if (!has_memory || !list_stack(&listing, cursor, &history->table->graph, &item))
		return trf_no_memory(error);
	*count = listing.count;
	return TRF_OK;
}

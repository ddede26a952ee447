#include "breakpoints.h"

#include <stdlib.h>
#include <string.h>

/* So many items are looked at one by one. A search costs a pass for each new set of addresses. */
enum { NEAR_ITEMS = 8192 };

static size_t count_below(const struct addresses *set, uint64_t address)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->items[middle] < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool addresses_have(const struct addresses *set, uint64_t address)
{
	size_t at = count_below(set, address);

	return at < set->count && set->items[at] == address;
}

enum trf_status addresses_add(struct addresses *set, uint64_t address)
{
	if (addresses_have(set, address))
		return TRF_OK;
	if (set->count == set->capacity) {
		uint64_t *items = reallocarray(set->items, 2 * set->count + 8, sizeof(*items));

		if (!items)
			return TRF_ERROR_MEMORY;
		set->items = items;
		set->capacity = 2 * set->count + 8;
	}

	size_t at = count_below(set, address);
	memmove(set->items + at + 1, set->items + at, (set->count++ - at) * sizeof(address));
	set->items[at] = address;
	return TRF_OK;
}

void addresses_remove(struct addresses *set, uint64_t address)
{
	size_t at = count_below(set, address);

	if (addresses_have(set, address))
		memmove(set->items + at, set->items + at + 1,
			(--set->count - at) * sizeof(address));
}

static void drop_search(struct breakpoints *breakpoints)
{
	trf_search_close(breakpoints->search);
	trf_monitor_free(breakpoints->monitor);
	breakpoints->search = NULL;
	breakpoints->monitor = NULL;
	breakpoints->searched.count = 0;
}

void breakpoints_close(struct breakpoints *breakpoints)
{
	drop_search(breakpoints);
	free(breakpoints->inserted.items);
	free(breakpoints->of_user.items);
	free(breakpoints->ignored.items);
	free(breakpoints->active.items);
	free(breakpoints->searched.items);
}

enum trf_status breakpoints_activate(struct breakpoints *breakpoints, uint64_t start,
				     uint64_t unwanted)
{
	breakpoints->active.count = 0;
	for (size_t i = 0; i < breakpoints->inserted.count; i++) {
		uint64_t address = breakpoints->inserted.items[i];

		if (addresses_have(&breakpoints->of_user, address) ||
		    (address != unwanted && !addresses_have(&breakpoints->ignored, address)))
			TRY(addresses_add(&breakpoints->active, address));
	}
	return addresses_have(&breakpoints->of_user, start)
		       ? addresses_add(&breakpoints->active, start)
		       : TRF_OK;
}

static enum trf_status open_search(struct breakpoints *breakpoints, struct trf_trace *trace)
{
	const struct addresses *active = &breakpoints->active;
	struct trf_query *queries = calloc(active->count, sizeof(*queries));
	const struct trf_query **list = calloc(active->count, sizeof(*list));
	struct trf_search_options options = {.size = sizeof(options),
					     .monitor = breakpoints->monitor};
	enum trf_status status = TRF_ERROR_MEMORY;

	if (queries && list) {
		for (size_t i = 0; i < active->count; i++) {
			queries[i] = (struct trf_query){sizeof(*queries), TRF_QUERY_ADDRESS,
							.number = active->items[i]};
			list[i] = &queries[i];
		}
		status = trf_search_open_any(trace, list, active->count, &options,
					     &breakpoints->search, NULL);
	}
	free(queries);
	free(list);
	return status;
}

static enum trf_status renew_search(struct breakpoints *breakpoints, struct trf_trace *trace)
{
	const struct addresses *active = &breakpoints->active;

	if (active->count == breakpoints->searched.count &&
	    !memcmp(active->items, breakpoints->searched.items, active->count * sizeof(uint64_t)))
		return TRF_OK;
	drop_search(breakpoints);
	breakpoints->search_number++;
	TRY(trf_monitor_new(&breakpoints->progress, &breakpoints->monitor, NULL));
	TRY(open_search(breakpoints, trace));
	for (size_t i = 0; i < active->count; i++)
		TRY(addresses_add(&breakpoints->searched, active->items[i]));
	return TRF_OK;
}

/* Every step of a `next` asks about the same distant breakpoint, so the answer is kept. */
static enum trf_status search_far(struct breakpoints *breakpoints, struct track *track,
				  int64_t from, bool forwards, int64_t *id)
{
	struct clear_stretch *clear = &track->clear;
	int direction = forwards ? 1 : -1;

	if (clear->search_number != breakpoints->search_number || clear->forwards != forwards ||
	    (from - clear->from) * direction < 0 || (clear->hit - from) * direction < 0) {
		trf_cursor_set_forwards(track->cursor, forwards);
		TRY(trf_cursor_go_to_id(track->cursor, from));

		enum trf_status status = trf_search_next(breakpoints->search, track->cursor);
		if (status != TRF_OK && status != TRF_ERROR_NO_ITEM)
			return status;
		*clear = (struct clear_stretch){breakpoints->search_number, from,
						trf_cursor_position(track->cursor), forwards};
	}
	*id = clear->hit;
	return TRF_OK;
}

enum trf_status breakpoints_find(struct breakpoints *breakpoints, const struct process *process,
				 struct track *track, int64_t from, int64_t to, bool forwards,
				 struct place *hit)
{
	int direction = forwards ? 1 : -1;
	int64_t id = from;
	struct trf_item item;

	*hit = (struct place){0};
	if (!breakpoints->active.count)
		return TRF_OK;
	for (; (to - id) * direction >= 0; id += direction) {
		if ((id - from) * direction == NEAR_ITEMS) {
			TRY(renew_search(breakpoints, process->trace));
			TRY(search_far(breakpoints, track, id, forwards, &id));
			return (to - id) * direction >= 0
				       ? place_from(track, id, forwards, hit, NULL)
				       : TRF_OK;
		}
		TRY(trf_cursor_go_to_id(track->cursor, id));
		TRY(trf_cursor_item(track->cursor, &item));
		if (item.kind == TRF_ITEM_INSTRUCTION &&
		    addresses_have(&breakpoints->active, item.value))
			return place_from(track, id, forwards, hit, NULL);
	}
	return TRF_OK;
}

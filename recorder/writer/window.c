#include "window.h"

#include "hints.h"

#include <errno.h>

static void drop_oldest(struct window *window)
{
	struct block *block = window->oldest;

	window->oldest = block->newer;
	window->size -= block->packets.count;
	if (!window->oldest)
		window->newest = NULL;
	free(block->packets.items);
	free(block->callers.items);
	free(block);
}

struct block *window_cut(struct window *window, uint64_t capacity, uint64_t time)
{
	while (window->oldest && window->size - window->oldest->packets.count >= capacity)
		drop_oldest(window);

	struct block *block = calloc(1, sizeof(*block));
	if (!block)
		return NULL;
	block->start_time = block->end_time = time;
	*(window->newest ? &window->newest->newer : &window->oldest) = block;
	return window->newest = block;
}

static bool append(trf_bytes *bytes, const uint8_t *more, size_t size)
{
	return !size || trf_bytes_append(bytes, more, size);
}

bool window_add(struct window *window, const uint8_t *packets, size_t size, uint64_t time)
{
	if (!window->newest)
		return true;
	window->newest->end_time = time;
	if (!append(&window->newest->packets, packets, size))
		return false;
	window->size += size;
	return true;
}

/* What lies between two windows is left out on purpose. */
static bool begin(trf_bytes *start, const struct block *first, bool follows_another)
{
	uint8_t omission[MOST_VALUES_BYTES];
	struct encoder encoder = {.at = omission};
	const trf_bytes *packets = &first->packets;

	if (follows_another && !first->goes_on)
		encode_values(&encoder, TRF_VALUES_OMISSION, 0, NULL, 0);
	return append(start, omission, encoder.at - omission) &&
	       append(start, packets->items, first->hints_start) &&
	       append(start, first->callers.items, first->callers.count) &&
	       (!packets->count || append(start, packets->items + first->hints_end,
					  packets->count - first->hints_end));
}

void window_write(struct window *window, uint64_t since, struct perf_file *file,
		  struct stream *stream)
{
	trf_bytes start = {0};

	while (window->oldest && window->oldest->end_time < since)
		drop_oldest(window);
	if (!window->oldest)
		return;
	if (!window->oldest->goes_on)
		window->written_since = window->oldest->start_time;
	if (!begin(&start, window->oldest, stream->offset))
		file->failure = ENOMEM;
	else if (start.count)
		perf_file_add_packets(file, stream, start.items, start.count);
	free(start.items);
	for (drop_oldest(window); window->oldest; drop_oldest(window))
		perf_file_add_packets(file, stream, window->oldest->packets.items,
				      window->oldest->packets.count);
}

void window_free(struct window *window)
{
	while (window->oldest)
		drop_oldest(window);
}

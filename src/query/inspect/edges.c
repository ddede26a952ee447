#include "query/inspect/edges.h"

#include "index/index.h"
#include "query/inspect/lasting.h"

enum { READ_AT_ONCE = 256 };

enum trf_status trf_edges_init(struct trf_edges *edges, struct trf_thread *thread, bool inlines,
			       struct trf_monitor *monitor, struct trf_error *error)
{
	edges->thread = thread;
	edges->options = (struct trf_calls_options){.size = sizeof(edges->options),
						    .inlines = inlines,
						    .untimed = true,
						    .monitor = monitor};
	TRF_TRY(trf_history_get(thread->trace, inlines, monitor, &edges->history, error));
	edges->lasting = calloc(thread->index.chunks.count + 1, sizeof(*edges->lasting));
	return edges->lasting ? TRF_OK : trf_no_memory(error);
}

void trf_edges_free(struct trf_edges *edges)
{
	for (size_t i = 0; i < TRF_HELD_WINDOWS; i++)
		free(edges->windows[i].events.items);
	free(edges->lasting);
}

static enum trf_status keep_edges(struct trf_edge_window *window, struct trf_calls *calls,
				  uint64_t last_id, struct trf_error *error)
{
	struct trf_call_event events[READ_AT_ONCE];
	size_t count;

	window->events.count = 0;
	do {
		TRF_TRY(trf_calls_read(calls, events, READ_AT_ONCE, &count, error));
		for (size_t i = 0; i < count; i++)
			if (events[i].kind <= TRF_CALL_EXIT && events[i].id <= last_id &&
			    !TRF_PUSH(&window->events, events[i]))
				return trf_no_memory(error);
	} while (count);
	return TRF_OK;
}

/*
 * A stream makes up entries at its first id and exits at its last. So it starts one item early, and
 * its last id is left to the next window, unless that is the end of the thread.
 */
static enum trf_status fill(struct trf_edges *edges, struct trf_edge_window *window,
			    struct trf_error *error)
{
	const struct trf_index *index = &edges->thread->index;
	const struct trf_chunk *chunk = &index->chunks.items[window->chunk];
	struct trf_calls_options options = edges->options;
	struct trf_calls *calls;

	options.from_id = chunk->first_id - (chunk->first_id > 0);
	options.to_id = trf_chunk_end(index, chunk);
	TRF_TRY(trf_calls_open(edges->thread, &options, &calls, error));

	enum trf_status status =
		keep_edges(window, calls, options.to_id - (options.to_id < index->items), error);
	trf_calls_close(calls);
	window->first_own =
		chunk->first_id ? TRF_COUNT_UP_TO(&window->events, id, options.from_id) : 0;
	return status;
}

/* @p *out lasts until the next call. */
static enum trf_status load(struct trf_edges *edges, size_t chunk,
			    const struct trf_edge_window **out, struct trf_error *error)
{
	struct trf_edge_window *window = edges->windows;

	for (size_t i = 0; i < TRF_HELD_WINDOWS; i++) {
		if (edges->windows[i].last_used && edges->windows[i].chunk == chunk) {
			window = &edges->windows[i];
			break;
		}
		if (edges->windows[i].last_used < window->last_used)
			window = &edges->windows[i];
	}
	if (!window->last_used || window->chunk != chunk) {
		window->chunk = chunk;
		window->last_used = 0;
		TRF_TRY(fill(edges, window, error));
	}
	window->last_used = ++edges->uses;
	*out = window;
	return TRF_OK;
}

static size_t chunk_of(const struct trf_edges *edges, uint64_t id)
{
	return trf_index_find(&edges->thread->index, id) - edges->thread->index.chunks.items;
}

static uint32_t depth_at(const struct trf_edge_window *window, uint64_t id)
{
	size_t count = TRF_COUNT_UP_TO(&window->events, id, id);
	const struct trf_call_event *last = count ? &window->events.items[count - 1] : NULL;

	return last ? last->depth + (last->kind == TRF_CALL_ENTER) : 0;
}

enum trf_status trf_edges_depth(struct trf_edges *edges, uint64_t id, uint32_t *depth,
				struct trf_error *error)
{
	const struct trf_edge_window *window;

	TRF_TRY(load(edges, chunk_of(edges, id), &window, error));
	*depth = depth_at(window, id);
	return TRF_OK;
}

/*
 * How many frames must last through a chunk for it to have nothing at the search's depth. An
 * inlined call can end whenever its frame is on top, so it needs the frame above to last too.
 */
static bool frames_needed(struct trf_edges *edges, const struct trf_edge_window *window,
			  const struct trf_edge_search *search, uint32_t *frames)
{
	uint32_t left = search->depth + 1;

	*frames = depth_at(window, search->id) < left ? TRF_ALL_FRAMES : left;
	if (*frames == TRF_ALL_FRAMES || !edges->options.inlines)
		return true;
	for (size_t i = TRF_COUNT_UP_TO(&window->events, id, search->id); left && i--;) {
		const struct trf_call_event *event = &window->events.items[i];
		struct trf_scope scope;

		if (event->depth != left - 1)
			continue;
		if (!trf_scope_describe(&edges->thread->trace->functions, event->function, &scope))
			return false;
		*frames -= scope.parent && event->depth != search->depth;
		left--;
	}
	return true;
}

static uint32_t lasting(struct trf_edges *edges, size_t chunk)
{
	if (!edges->lasting[chunk])
		edges->lasting[chunk] =
			1 + trf_lasting_frames(edges->history, edges->thread, chunk);
	return edges->lasting[chunk] - 1;
}

/*
 * The last transfers of the chunk before lead to this one's first id. The thread's ends are edges
 * too.
 */
static bool can_skip(struct trf_edges *edges, size_t chunk, uint32_t frames)
{
	return chunk && chunk + 1 < edges->thread->index.chunks.count &&
	       lasting(edges, chunk) >= frames && lasting(edges, chunk - 1) >= frames;
}

static const struct trf_call_event *find_in(const struct trf_edge_window *window,
					    const struct trf_edge_search *search)
{
	const struct trf_call_event *events = window->events.items;
	size_t at = TRF_COUNT_UP_TO(&window->events, id, search->id);

	if (search->forwards) {
		for (at = TRF_MAX(at, window->first_own);
		     at < window->events.count && events[at].id <= search->limit; at++)
			if (events[at].depth == search->depth)
				return &events[at];
	} else {
		while (at-- > window->first_own && events[at].id >= search->limit)
			if (events[at].depth == search->depth)
				return &events[at];
	}
	return NULL;
}

enum trf_status trf_edges_find(struct trf_edges *edges, struct trf_edge_search search,
			       struct trf_call_event *found, struct trf_error *error)
{
	size_t chunk = chunk_of(edges, search.id), last = chunk_of(edges, search.limit);
	const struct trf_edge_window *window;
	uint32_t frames = 0;

	TRF_TRY(load(edges, chunk, &window, error));

	const struct trf_call_event *event = find_in(window, &search);
	if (!event && !frames_needed(edges, window, &search, &frames))
		return trf_no_memory(error);
	while (!event && (search.forwards ? chunk < last : chunk > last)) {
		chunk += search.forwards ? 1 : -1;
		if (can_skip(edges, chunk, frames))
			continue;
		TRF_TRY(load(edges, chunk, &window, error));
		event = find_in(window, &search);
	}
	if (!event)
		return TRF_ERROR_NO_ITEM;
	*found = *event;
	return TRF_OK;
}

/*
 * Finds the entries and exits of a thread's calls near any id. It reads the stream of calls one
 * chunk at a time, and passes over the chunks in which the history shows that nothing is to be
 * found.
 */
#ifndef TRF_QUERY_INSPECT_EDGES_H
#define TRF_QUERY_INSPECT_EDGES_H

#include "stack/replay/history.h"

enum { TRF_HELD_WINDOWS = 4 };

/* The entries and exits with a chunk's ids, after entries for the calls that were open before. */
struct trf_edge_window {
	size_t chunk;
	uint64_t last_used; /* 0 if it holds nothing. */
	TRF_VECTOR(struct trf_call_event) events;
	size_t first_own;
};

/* Starts zeroed. */
struct trf_edges {
	struct trf_thread *thread;
	struct trf_calls_options options;
	const struct trf_history *history;
	uint32_t *lasting; /* By chunk: 1 + trf_lasting_frames(), or 0 until that is asked. */
	struct trf_edge_window windows[TRF_HELD_WINDOWS];
	uint64_t uses;
};

/* Release @p edges with trf_edges_free(), whether this fails or not. */
enum trf_status trf_edges_init(struct trf_edges *edges, struct trf_thread *thread, bool inlines,
			       struct trf_monitor *monitor, struct trf_error *error);
void trf_edges_free(struct trf_edges *edges);

/* How many calls hold item @p id, which the thread must have. */
enum trf_status trf_edges_depth(struct trf_edges *edges, uint64_t id, uint32_t *depth,
				struct trf_error *error);

/*
 * Forwards: the first entry or exit at the depth with an id in (id, limit]. Backwards: the last
 * with one in [limit, id]. The thread must have item id.
 */
struct trf_edge_search {
	uint32_t depth;
	bool forwards;
	uint64_t id, limit;
};

/* TRF_ERROR_NO_ITEM, with no message, if there is none. */
enum trf_status trf_edges_find(struct trf_edges *edges, struct trf_edge_search search,
			       struct trf_call_event *found, struct trf_error *error);

#endif

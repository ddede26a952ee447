/*
 * Single calls of a timeline: the one at an id, and those around and beside it. Each gives
 * TRF_ERROR_NO_ITEM if there is none, and takes a few small pictures however far away it is.
 */
#ifndef TRF_QUERY_OVERVIEW_FIND_H
#define TRF_QUERY_OVERVIEW_FIND_H

#include "query/overview/picture.h"

struct trf_finder {
	const struct trf_overview *overview;
	struct trf_monitor *monitor;
	struct trf_error *error;
};

struct trf_call_clues {
	struct trf_thread *thread;
	uint64_t id;
	uint64_t ticks;	      /* When that item ran; UINT64_MAX if this is not known. */
	uint64_t depth;	      /* UINT64_MAX is any. */
	const char *function; /* NULL is any. */
};

/* The innermost call that holds the item and fits the other clues. */
enum trf_status trf_find_call(const struct trf_finder *finder, const struct trf_call_clues *clues,
			      struct trf_long_call *found);

/* Up to @p most of the calls around @p call, innermost first. */
enum trf_status trf_find_callers(const struct trf_finder *finder, const struct trf_long_call *call,
				 size_t most, trf_long_calls *callers);

enum trf_way {
	TRF_WAY_CALLEE, /* The first. */
	TRF_WAY_NEXT,	/* At the same depth of the same track. */
	TRF_WAY_PREVIOUS,
	TRF_WAY_NEXT_CALL, /* Of the same function, on any track. */
	TRF_WAY_PREVIOUS_CALL,
};

/* @p found may be @p call. */
enum trf_status trf_find_beside(const struct trf_finder *finder, const struct trf_long_call *call,
				enum trf_way way, struct trf_long_call *found);

#endif

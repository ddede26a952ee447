/* Following one stack from a stint, its run between two switches, to the next or the previous. */
#ifndef TRF_QUERY_INSPECT_STINTS_H
#define TRF_QUERY_INSPECT_STINTS_H

#include "query/inspect/edges.h"

struct trf_thread_item {
	struct trf_thread *thread;
	uint64_t id;
};

/*
 * The first item of the stint that follows that of item @p id in its strand or, backwards, the last
 * item of the one before. TRF_ERROR_NO_ITEM, with no message, if there is none.
 */
enum trf_status trf_stint_beside(const struct trf_edges *edges, uint64_t id, bool forwards,
				 struct trf_thread_item *found, struct trf_error *error);

#endif

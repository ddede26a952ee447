/* Gives a thread's items their ids, and keeps enough to find any of them again. */
#ifndef TRF_INDEX_INDEX_H
#define TRF_INDEX_INDEX_H

#include "index/pass.h"

/* Both return false if memory ran out. */
bool trf_index_add_batch(struct trf_thread *thread, const struct trf_batch *batch);
bool trf_index_add_item(struct trf_thread *thread, struct trf_item item, uint64_t tsc);

size_t trf_index_bytes(const struct trf_index *index);

/* Undoes a pass that failed. */
void trf_index_discard(struct trf_trace *trace);

/* The chunk that holds an id of the thread. */
static inline const struct trf_chunk *trf_index_find(const struct trf_index *index, uint64_t id)
{
	return &index->chunks.items[TRF_COUNT_UP_TO(&index->chunks, first_id, id) - 1];
}

static inline uint64_t trf_chunk_end(const struct trf_index *index, const struct trf_chunk *chunk)
{
	return chunk == TRF_LAST(&index->chunks) ? index->items : chunk[1].first_id;
}

/* Segments are timed apart, so a time inside @p chunk is kept between its neighbours'. */
static inline uint64_t trf_chunk_end_tsc(const struct trf_index *index,
					 const struct trf_chunk *chunk)
{
	return chunk == TRF_LAST(&index->chunks) || !chunk[1].start_tsc ? UINT64_MAX
									: chunk[1].start_tsc;
}

/* When item @p id of @p chunk was complete, or 0. @p walk is the timed one of its segment. */
uint64_t trf_index_time(const struct trf_index *index, const struct trf_chunk *chunk,
			const struct trf_walk *walk, uint64_t id);

/* The latest at or before @p id, or NULL. */
static inline const struct trf_stamp *trf_stamp_at(const trf_stamps *stamps, uint64_t id)
{
	size_t count = TRF_COUNT_UP_TO(stamps, id, id);

	return count ? &stamps->items[count - 1] : NULL;
}

#endif

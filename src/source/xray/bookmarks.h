/*
 * A thread's records can be read only in order. So streams leave bookmarks on their way, and a
 * later stream starts from the last one before its range. All calls but the last are thread-safe.
 */
#ifndef TRF_SOURCE_XRAY_BOOKMARKS_H
#define TRF_SOURCE_XRAY_BOOKMARKS_H

#include "source/xray/log.h"

enum { TRF_XRAY_BOOKMARK_SPACING = 1 << 14 };

struct trf_xray_frame {
	uint32_t id, function;
	bool is_exitless; /* It may have ended already, by an exception. */
};

/* Where a stream stands, once it has taken all the records that it has decoded. */
struct trf_xray_place {
	size_t next_chunk, next_seam, next_oddity;
	struct trf_xray_cursor cursor;
	uint64_t id, ticks;
	int32_t cpu;
	size_t floor;
	TRF_VECTOR(struct trf_xray_frame) stack;
};

/* Both return false if memory ran out. @p *next_id is set to where another is wanted. */
bool trf_xray_leave_bookmark(struct trf_xray_log *log, struct trf_xray_thread *thread,
			     const struct trf_xray_place *place, uint64_t *next_id);

/* Moves @p place from the thread's start to the last bookmark before @p id, if there is one. */
bool trf_xray_go_to_bookmark(struct trf_xray_log *log, const struct trf_xray_thread *thread,
			     uint64_t id, struct trf_xray_place *place);

/* Accepts NULL. */
void trf_xray_bookmarks_free(struct trf_xray_bookmarks *bookmarks);

#endif

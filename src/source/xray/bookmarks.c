#include "source/xray/bookmarks.h"

/* A bookmark copies the stack, so a deep one makes them rarer. */
enum { RECORDS_PER_FRAME = 64 };

struct trf_xray_bookmarks {
	TRF_VECTOR(struct trf_xray_place) all;
	uint64_t next_id;
};

/* The window of mapped pages is each reader's own. */
static bool copy(struct trf_xray_place *to, const struct trf_xray_place *from)
{
	*to = *from;
	to->cursor.window = SIZE_MAX;
	to->stack = (__typeof__(to->stack)){0};
	TRF_EACH(frame, &from->stack)
		if (!TRF_PUSH(&to->stack, *frame))
			return false;
	return true;
}

static bool add(struct trf_xray_bookmarks *bookmarks, const struct trf_xray_place *place)
{
	struct trf_xray_place own;

	if (place->id < bookmarks->next_id)
		return true;
	if (!copy(&own, place) || !TRF_PUSH(&bookmarks->all, own)) {
		free(own.stack.items);
		return false;
	}
	bookmarks->next_id = place->id + TRF_MAX(TRF_XRAY_BOOKMARK_SPACING,
						 RECORDS_PER_FRAME * place->stack.count);
	return true;
}

bool trf_xray_leave_bookmark(struct trf_xray_log *log, struct trf_xray_thread *thread,
			     const struct trf_xray_place *place, uint64_t *next_id)
{
	pthread_mutex_lock(&log->bookmarks_lock);
	if (!thread->bookmarks)
		thread->bookmarks = calloc(1, sizeof(*thread->bookmarks));

	bool has_memory = thread->bookmarks && add(thread->bookmarks, place);
	if (has_memory)
		*next_id = thread->bookmarks->next_id;
	pthread_mutex_unlock(&log->bookmarks_lock);
	return has_memory;
}

bool trf_xray_go_to_bookmark(struct trf_xray_log *log, const struct trf_xray_thread *thread,
			     uint64_t id, struct trf_xray_place *place)
{
	pthread_mutex_lock(&log->bookmarks_lock);

	size_t earlier =
		thread->bookmarks ? TRF_COUNT_UP_TO(&thread->bookmarks->all, id, id - 1) : 0;
	bool has_memory = !earlier || copy(place, &thread->bookmarks->all.items[earlier - 1]);
	pthread_mutex_unlock(&log->bookmarks_lock);
	return has_memory;
}

void trf_xray_bookmarks_free(struct trf_xray_bookmarks *bookmarks)
{
	if (!bookmarks)
		return;
	TRF_EACH(place, &bookmarks->all)
		free(place->stack.items);
	free(bookmarks->all.items);
	free(bookmarks);
}

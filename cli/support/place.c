#include "support/place.h"

#include "support/messages.h"

#include <inttypes.h>
#include <stdlib.h>

enum trf_status pick_thread(const struct request *request, struct trf_trace *trace,
			    struct trf_thread **picked, struct trf_error *error)
{
	int best = -1;

	*picked = NULL;
	for (size_t i = 0; i < trf_trace_thread_count(trace); i++) {
		struct trf_thread *thread = trf_trace_thread(trace, i);
		struct trf_thread_stats stats = {.size = sizeof(stats)};

		if (trf_thread_stats(thread, &stats, error) != TRF_OK)
			return error->status;

		int merit = (stats.instructions > 0) * (1 + trf_thread_died(thread)) +
			    (stats.items > 0);
		if (is_chosen(request, thread) && merit > best) {
			best = merit;
			*picked = thread;
		}
	}
	return *picked ? TRF_OK : refuse(error, TRF_ERROR_NO_ITEM, "the trace has no threads");
}

enum trf_status open_cursor(const struct request *request, struct trf_trace *trace,
			    struct trf_cursor **cursor, struct trf_error *error)
{
	struct trf_thread *thread;
	enum trf_status status = pick_thread(request, trace, &thread, error);

	*cursor = NULL;
	return status == TRF_OK ? trf_cursor_open(thread, cursor, error) : status;
}

enum trf_status list_one_thread(struct request *request, struct trf_trace *trace,
				place_function *place, struct trf_cursor **cursor, FILE *stream,
				struct trf_error *error)
{
	enum trf_status status = open_cursor(request, trace, cursor, error);

	request->listing.filter = request->filter;
	if (status == TRF_OK)
		status = place(request, *cursor, error);
	return status == TRF_OK ? trf_write_dump(*cursor, &request->listing, stream, error)
				: status;
}

enum trf_status list_all_threads(struct request *request, struct trf_trace *trace,
				 place_function *place, FILE *stream, struct trf_error *error)
{
	struct trf_cursor **cursors = calloc(trf_trace_thread_count(trace) + 1, sizeof(*cursors));
	enum trf_status status =
		cursors ? TRF_OK : refuse(error, TRF_ERROR_MEMORY, "out of memory");
	size_t count = 0;

	request->listing.filter = request->filter;
	for (size_t i = 0; cursors && status == TRF_OK && i < trf_trace_thread_count(trace); i++) {
		if (!is_chosen(request, trf_trace_thread(trace, i)))
			continue;
		status = trf_cursor_open(trf_trace_thread(trace, i), &cursors[count++], error);
		if (status == TRF_OK)
			status = place(request, cursors[count - 1], error);
	}
	if (status == TRF_OK)
		status = trf_write_merged_dump(cursors, count, &request->listing, stream, error);
	while (count)
		trf_cursor_close(cursors[--count]);
	free(cursors);
	return status;
}

enum trf_status go_to(struct trf_cursor *cursor, const struct trf_point *point,
		      struct trf_error *error)
{
	int64_t items = trf_cursor_position(cursor) + 1;
	enum trf_status status = TRF_OK;

	if (point->kind == TRF_POINT_ID && trf_cursor_go_to_id(cursor, point->id) != TRF_OK)
		return refuse(error, TRF_ERROR_NO_ITEM,
			      "invalid instruction id %" PRIu64 ": the thread has %" PRId64
			      " items",
			      point->id, items);
	if (point->kind == TRF_POINT_TIME)
		status = items ? trf_cursor_go_to_time(cursor, point->time_ns) : TRF_ERROR_NO_ITEM;
	if (status == TRF_ERROR_NO_ITEM)
		return refuse(error, status,
			      "the thread ends before %.3f ns; `tracefold dump -t` shows when",
			      point->time_ns);
	return status == TRF_OK
		       ? TRF_OK
		       : refuse(error, status, "cannot seek by time: %s", trf_status_text(status));
}

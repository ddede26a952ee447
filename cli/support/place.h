/* Choosing a thread, and a place in it, for the commands that show items. */
#ifndef TRF_CLI_SUPPORT_PLACE_H
#define TRF_CLI_SUPPORT_PLACE_H

#include "support/request.h"

/* The chosen thread that died, or else the first that has instructions. */
enum trf_status pick_thread(const struct request *request, struct trf_trace *trace,
			    struct trf_thread **picked, struct trf_error *error);

/* On the last item of that thread. */
enum trf_status open_cursor(const struct request *request, struct trf_trace *trace,
			    struct trf_cursor **cursor, struct trf_error *error);

/* Puts a cursor, which is on its thread's last item, where a listing begins. */
typedef enum trf_status place_function(const struct request *request, struct trf_cursor *cursor,
				       struct trf_error *error);

/* Writes the listing of one thread, and leaves @p *cursor for the caller to close. */
enum trf_status list_one_thread(struct request *request, struct trf_trace *trace,
				place_function *place, struct trf_cursor **cursor, FILE *stream,
				struct trf_error *error);

/* Writes the listing of all chosen threads, merged by time. */
enum trf_status list_all_threads(struct request *request, struct trf_trace *trace,
				 place_function *place, FILE *stream, struct trf_error *error);

/* To an id, or to the first item at a time or after it. */
enum trf_status go_to(struct trf_cursor *cursor, const struct trf_point *point,
		      struct trf_error *error);

#endif

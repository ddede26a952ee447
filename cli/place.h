/* Choosing a thread, and a place in it, for the commands that show items. */
#ifndef TRF_CLI_PLACE_H
#define TRF_CLI_PLACE_H

#include "input.h"

/* How a listing looks. */
extern const struct option_spec listing_options[];
extern struct trf_dump_options listing;

/* On the last item of the first chosen thread that has instructions. */
enum trf_status open_cursor(struct trf_trace *trace, struct trf_cursor **cursor,
			    struct trf_error *error);

/* To an id, or to the first item at a time or after it. */
enum trf_status go_to(struct trf_cursor *cursor, const struct trf_point *point,
		      struct trf_error *error);

#endif

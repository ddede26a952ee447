/*
 * Every call that is in sight, at one zoom. A wide picture comes from the overview's pyramid, and a
 * narrow one from replaying what is in sight, so that neither costs more as a trace grows.
 */
#ifndef TRF_QUERY_OVERVIEW_PICTURE_H
#define TRF_QUERY_OVERVIEW_PICTURE_H

#include "query/overview/overview.h"

/* The depths [first_depth, end_depth) of the track with that number. */
struct trf_rows {
	uint32_t track, first_depth, end_depth;
};

struct trf_sight {
	struct trf_period period;
	unsigned shift; /* Shorter calls than a cell go into cells, but none at a shift of 0. */
	const struct trf_rows *rows; /* By rising track. NULL is all rows of all tracks. */
	size_t row_count;
	size_t most_calls; /* If not 0, and there are more, those of no length go into cells too. */
	bool has_function; /* Only its calls; the shift must then be 0. */
	uint32_t function;
	struct trf_monitor *monitor;
};

struct trf_picture {
	struct trf_period period; /* The sight's, out to whole cells. */
	uint64_t threshold;
	trf_long_calls calls; /* By track, by depth, and then in order. */
	struct trf_grid grid; /* Tidy. It may have columns just outside the period. */
};

/* Release @p picture with trf_picture_free(), whether this fails or not. */
enum trf_status trf_picture_take(const struct trf_overview *overview, const struct trf_sight *sight,
				 struct trf_picture *picture, struct trf_error *error);

/* The same for all that the overview holds, with no replay. */
enum trf_status trf_picture_of_all(const struct trf_overview *overview, struct trf_picture *picture,
				   struct trf_error *error);
void trf_picture_free(struct trf_picture *picture);

/* The order in which calls began. It is 0 only for equal calls. */
int trf_call_order(const struct trf_long_call *a, const struct trf_long_call *b);

#endif

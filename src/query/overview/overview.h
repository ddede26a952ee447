/*
 * What a timeline is drawn from at any zoom: a sketch of the whole trace, and a pyramid of ever
 * coarser grids above it. It never changes once it is made, and any number of threads may read it.
 */
#ifndef TRF_QUERY_OVERVIEW_OVERVIEW_H
#define TRF_QUERY_OVERVIEW_OVERVIEW_H

#include "query/overview/sketch.h"

struct trf_overview_options {
	struct trf_filter filter;
	bool inlines, untimed;
	struct trf_monitor *monitor;
	size_t most_calls, most_cells;

	/* Without this, it serves only for one picture of the whole, which has as many calls as
	 * fit. */
	bool zooms;
	const struct trf_calls_pass *rider; /* As in struct trf_sketch_plan. */
};

/* Its grid has all calls that are shorter than the threshold. */
struct trf_level {
	uint64_t threshold;
	struct trf_grid grid;
};

struct trf_overview {
	struct trf_sketch_plan plan; /* It has no monitor and no rider. */
	trf_ranges ranges;
	bool has_strands;

	/* Its calls are in the order of trf_overview_calls(). Its grid is the lowest level's. */
	struct trf_sketch sketch;
	TRF_VECTOR(struct trf_level) levels;
	TRF_VECTOR(uint32_t) places; /* By a track's number: 1 + its place, or 0. */
	uint64_t first, last;
};

/* On success, release @p *out with trf_overview_free(), which accepts NULL. */
enum trf_status trf_overview_make(struct trf_trace *trace,
				  const struct trf_overview_options *options,
				  struct trf_overview **out, struct trf_error *error);
void trf_overview_free(void *memory);

/* NULL if that track has nothing. */
static inline const struct trf_track *trf_overview_track(const struct trf_overview *overview,
							 uint32_t number)
{
	uint32_t place = number < overview->places.count ? overview->places.items[number] : 0;

	return place ? &overview->sketch.tracks.items[place - 1] : NULL;
}

/* Ticks, with both ends included. */
struct trf_period {
	uint64_t from, to;
};

static inline bool trf_call_touches(const struct trf_long_call *call, struct trf_period period)
{
	return call->start <= period.to && call->start + call->ticks >= period.from;
}

/*
 * Visits a track's long calls that touch @p period and last at least @p least ticks, which is 0 or
 * a power of two. False if @p visit was.
 */
bool trf_overview_calls(const struct trf_overview *overview, uint32_t track,
			struct trf_period period, uint64_t least,
			bool (*visit)(void *context, const struct trf_long_call *call),
			void *context);

/* The thread's ids that hold all of @p period, and maybe more. They lie within @p whole. */
struct trf_range trf_overview_range(const struct trf_overview *overview, struct trf_range whole,
				    struct trf_period period);

#endif

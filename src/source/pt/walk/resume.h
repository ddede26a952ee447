/*
 * Points inside segments at which a walk can start or end. On a CPU, dozens of threads may run
 * between two PSB packets. With these points, following one of them does not walk all the others.
 */
#ifndef TRF_SOURCE_PT_WALK_RESUME_H
#define TRF_SOURCE_PT_WALK_RESUME_H

#include "source/pt/packets/scan.h"

#include <pthread.h>

/* A walker's state at the start of a chunk. It holds runs, so it is good for only one graph. */
struct trf_resume_point {
	struct trf_pt_segment segment;
	struct trf_pt_checkpoint checkpoint;
	uint64_t items, instructions, transfers; /* How many come before it in the segment. */
	uint32_t deferral, depth;
	uint32_t links[]; /* The CPU's stack of calls, by which later returns are compressed. */
};

/* What a walk covers. NULL stands for the segment's own start or end. */
struct trf_pt_span {
	struct trf_pt_segment segment;
	const struct trf_resume_point *from, *until;
};

static inline bool trf_is_same_span(struct trf_pt_span a, struct trf_pt_span b)
{
	return trf_is_same_segment(a.segment, b.segment) && a.from == b.from;
}

static inline uint64_t trf_span_size(struct trf_pt_span span)
{
	return (span.until ? span.until->checkpoint.header.size : span.segment.size) -
	       (span.from ? span.from->checkpoint.header.size : 0);
}

/*
 * Walkers on any thread add to it. Once it is sorted, it is only read. Set the lock in a zeroed
 * one.
 */
struct trf_resume_points {
	pthread_mutex_t lock;
	TRF_VECTOR(struct trf_resume_point *) all;
};

/* Takes over @p point, which is from malloc(). False if memory ran out. */
bool trf_resume_points_add(struct trf_resume_points *points, struct trf_resume_point *point);
void trf_resume_points_sort(struct trf_resume_points *points);
void trf_resume_points_free(struct trf_resume_points *points);

/* The shortest span that holds item @p item of @p segment, and with it all of its chunk. */
struct trf_pt_span trf_span_around(const struct trf_resume_points *points,
				   struct trf_pt_segment segment, uint64_t item);

#endif

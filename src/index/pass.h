/*
 * A pass walks every segment of a trace, on all cores, and hands the results on in each thread's
 * order. The first pass over a trace also builds its index, and others wait for that. Later passes
 * run side by side, and one over some ranges walks only their segments.
 */
#ifndef TRF_INDEX_PASS_H
#define TRF_INDEX_PASS_H

#include "index/rings.h"
#include "source/pt/source.h"
#include "source/pt/walk/walker.h"

/* The part of a segment that belongs to one execution under one layout. */
struct trf_walked_chunk {
	struct trf_pt_segment segment;
	struct trf_layout layout;
	uint64_t tsc;
	uint64_t first_item, items;
	size_t mark_count, first_transfer;
	bool ran_watched; /* Somewhere in its segment. */
};

/* Consecutive chunks of one execution, as one task saw them. */
struct trf_batch {
	const struct trf_schedule *schedule;
	const struct trf_execution *execution;
	uint32_t execs;
	struct trf_loss loss;	/* Such a batch has no chunks. */
	uint64_t tsc, sequence; /* Its place in the order. */
	TRF_VECTOR(struct trf_walked_chunk) chunks;
	TRF_VECTOR(struct trf_mark) marks;
	trf_bytes values;	/* Of the marks. */
	struct trf_hints hints; /* Of the transfers that were digested. */
	void *digest;
	const uint64_t *instructions; /* For each transfer that is being digested, if kept. */

	/* A join sets this to be called again, once all threads have been joined up to that TSC. */
	uint64_t waits_until;
};

/* What a pass does beside indexing. Any call may be NULL; each is false if memory ran out. */
struct trf_sink {
	void *context;
	struct trf_monitor *monitor;
	enum trf_grain grain;
	struct trf_step_table *table; /* The pass sets this, in its own copy of the sink. */
	const trf_ranges *ranges;     /* Of a trace that is indexed already; NULL is all of it. */
	struct trf_watch *watch;
	bool timed;			  /* Costs are TSC values. */
	bool keeps_instructions;	  /* The counts that those replace. */
	struct trf_tally *tally;	  /* The workers' counts are added to it. */
	struct trf_resume_points *points; /* If set, the walkers add to it. */

	/* On any thread, before a walk is timed or digested. It may drop transfers, and times them.
	 */
	bool (*reduce)(void *context, unsigned worker, struct trf_pt_segment segment,
		       struct trf_walk *walk);

	/*
	 * On any thread, for the last chunk. @p worker points to memory of its own, NULL at first.
	 */
	bool (*digest)(void *context, void **worker, struct trf_batch *batch,
		       const struct trf_transfer *transfers, size_t count);
	bool (*end_batch)(void *context, void *worker, struct trf_batch *batch);
	void (*free_worker)(void *worker);

	/* One at a time. @p follows_gap tells of a lost record or batch, which no transfer does. */
	bool (*join)(void *context, struct trf_thread *thread, struct trf_batch *batch,
		     bool follows_gap);
	void (*free_digest)(void *digest);

	/* Another that follows stacks, or NULL. Only its digest, its join and its points count. */
	const struct trf_sink *rider;
};

/* The table that passes of this grain share. It is zeroed until the first of them begins. */
static inline struct trf_step_table *trf_pass_table(struct trf_trace *trace, enum trf_grain grain)
{
	return &trace->pt->tables[grain];
}

/* A sink that asks for nothing makes a pass only if the index is still to be built. */
enum trf_status trf_pass_run(struct trf_trace *trace, const struct trf_sink *sink,
			     struct trf_error *error);

#endif

/*
 * What is left of a trace's walks once their whole calls are sifted out: the events, and the few
 * transfers of the calls that span them. A history that is made of it can be replayed from memory,
 * so a view that sifts needs only one pass over the trace.
 *
 * That pass does not know the ids yet, nor the times between which each chunk must be kept. So a
 * call that is sifted early has provisional ids and no depth, and the times are checked afterwards.
 */
#ifndef TRF_STACK_REPLAY_RESIDUE_H
#define TRF_STACK_REPLAY_RESIDUE_H

#include "flow/walk.h"
#include "recording/trace.h"
#include "stack/sifter.h"

/* A walk with its times, as a replay needs it. */
struct trf_timed_walk {
	struct trf_walk walk;
	TRF_VECTOR(uint64_t) instructions; /* For each transfer, when its cost has become a time. */
	uint64_t *sifted_ticks;		   /* In a residue, for each transfer: as in an edge. */
};

/* Turns the costs of its transfers into times. False if memory ran out. */
bool trf_timed_walk_fill(struct trf_timed_walk *timed);
void trf_timed_walk_free(struct trf_timed_walk *timed);

/* Takes the calls that one core has sifted. False if memory ran out. */
typedef bool trf_early_taker(void *context, unsigned worker, const struct trf_thread *thread,
			     const struct trf_whole_call *whole, size_t count);

/* Set the first five in a zeroed one. */
struct trf_residue {
	struct trf_trace *trace;
	bool timed, names_callers;
	trf_early_taker *take;
	void *context;

	atomic_bool is_spoilt; /* It cannot stand for the trace, or would be too large. */
	pthread_mutex_t lock;
	TRF_VECTOR(struct trf_kept_walk *) walks, sorted;
	uint64_t raw_bytes, bytes;     /* Of the segments so far, and of what is left of them. */
	struct trf_reducer **reducers; /* By worker. */
	unsigned worker_count;
};

/* False if memory ran out. */
bool trf_residue_begin(struct trf_residue *residue);

/*
 * Sifts a walk that has settled readings and no times yet, and leaves only its residue in it.
 * Workers may call it side by side. False if memory ran out, or if it is spoilt.
 */
bool trf_residue_add(struct trf_residue *residue, unsigned worker, struct trf_pt_segment segment,
		     struct trf_walk *walk, const struct trf_owner *owners);

/* Once the trace is indexed. It may yet turn out to be spoilt. False if memory ran out. */
bool trf_residue_end(struct trf_residue *residue);

const struct trf_timed_walk *trf_residue_walk(const struct trf_residue *residue,
					      struct trf_pt_segment segment);

/* The thread's own id for a provisional one. Any other is returned as it is. */
uint64_t trf_residue_id(const struct trf_residue *residue, uint64_t id);
void trf_residue_free(struct trf_residue *residue);

#endif

/*
 * A thread's whole stack, for a trace that begins in the middle of a run. strands.h has the calls
 * since the thread last changed stacks; those under them are kept here.
 */
#ifndef TRF_RECORDER_COLLECTOR_CALLERS_H
#define TRF_RECORDER_COLLECTOR_CALLERS_H

#include "base/map.h"
#include "base/vector.h"
#include "shared/log.h"

struct listed_stack {
	TRF_VECTOR(struct caller) calls; /* Outermost first. Each address is a return record. */
	bool is_cut;			 /* The first has callers that are not known. */
};

/* Starts zeroed. */
struct callers {
	bool is_kept;
	struct listed_stack under;
	TRF_VECTOR(struct listed_stack) parked; /* Those of coroutines that wait. */
	struct trf_map parked_by_sp;		/* 1 + the place, by where it would go on. */

	bool must_list; /* When tracing next goes on. */
	bool is_at_call;
};

struct packer;

/* Replaces the stack with @p frames, innermost first, and has it listed when tracing goes on. */
void callers_seed(struct packer *packer, const struct caller *frames, size_t count, bool is_cut);

/* For strands.c, which is about to forget its calls; and which has arrived at @p sp after that. */
void callers_keep(struct packer *packer);
void callers_arrive(struct callers *callers, uint64_t sp);

/* Writes the hint that lists the stack. It belongs right after a TIP.PGE. */
void callers_list(struct packer *packer, bool is_at_call);
void callers_free(struct callers *callers);

#endif

/*
 * How often each branch went to each target, where the code alone does not say so: returns,
 * indirect branches, and direct ones that leave their image.
 *
 * The fast loop only appends a step's slot and the run that followed to a log, which needs no
 * branch that depends on the trace. The log is counted in bulk, and at the end each slot is traced
 * back to the last run of its step.
 */
#ifndef TRF_SOURCE_PT_WALK_TARGET_TALLY_H
#define TRF_SOURCE_PT_WALK_TARGET_TALLY_H

#include "source/pt/walk/step.h"

enum { TRF_TARGET_LOG_SIZE = 1024 };

struct trf_target_count {
	uint32_t from, to; /* Runs. The branch is the last instruction of the first. */
	uint64_t count;
};

/* Starts zeroed. */
struct trf_target_tally {
	bool failed; /* Memory ran out. */
	TRF_VECTOR(struct trf_target_count) all;
	struct trf_map index;	/* Of all, by the two runs. */
	struct trf_map by_step; /* Counts that are not in all yet, by slot and target. */
	size_t logged;
	uint64_t log[TRF_TARGET_LOG_SIZE]; /* Keys of by_step. */
};

void trf_target_tally_add(struct trf_target_tally *targets, struct trf_target_count branch);
void trf_target_tally_count_log(struct trf_target_tally *targets, struct trf_step_table *table);
void trf_target_tally_merge(struct trf_target_tally *whole, struct trf_target_tally *part,
			    struct trf_step_table *table);

/* After the last merge: brings every count into all. */
void trf_target_tally_end(struct trf_target_tally *targets, struct trf_step_table *table);
void trf_target_tally_free(struct trf_target_tally *targets);

/* Notes that the step in @p slot, which has no fixed next run, led to @p run. @p weight is 1 or 0.
 */
static inline void trf_target_tally_log(struct trf_target_tally *targets,
					struct trf_step_table *table, size_t slot, uint32_t run,
					uint32_t weight)
{
	size_t logged = targets->logged;

	targets->log[logged] = trf_pair(slot, run);
	targets->logged = logged += weight;
	if (__builtin_expect(logged == TRF_TARGET_LOG_SIZE, 0))
		trf_target_tally_count_log(targets, table);
}

#endif

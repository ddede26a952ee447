/*
 * Enough of every thread's stacks to take up the calls at any chunk: the stack that it starts
 * with, and the outcome of each transfer that its own calls do not explain.
 */
#ifndef TRF_STACK_REPLAY_HISTORY_H
#define TRF_STACK_REPLAY_HISTORY_H

#include "index/pass.h"
#include "source/pt/walk/resume.h"
#include "stack/join/stacks.h"
#include "stack/replay/residue.h"

struct trf_outcome {
	uint32_t transfer : 31;		/* Its index in the segment. */
	uint32_t follows_tail_call : 1; /* From the top frame of the outcome before. */
	uint32_t frame, stint;
};

struct trf_chunk_start {
	uint32_t frame, stint;
	uint32_t first_transfer, end_transfer;
	uint32_t outcome_count;
	bool is_lost; /* It starts inside a gap. */
	size_t first_outcome;
};

struct trf_thread_history {
	TRF_VECTOR(struct trf_chunk_start) chunks; /* As in the index. */
	TRF_VECTOR(struct trf_outcome) outcomes;
};

struct trf_history {
	struct trf_step_table *table;
	struct trf_residue
		*residue; /* If set, the history is of its walks, and there are no points. */
	struct trf_resume_points points;
	struct trf_all_stacks stacks;
	uint32_t *depths; /* By frame: how many frames its stack has. */
	uint32_t strand_count;
	bool has_strands; /* Some stints go on from others, or are not the threads' own. */
	size_t thread_count;
	struct trf_thread_history threads[];
};

/* As in struct trf_calls. */
static inline uint32_t trf_stint_track(const struct trf_history *history, uint32_t number)
{
	const struct trf_stint *stint = &history->stacks.stints.items[number];

	return stint->strand ? history->thread_count + stint->strand : stint->first_thread;
}

/* It is made once, belongs to the trace, and never changes. @p monitor may be NULL. */
enum trf_status trf_history_get(struct trf_trace *trace, bool inlines, struct trf_monitor *monitor,
				const struct trf_history **out, struct trf_error *error);

/*
 * The same in two halves, around any pass over the whole trace that takes @p sink along. If the
 * sink's context is NULL, the history is there already. If not, end it with the pass's status.
 */
enum trf_status trf_history_begin(struct trf_trace *trace, enum trf_grain grain,
				  struct trf_monitor *monitor, struct trf_sink *sink,
				  struct trf_error *error);
enum trf_status trf_history_end(struct trf_trace *trace, const struct trf_sink *sink,
				enum trf_status status, struct trf_error *error);

/*
 * Fills in @p residue, and makes a history of it by function, which the caller frees. If the
 * residue is spoilt, there is no history and no failure.
 */
enum trf_status trf_history_of_residue(struct trf_residue *residue, struct trf_monitor *monitor,
				       struct trf_history **out, struct trf_error *error);

/* Accepts NULL. */
void trf_history_free(void *memory);

#endif

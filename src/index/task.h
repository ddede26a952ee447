/* One task of a pass: the segments that start in a stretch of a buffer, walked side by side. */
#ifndef TRF_INDEX_TASK_H
#define TRF_INDEX_TASK_H

#include "index/pass.h"
#include "source/pt/walk/convoy.h"

typedef TRF_VECTOR(struct trf_batch) trf_batches;

struct trf_task {
	const struct trf_pt_buffer *buffer;
	uint64_t from, to;
	uint64_t tsc; /* No batch of this task is earlier. */
	trf_batches batches;
	uint64_t unowned_branches;
	bool is_cut, lacks_hints, times_switches;
};

/* One worker's memory. Set the first four in a zeroed one. */
struct trf_worker {
	const struct trf_sink *sink;
	unsigned number, scan_flags;
	bool has_threads; /* The trace has more than one. */
	bool saw_hints;	  /* In its last segment. */
	void *sink_memory;
	TRF_VECTOR(uint64_t)
	instructions; /* By transfer of the walk at hand, if the sink keeps them. */
	struct trf_tally tally;
	struct trf_convoy convoy;
};

/* Fills in the task's batches. False if memory ran out. */
bool trf_task_run(struct trf_task *task, struct trf_worker *worker);
void trf_worker_free(struct trf_worker *worker);
void trf_batch_free(struct trf_batch *batch, const struct trf_sink *sink);

#endif

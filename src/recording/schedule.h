/* Which thread ran on a CPU, and when. */
#ifndef TRF_RECORDING_SCHEDULE_H
#define TRF_RECORDING_SCHEDULE_H

#include "binary/space/space.h"

enum {
	TRF_THREAD_UNKNOWN = UINT32_MAX,     /* No record says who ran. */
	TRF_THREAD_FOREIGN = UINT32_MAX - 1, /* A process that the recording leaves out. */
	TRF_NO_CPU = UINT32_MAX,
};

/* How an execution's start or end is known. */
enum trf_bound {
	TRF_BOUND_RECORDED,
	TRF_BOUND_OPEN, /* It lies beyond the records of this CPU. */
	TRF_BOUND_LOST, /* Its record is missing, so some of the code may be another thread's. */
};

/* A thread's turn on a CPU. It lasts until the next one starts. */
struct trf_execution {
	uint64_t start_tsc;
	uint64_t switch_in_tsc, switch_out_tsc; /* 0 unless recorded. */
	const struct trf_space *space;
	uint32_t thread;
	uint8_t start, end; /* enum trf_bound */
};

/* In time order, from TSC 0. A per-thread buffer has one execution and no CPU. */
struct trf_schedule {
	uint32_t cpu;
	uint32_t untimed; /* The execution for packets that come with no time. */
	TRF_VECTOR(struct trf_execution) executions;
};

#endif

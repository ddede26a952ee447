/* From one CPU's context switch records, in time order, to its schedule. */
#ifndef TRF_RECORDING_SWITCHES_H
#define TRF_RECORDING_SWITCHES_H

#include "recording/trace.h"

/* Set the first three in a zeroed one. The calls return false if memory ran out. */
struct trf_switches {
	struct trf_trace *trace;
	struct trf_schedule *schedule;

	/*
	 * Whether every thread that can write to the buffer has its switches recorded, as with
	 * perf. Then what comes between one's switch-out and the next one's switch-in is the next
	 * one's.
	 */
	bool are_complete;

	bool is_running, has_records, lost_some;
	uint64_t last_tsc;
};

/* @p thread is a thread's number, or TRF_THREAD_FOREIGN. */
bool trf_switches_in(struct trf_switches *switches, uint64_t tsc, uint32_t thread);
bool trf_switches_out(struct trf_switches *switches, uint64_t tsc, uint32_t thread);

/* The recorder dropped records here. */
void trf_switches_lose(struct trf_switches *switches);
bool trf_switches_finish(struct trf_switches *switches);

#endif

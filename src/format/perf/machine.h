/* The traced machine's processes, threads and mappings, built up in a trace from perf's records. */
#ifndef TRF_FORMAT_PERF_MACHINE_H
#define TRF_FORMAT_PERF_MACHINE_H

#include "format/perf/file/sample.h"
#include "format/perf/file/sideband.h"
#include "recording/trace.h"

/* What the times in the address spaces are. */
enum trf_perf_clock {
	TRF_PERF_CLOCK_NS,
	TRF_PERF_CLOCK_TSC,
	TRF_PERF_CLOCK_NONE, /* All 0, so the last mapping at an address is the one that counts. */
};

struct trf_perf_process {
	int32_t pid;
	struct trf_space *space;
	uint32_t parent; /* 1 + an index, if it began as a copy of that process. */
	uint64_t born_ns;
	struct trf_module *anonymous; /* Its code that is in no file, with addresses as offsets. */
	char *jitdump;		      /* The path that it mapped, or NULL. */
	uint64_t jitdump_ns;
};

/* One use of a tid. */
struct trf_perf_life {
	struct trf_thread *thread;
	uint64_t born_ns;
	uint32_t earlier; /* 1 + the index of the tid's previous use, or 0. */
	bool was_forked, has_exited;
};

/* Set the first three in a zeroed one. NULL and false mean that memory ran out. */
struct trf_perf_machine {
	struct trf_trace *trace;
	const struct trf_perf_header *header;
	enum trf_perf_clock clock;

	TRF_VECTOR(struct trf_perf_process) processes;
	TRF_VECTOR(struct trf_perf_life) lives;
	struct trf_map process_of_pid, life_of_tid; /* 1 + the index of the latest. */
};

/* Takes in any record, in time order and without its sample id. A short body ends up overrun. */
bool trf_perf_machine_take(struct trf_perf_machine *machine, struct trf_perf_record *record,
			   const struct trf_perf_origin *origin);

/* The thread that had this tid at the time, added if there was none. The pid may be -1. */
struct trf_thread *trf_perf_machine_thread(struct trf_perf_machine *machine,
					   struct trf_perf_task task, uint64_t time_ns);

/* A time of perf's, as the address spaces count it. */
uint64_t trf_perf_machine_ticks(const struct trf_perf_machine *machine, uint64_t time_ns);

void trf_perf_machine_free(struct trf_perf_machine *machine);

#endif

/* Keeping the code that ran: binaries in perf's build-id cache, generated code in jitdumps. */
#ifndef TRF_RECORDER_KEEP_H
#define TRF_RECORDER_KEEP_H

#include "base/map.h"
#include "perf_file.h"

/* Zeroed, apart from the file, to begin with. */
struct keeper {
	struct perf_file *file;
	struct trf_map binaries; /* Those seen, by a hash of path and build id. */
	bool cache_has_failed;

	char jit_folder[PATH_MAX];
	struct trf_map announcements; /* By pid: whether its program has mapped its jitdump. */
	FILE *jitdump;		      /* The one last written to. */
	int32_t jitdump_pid;
	uint64_t jit_loads, jit_bytes;
};

/* Adds the mapping to the recording, with its build id. */
void keep_binary(struct keeper *keeper, struct task task, struct mapping mapping);

void keep_generated(struct keeper *keeper, struct task task, uint64_t address, const void *code,
		    size_t size);

/* A process has begun, or has replaced its program. */
void keep_start_program(struct keeper *keeper, int32_t pid);

void keep_finish(struct keeper *keeper);

#endif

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
	FILE *jitdump; /* The one last written to. */
	int32_t jitdump_pid;
	uint64_t jit_loads, jit_bytes;
};

/* Adds the mapping to the recording, with its build id. */
void keep_binary(struct keeper *keeper, struct task task, struct mapping mapping);

void keep_generated(struct keeper *keeper, struct task task, uint64_t address, const void *code,
		    size_t size);
void keep_close_jitdump(struct keeper *keeper);

#endif

/* Keeping the code that ran: binaries in perf's build-id cache, generated code in jitdumps. */
#ifndef TRF_RECORDER_KEEP_H
#define TRF_RECORDER_KEEP_H

#include "base/map.h"
#include "perf_file.h"

#include <time.h>

struct binary {
	char *source, *path; /* Where it was found, and what the recording calls it. */
	struct build_id id;
	uint64_t identity;
};

/* What a process runs from its start or an exec. */
struct program {
	struct task start;
	bool has_jitdump;
};

/* Zeroed, apart from the file, to begin with. */
struct keeper {
	struct perf_file *file;
	TRF_VECTOR(struct binary) binaries;
	struct trf_map numbers; /* By identity. They count from 1. */
	bool cache_has_failed;

	char jit_folder[PATH_MAX];
	TRF_VECTOR(struct program) programs;
	struct trf_map programs_by_pid;
	FILE *jitdump; /* The one last written to. */
	int32_t jitdump_pid;
	uint64_t jit_loads, jit_bytes;
};

/* Returns the binary's number; or 0 if the path is no ELF file's, or not that inode's any more. */
uint32_t keep_binary(struct keeper *keeper, const char *path, uint64_t inode);
/* Past the binary's end there are zeros. False if the file has changed. */
bool keep_read(const struct keeper *keeper, uint32_t number, uint64_t offset, uint8_t *bytes,
	       size_t size);
/* Adds the mapping to the recording, with the binary's path and build id. */
void keep_mapping(struct keeper *keeper, struct task task, uint32_t number, struct mapping mapping);
void keep_free_binaries(struct keeper *keeper);

/* A process has begun, or has replaced its program. */
void keep_start_program(struct keeper *keeper, struct task task);
void keep_generated(struct keeper *keeper, struct task task, uint64_t address, const void *code,
		    size_t size);
/* Also keeps each perf-PID.map that has been written to @p since. */
void keep_finish(struct keeper *keeper, time_t since);

#endif

/* The records that say who ran and what was mapped. Each call leaves a short body overrun. */
#ifndef TRF_FORMAT_PERF_FILE_SIDEBAND_H
#define TRF_FORMAT_PERF_FILE_SIDEBAND_H

#include "format/perf/file/header.h"

struct trf_perf_task {
	int32_t pid, tid;
};

struct trf_perf_mmap {
	struct trf_perf_task task;
	uint64_t start, size, file_offset;
	struct trf_build_id build_id;
	uint64_t inode; /* 0 if unknown. */
	const char *path;
	bool is_code, is_kernel;
};

struct trf_perf_auxtrace {
	uint64_t offset, reference_tsc;
	uint32_t index;
	int32_t tid, cpu;
};

struct trf_perf_task trf_perf_task_read(struct trf_reader *body);

/* MMAP or MMAP2. */
struct trf_perf_mmap trf_perf_mmap_read(struct trf_perf_record *record);

/* FORK or EXIT. */
struct trf_perf_task trf_perf_fork_read(struct trf_reader *body, struct trf_perf_task *parent);
struct trf_perf_auxtrace trf_perf_auxtrace_read(struct trf_reader *body);

#endif

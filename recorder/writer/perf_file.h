/* Writing perf.data as `perf record --per-thread -e intel_pt//u` does, a record at a time. */
#ifndef TRF_RECORDER_PERF_FILE_H
#define TRF_RECORDER_PERF_FILE_H

#include "base/vector.h"
#include "recorder.h"

#include <stdio.h>

enum { BUILD_ID_BYTES = 20 };

/* A thread, at the time of something that it did. */
struct task {
	int32_t pid, tid;
	uint64_t time_ns;
};

struct build_id {
	uint8_t bytes[BUILD_ID_BYTES], size;
};

/* A thread's packets. */
struct stream {
	struct task task;
	uint32_t number;
	uint64_t offset;
};

/* A failure is remembered, and reported by perf_file_close(). */
struct perf_file {
	const struct recording *recording;
	FILE *file;
	bool is_device; /* As /dev/null is. Nothing is kept beside one. */
	int failure;	/* An errno. */
	uint64_t size, data_offset;
	uint64_t packet_bytes; /* Of that size. */
	trf_bytes record;
	trf_bytes build_ids, index, description; /* For the end of the file. */
};

/* @p path is the recording's output, or a draft of that. */
enum trf_status perf_file_create(struct perf_file *file, const struct recording *recording,
				 const char *path, struct trf_error *error);
enum trf_status perf_file_close(struct perf_file *file, struct trf_error *error);

/* No less than the size of all but the packets, if the file were closed now. */
uint64_t perf_file_overhead(const struct perf_file *file);

void perf_file_add_name(struct perf_file *file, struct task task, const char *name, bool is_exec);
void perf_file_add_fork(struct perf_file *file, struct task task, struct task parent);
void perf_file_add_exit(struct perf_file *file, struct task task);
void perf_file_add_trace_start(struct perf_file *file, struct task task);
void perf_file_add_build_id(struct perf_file *file, const char *path, const struct build_id *id);

struct mapping {
	uint64_t address, size, offset;
	const char *path;
	struct build_id id;
};

void perf_file_add_mapping(struct perf_file *file, struct task task, const struct mapping *mapping);

/* Pads the packets to a multiple of 8 bytes, and moves the stream past them. */
void perf_file_add_packets(struct perf_file *file, struct stream *stream, const uint8_t *packets,
			   size_t size);

/* Adds "; " and the text to the CPU's description, where readers look for notes. */
__attribute__((format(printf, 2, 3))) void perf_file_add_note(struct perf_file *file,
							      const char *format, ...);

void perf_file_add_fatal_signal(struct perf_file *file, struct task task, int signal,
				uint64_t address, bool is_fault);

#endif

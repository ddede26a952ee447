/*
 * What a recording says about itself: its events and its features. A file has them around its
 * data; a pipe sends them as records. Nothing here points into the input.
 */
#ifndef TRF_FORMAT_PERF_FILE_HEADER_H
#define TRF_FORMAT_PERF_FILE_HEADER_H

#include "base/map.h"
#include "binary/elf/binary.h"
#include "format/perf/file/record.h"

/* Bits of trf_perf_event.flags. */
enum {
	TRF_PERF_EXCLUDE_KERNEL = 1 << 5,
	TRF_PERF_SAMPLE_ID_ALL = 1 << 18,
	TRF_PERF_USE_CLOCKID = 1 << 25,
	TRF_PERF_CONTEXT_SWITCH = 1 << 26,
};

/* A perf_event_attr. Fields that an older, shorter one lacks are 0. */
struct trf_perf_event {
	uint32_t type;
	uint64_t config, period, sample_type, read_format, flags;
	uint64_t branch_sample_type, user_registers, interrupt_registers;
	char name[64]; /* Empty if the recording does not say. */
};

struct trf_perf_binary {
	char *path;
	struct trf_build_id id; /* None if the path is listed with two. */
};

/* Where the sched_switch tracepoint keeps the thread that comes next. */
struct trf_perf_tracepoint {
	uint64_t id;
	uint32_t next_tid_offset; /* 0 if the recording does not describe it. */
};

struct trf_perf_header {
	bool is_pipe, is_folder;
	bool is_unfinished;	 /* The recorder never came back to fill in the data's size. */
	uint64_t missing_bytes;	 /* Of the data, if the file is cut. */
	uint64_t damaged_offset; /* Of the first feature or event that could not be read, or 0. */
	struct trf_reader data;	 /* Of the whole file, from the first record to the last. */

	TRF_VECTOR(struct trf_perf_event) events;
	struct trf_map event_of_id; /* 1 + an index. */

	char cpuid[64], release[64];
	char *cpu_description; /* May be NULL. */
	struct trf_perf_tracepoint sched_switch;
	TRF_VECTOR(struct trf_perf_binary) binaries;
	struct trf_map binary_of_path;
};

bool trf_perf_recognise(const struct trf_file *file);

/* Release the header with trf_perf_header_free(), whatever the status. */
enum trf_status trf_perf_header_read(struct trf_perf_header *header, const struct trf_file *file,
				     struct trf_error *error);
void trf_perf_header_free(struct trf_perf_header *header);

/* Takes in any record, and keeps those that describe the recording. False if memory ran out. */
bool trf_perf_header_take(struct trf_perf_header *header, const struct trf_perf_record *record);

/* Whether any event has all of @p flags. */
bool trf_perf_header_has_flags(const struct trf_perf_header *header, uint64_t flags);

#endif

/*
 * A runtime's log of the code that it generated (perf's Documentation/jitdump-specification.txt).
 */
#ifndef TRF_FORMAT_PERF_JIT_JITDUMP_H
#define TRF_FORMAT_PERF_JIT_JITDUMP_H

#include "base/error.h"
#include "base/file.h"
#include "base/map.h"
#include "base/vector.h"

/* Code that came to an address: by being generated, or by being moved there. */
struct trf_jit_load {
	uint64_t time, address, size, file_offset;
	const char *name; /* In the file. NULL for a move. */
};

struct trf_jitdump {
	bool counts_tsc;		       /* Else nanoseconds of CLOCK_MONOTONIC. */
	TRF_VECTOR(struct trf_jit_load) loads; /* By time. */
};

/* After TRF_ERROR_INPUT, the loads before the damage are there. The caller frees them. */
enum trf_status trf_jitdump_read(const struct trf_file *file, struct trf_jitdump *dump,
				 struct trf_error *error);

#endif

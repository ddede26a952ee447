/*
 * A bundle's process has one address map. So where a process has run several programs at the same
 * addresses, each of them but the last becomes a process of its own, with a pid that is made up.
 */
#ifndef TRF_FORMAT_BUNDLE_PROGRAMS_H
#define TRF_FORMAT_BUNDLE_PROGRAMS_H

#include "format/bundle/exec_cut.h"

/* Linux gives out only lower ids. */
enum { TRF_FIRST_MADE_UP_ID = 1 << 22 };

/* What one thread ran of one program. */
struct trf_program_part {
	uint32_t execs;		   /* How many came before the program. */
	uint64_t from_tsc, to_tsc; /* Of the program. */
	uint32_t pid, tid;	   /* In the bundle. */
	struct trf_exec_cut start; /* Only in a thread's own buffer, and not for its first part. */
};

typedef TRF_VECTOR(struct trf_program_part) trf_program_parts;

/* Set the trace in a zeroed one. */
struct trf_programs {
	const struct trf_trace *trace;
	trf_program_parts *threads; /* By number, in order. Empty unless the process is split. */
	uint32_t last_id;	    /* That was made up. */
	size_t split_count;
};

/* Both return false if memory ran out. */
bool trf_programs_init(struct trf_programs *programs);

/* Leaves the process of @p first whole if it ran one program, or if a buffer cannot be cut. */
bool trf_programs_split(struct trf_programs *programs, const struct trf_thread *first);
void trf_programs_free(struct trf_programs *programs);

#endif

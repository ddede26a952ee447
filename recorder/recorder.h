/* Recording a command, with PT hardware or without. This is all that cli/ uses of recorder/. */
#ifndef TRF_RECORDER_RECORDER_H
#define TRF_RECORDER_RECORDER_H

#include "shared/watched_list.h"

#include <tracefold/profile.h>

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum { MIN_PSB_PERIOD = 2048, MAX_PSB_PERIOD = 64 << 20 };

enum { MAX_VARIABLES = 64 };

struct variable_list {
	const char *all[MAX_VARIABLES]; /* Each is NAME=VALUE. */
	unsigned count;
};

struct recording {
	char **command;
	const char *output;
	const char *truth;		    /* Gets each thread's count and hash; may be NULL. */
	uint64_t limit, last, instructions; /* 0 is no bound. */
	uint64_t psb_period;		    /* A power of two. */
	bool no_return_compression;
	uint32_t pid; /* The process to attach to; 0 records the command. */

	struct watched_list watches;
	struct trf_point
		slower_than; /* For the trigger: a time, or in ids, a number of instructions. */
	uint32_t snapshots;  /* How many times it may fire. */

	unsigned cpu_level; /* N makes the recording repeatable, as on x86-64-vN; 0 does not. */
	struct variable_list variables; /* For the environment of a repeatable one. */

	__attribute__((format(printf, 1, 2))) void (*say)(const char *format, ...);
};

enum timing { TIMING_NORMAL, TIMING_COARSE, TIMING_CYCLES };

/* What only hardware can do. */
struct hardware_options {
	enum timing timing;
	bool traces_kernel;
	uint64_t buffer_size; /* For each CPU; 0 takes what can be locked. */
};

/* Looks for a program as the shell does. False, with errno set, if there is none. */
bool find_program(const char *name, char path[PATH_MAX]);

/*
 * Runs the command and writes the recording. @p wait_status is the command's, as from wait(), or
 * that of a shell that could not run it; it is left alone after other failures to start.
 */
enum trf_status record_emulated(const struct recording *recording, int *wait_status,
				struct trf_error *error);

bool has_intel_pt(void);

struct hardware_outcome {
	int wait_status;  /* As for record_emulated(). */
	bool may_emulate; /* The failure is the hardware's, and the command has not run. */
};

/* Tries whether perf can trace here, and then has it record. The only watches are triggers. */
enum trf_status record_on_hardware(const struct recording *recording,
				   const struct hardware_options *options,
				   struct hardware_outcome *outcome, struct trf_error *error);

#endif

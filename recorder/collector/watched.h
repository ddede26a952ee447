/* Finding the functions that the user has named, in each binary as it is first run. */
#ifndef TRF_RECORDER_COLLECTOR_WATCHED_H
#define TRF_RECORDER_COLLECTOR_WATCHED_H

#include "binary/space/wanted.h"
#include "recorder.h"

struct collector;

/* Starts zeroed. Only the collector's first thread uses it. */
struct lookup {
	struct trf_wanted wanted[MAX_WATCHES];
	struct trf_modules modules;
	uint32_t binary_count; /* Those up to this number have been searched. */
	uint32_t found;	       /* A mask. */
	uint32_t indirect;     /* A mask of the names that an indirect function has. */
	unsigned hook_count;
};

/* Before the session's first thread. Fails on a malformed pattern. */
enum trf_status watched_begin(struct collector *collector, struct trf_error *error);

/* Once the clock is calibrated. */
void watched_set_trigger(struct collector *collector);

/* Sets hooks in the binaries that have been kept since the last call. */
void watched_look_up(struct collector *collector);

/* Warns of names that were never called, and notes the regions in the recording. */
void watched_sum_up(struct collector *collector);
void watched_free(struct lookup *lookup);

#endif

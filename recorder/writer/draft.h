/*
 * A recording that may yet fail is written into a new folder beside the output. It takes the
 * output's place only once it is known to hold a trace, so a failure harms no earlier recording.
 */
#ifndef TRF_RECORDER_DRAFT_H
#define TRF_RECORDER_DRAFT_H

#include "recorder.h"

struct draft {
	const char *output; /* NULL for a device such as /dev/null, which keeps nothing. */
	char folder[PATH_MAX + 16];
	char path[PATH_MAX + 32]; /* A file, or with the kernel's code, a folder. */
};

struct draft_contents {
	uint64_t trace_bytes;
	uint64_t overruns; /* How often a full buffer stopped the trace. */
};

enum trf_status draft_begin(struct draft *draft, const char *output, struct trf_error *error);
struct draft_contents draft_read(const struct draft *draft);

/* Removes what has been written. */
void draft_clear(const struct draft *draft);

/* Moves the file, which may still be open, to the output's place. A device is left alone. */
enum trf_status draft_replace_output(const struct draft *draft, struct trf_error *error);

/* Each of these ends the draft. If it cannot be moved it stays, and the error says where. */
enum trf_status draft_publish(const struct draft *draft, struct trf_error *error);
void draft_discard(const struct draft *draft);

#endif

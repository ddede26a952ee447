/*
 * What one run of the command was asked for, as far as several commands share it. A command that
 * has options of its own keeps them in a struct whose first member is this one.
 */
#ifndef TRF_CLI_SUPPORT_REQUEST_H
#define TRF_CLI_SUPPORT_REQUEST_H

#include "support/watch.h"

#include <tracefold/tracefold.h>

#include <stdatomic.h>

enum { MAX_PT_RANGES = 16 };

struct request {
	char **operands;  /* Ends with NULL. */
	char **passed_on; /* What follows "--", if the command passes that on. Ends with NULL. */
	bool wants_help;

	/* How to open an input. The request owns open.code and its paths. */
	struct trf_open_options open;
	struct trf_pt_settings pt;
	uint64_t pt_ranges[MAX_PT_RANGES][2];
	bool has_mtc_period;
	const char **input_words; /* As input_words.h says. NULL, or ends with NULL. Owned. */

	/* What to take from it. */
	struct trf_filter filter;
	const char *metric, *event;
	bool inlines, counters_apart, ignores_modules;

	/* How to show it. A view that shows times sets shows_time, unless --metric says so. */
	struct trf_dump_options listing;
	bool shows_time;
	atomic_bool has_noted_emulation;
	size_t warnings_said; /* How many of the trace's. */

	/* Where it goes. A file is written as a draft, which then replaces the destination. */
	const char *output_path; /* NULL for standard output. */
	char *draft, *destination;

	struct watch watch;
};

/* A copy of the @p size bytes of a command's @p defaults, with the shared ones set too; or NULL. */
struct request *request_new(const void *defaults, size_t size);
void request_free(struct request *request);

bool is_standard_output(const struct request *request);

/* Whether a thread, a CPU or a range is chosen. */
bool is_filtered(const struct request *request);
bool is_chosen(const struct request *request, const struct trf_thread *thread);
struct trf_profile_options chosen_profile_options(const struct request *request);

#endif

/* Every record of a stored recording in file order, with a warning for what cannot be read. */
#ifndef TRF_FORMAT_PERF_FILE_WALK_H
#define TRF_FORMAT_PERF_FILE_WALK_H

#include "format/perf/file/header.h"
#include "recording/trace.h"

/* Set the first four in a zeroed one, and free the header afterwards. */
struct trf_perf_walk {
	struct trf_trace *trace; /* Gets the warnings, and keeps a folder's other files. */
	const struct trf_monitor *monitor;
	void *context;

	/* The header has seen @p record already. Returns false if memory ran out. */
	bool (*visit)(void *context, struct trf_perf_record *record);

	struct trf_perf_header header;
	const char *path;   /* Of the file that is being read. */
	bool is_cut;	    /* The record that is being visited lacks the end of its tail. */
	bool is_called_off; /* By the monitor. */
	bool should_stop;   /* For visit() to set. */
};

enum trf_status trf_perf_walk(struct trf_perf_walk *walk, const struct trf_file *file,
			      struct trf_error *error);

#endif

/* Handing a running process to the runtime, and getting it out again. */
#ifndef TRF_RECORDER_COLLECTOR_ATTACH_H
#define TRF_RECORDER_COLLECTOR_ATTACH_H

#include "collector.h"
#include "inject.h"

struct attachment {
	pid_t pid;
	struct injected image, session;
	uint64_t arrivals_offset; /* In the image's file. */
	maps_lines lines;
	struct unwinder *unwinder;
};

/* Gives the collector its session's file. Call attach_free() even if it fails. */
enum trf_status attach_prepare(struct collector *collector, struct attachment *attachment,
			       struct trf_error *error);

/* Once the collector has its session and its output. On failure, the process runs on natively. */
enum trf_status attach_threads(struct collector *collector, struct attachment *attachment,
			       struct trf_error *error);
void attach_free(struct attachment *attachment);

/*
 * A process leaves a closed session when a thread next runs, and this gets the threads of an idle
 * one to run. Returns whether any was still in a runtime.
 */
bool rouse_process(pid_t pid);

#endif

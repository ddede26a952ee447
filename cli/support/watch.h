/* A thread that watches over long work: it shows progress on a terminal, and sees a closed pipe. */
#ifndef TRF_CLI_SUPPORT_WATCH_H
#define TRF_CLI_SUPPORT_WATCH_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A zeroed one is not running. */
struct watch {
	const char *_Atomic stage;
	atomic_uint percent;
	bool uses_standard_output, is_running;
	pthread_t thread;
	int bell[2]; /* A pipe, which is closed to end the watch. */
};

void watch_start(struct watch *watch, bool uses_standard_output);

/* Erases the progress line, for good. */
void watch_end(struct watch *watch);

/* Erases it until the next redraw, to make way for a message. Hold standard error's lock. */
void watch_erase(void);

/*
 * As in struct trf_progress, with the watch as context. False once a signal has asked for an end.
 */
bool watch_report(void *context, const char *stage, uint64_t done, uint64_t total);

/*
 * Standard output. Where a reader could mix it up with the progress line, writing ends the watch.
 * Close the result unless it is stdout itself.
 */
FILE *watch_standard_output(struct watch *watch);

#endif

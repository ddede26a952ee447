/* A thread that watches over long work: it shows progress on a terminal, and sees a closed pipe. */
#ifndef TRF_CLI_WATCH_H
#define TRF_CLI_WATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

void watch_start(void);

/* Erases the progress line, for good. */
void watch_end(void);

/* Erases it until the next change, so that a message can be written. With standard error locked. */
void watch_erase(void);

/* As in struct trf_progress. False once a signal has asked for an end. */
bool watch_report(void *context, const char *stage, uint64_t done, uint64_t total);

/*
 * Standard output. Where a reader could mix it up with the progress line, writing ends the watch.
 */
FILE *watch_standard_output(void);

#endif

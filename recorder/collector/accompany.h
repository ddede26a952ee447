/* Serving a process that the recorder has attached to, for as long as the user wants. */
#ifndef TRF_RECORDER_COLLECTOR_ACCOMPANY_H
#define TRF_RECORDER_COLLECTOR_ACCOMPANY_H

#include "collector.h"

/* The command, if there is one, only says how long to record. */
struct companion {
	char path[PATH_MAX];
	pid_t pid; /* 0 unless it is running. */
	int *wait_status;
};

/* Finds the command. From now on, a signal such as SIGINT only ends the recording. */
enum trf_status accompany_prepare(const struct recording *recording, struct companion *command,
				  struct trf_error *error);

/*
 * Runs the command and serves the process. In the end it closes the session, and sees the threads
 * out.
 */
enum trf_status accompany(struct collector *collector, struct companion *command,
			  struct trf_error *error);

/* Waits for a command that has outlasted the recording. */
void accompany_finish(struct companion *command);

#endif

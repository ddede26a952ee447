/* Starting the command as a shell would, but stopped, and failing as a shell would. */
#ifndef TRF_RECORDER_COMMAND_H
#define TRF_RECORDER_COMMAND_H

#include "recorder.h"

#include <sys/types.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct start {
	const struct recording *recording;
	const char *path; /* Of its command's program. */
	long ptrace_options;

	/* Runs in the child, just before exec. False, with errno set, if it must not go on. */
	bool (*prepare)(const struct recording *recording);

	/* The results. If the program cannot be run, the pid is 0 and the cause is an errno. */
	pid_t pid;
	int cause;
};

/*
 * Starts the command, and holds it with ptrace before its first instruction. It fails only if there
 * can be no such process at all. SIGCHLD must not be ignored.
 */
enum trf_status start_stopped(struct start *start, struct trf_error *error);

/* Lets a traced thread go on from a stop. False if it is the stop at its exec, where it stays. */
bool pass_stop(pid_t tid, int wait_status);

/* Kills a child, which may be traced, and waits for it. */
void kill_child(pid_t pid);

/* Words the errno @p cause, and sets @p wait_status to a shell's. */
enum trf_status refuse_command(const char *name, int cause, int *wait_status,
			       struct trf_error *error);

#endif

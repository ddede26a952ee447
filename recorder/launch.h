/* Starting a program under QEMU: the first by the collector, and later ones by the plug-in. */
#ifndef TRF_RECORDER_LAUNCH_H
#define TRF_RECORDER_LAUNCH_H

#include "session.h"

/* What the plug-in finds in the environment, and removes before the program can see it. */
#define LAUNCH_SESSION "TRACEFOLD_SESSION"
#define LAUNCH_PROGRAM "TRACEFOLD_PROGRAM"
#define LAUNCH_NAME "TRACEFOLD_NAME"

/* Hides the variables that are meant for the program but would act on QEMU. */
#define LAUNCH_HIDDEN "TRACEFOLD_HIDDEN_"

enum { MAX_SCRIPT_DEPTH = 4, SCRIPT_LINE_BYTES = 256 };

enum program_kind {
	PROGRAM_EMULATED,
	PROGRAM_NATIVE,	 /* The kernel may run it, but QEMU cannot: 32-bit, set-id or unreadable. */
	PROGRAM_INVALID, /* errno says what execve() would. */
};

/* A file, with its #! lines followed. It points into itself. */
struct program {
	const char *path;
	char binary[PATH_MAX];
	const char *words[2 * MAX_SCRIPT_DEPTH + 1]; /* What replaces argv[0], last word first. */
	unsigned word_count;
	char lines[MAX_SCRIPT_DEPTH + 1][SCRIPT_LINE_BYTES];
};

enum program_kind program_resolve(const char *path, struct program *program);

/* Like execve(): returns only on failure, with errno set. */
void program_launch(const struct program *program, char *const *arguments, char *const *environment,
		    const struct session *session, int session_id);

#endif

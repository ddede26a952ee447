/*
 * Stops a thread when its call of a function returns. This uses the CPU's debug registers, through
 * ptrace, so no code is changed and Intel PT decodes as usual. New threads and children are
 * followed.
 */
#ifndef TRF_RECORDER_HARDWARE_BREAKPOINTS_H
#define TRF_RECORDER_HARDWARE_BREAKPOINTS_H

#include "hardware/entries.h"

struct followed_thread;

/* Starts zeroed, but for the finder. */
struct breakpoints {
	struct entry_finder finder;
	TRF_VECTOR(struct followed_thread) threads;
	bool is_releasing;
	bool has_missed; /* An entry or a thread has had no breakpoint. */
};

/* Takes over a process from start_held(), and leaves it stopped. */
enum trf_status breakpoints_adopt(struct breakpoints *all, pid_t pid, struct trf_error *error);

/* The threads of a running process get theirs at their first stop, which this asks for. */
enum trf_status breakpoints_attach(struct breakpoints *all, pid_t pid, struct trf_error *error);

/*
 * Takes in a status from waitpid(). Returns true if a call has returned; that thread then waits for
 * breakpoints_resume(), and any other goes on.
 */
bool breakpoints_take(struct breakpoints *all, pid_t tid, int wait_status);
void breakpoints_resume(struct breakpoints *all, pid_t tid);

/* From now on each thread is let go at its next stop. None is left once threads.count is 0. */
void breakpoints_release(struct breakpoints *all);
void breakpoints_free(struct breakpoints *all);

#endif

/*
 * Holding a running process's threads with ptrace. If the recorder dies, the kernel lets them go
 * as they are, so every state that a thread is put in must be one that it can go on from.
 */
#ifndef TRF_RECORDER_COLLECTOR_STOPPED_H
#define TRF_RECORDER_COLLECTOR_STOPPED_H

#include "base/vector.h"
#include "shared/arrival.h"

#include <sys/types.h>
#include <sys/user.h>

struct stopped_thread {
	pid_t tid;
	bool is_held;
	struct user_regs_struct registers;
	struct rseq_area rseq;
};

typedef TRF_VECTOR(struct stopped_thread) stopped_threads;

/* These return false with errno set, and then hold no thread. EINTR says that one did not stop. */
bool stop_thread(pid_t tid, struct stopped_thread *thread);
bool stop_process(pid_t pid, stopped_threads *threads);

/* Runs a thread into or out of its next system call. */
bool step_to_call(pid_t tid, struct user_regs_struct *registers);
/* Takes a thread from there to where the kernel restarts system calls, with its first registers. */
bool restore_thread(const struct stopped_thread *thread);

void release_thread(struct stopped_thread *thread);
void release_process(stopped_threads *threads); /* And frees them. */

/* How the thread would go on. A system call that it was waiting in is about to be made again. */
struct arrival arrival_of(const struct stopped_thread *thread);

/* If the thread waits in a runtime's system call for the program, makes it come out of that. */
void rouse_thread(const struct stopped_thread *thread);

#endif

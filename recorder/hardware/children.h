/* Starting a command, and waiting for a child in a way that leaves signals their meaning. */
#ifndef TRF_RECORDER_HARDWARE_CHILDREN_H
#define TRF_RECORDER_HARDWARE_CHILDREN_H

#include "command.h"

#include <signal.h>

/* Blocks SIGCHLD and the signals that are passed on, for sigwaitinfo(). Returns that set. */
sigset_t hold_signals(void);
void release_signals(void);

/* Like fork(), but the child has the signals as they were before hold_signals(). */
pid_t fork_with_signals(void);

/*
 * Returns the child's wait status, and until then passes signals on to it. A terminal's reach the
 * child by themselves, unless it @p is_apart in a process group of its own.
 */
int wait_passing_signals(pid_t child, bool is_apart);

/*
 * Starts the command, and holds it with ptrace before its first instruction. If it cannot run,
 * @p wait_status becomes that of a shell, 126 or 127. Other failures leave that alone.
 */
enum trf_status start_held(const struct recording *recording, pid_t *pid, int *wait_status,
			   struct trf_error *error);

#endif

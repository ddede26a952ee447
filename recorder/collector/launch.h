/* The recorded command's own process: starting it, and passing signals on to it. */
#ifndef TRF_RECORDER_COLLECTOR_LAUNCH_H
#define TRF_RECORDER_COLLECTOR_LAUNCH_H

#include "collector/collector.h"

/*
 * Leaves the command stopped before its first instruction, with the runtime in it. If it cannot be
 * run, @p wait_status is that of a shell that has tried.
 */
enum trf_status launch_command(struct collector *collector, pid_t *pid, int *wait_status,
			       struct trf_error *error);

/* Call it once the command's id is free for another process. */
void stop_forwarding_signals(void);

#endif

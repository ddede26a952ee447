/* Running `perf record`. Signals must be held meanwhile, as hardware/children.h describes. */
#ifndef TRF_RECORDER_HARDWARE_PERF_H
#define TRF_RECORDER_HARDWARE_PERF_H

#include "hardware/system.h"
#include "writer/draft.h"

#include <sys/types.h>

struct perf {
	const struct recording *recording;
	const struct hardware_options *options;
	struct draft draft;

	/* perf_try() fills these in. */
	char program[PATH_MAX], event[EVENT_BYTES];
	struct buffers buffers;

	/* While it waits to take snapshots. */
	pid_t pid;
	int control;
};

/* Traces a moment of a shell, to find buffers that the kernel grants, or why PT does not work. */
enum trf_status perf_try(struct perf *perf, struct trf_error *error);

/* Has perf run the command or attach, as the recording says, and waits for it. */
enum trf_status perf_run(struct perf *perf, int *wait_status, struct trf_error *error);

/* Returns once perf traces @p target into rings, of which it writes nothing unless asked. */
enum trf_status perf_attach(struct perf *perf, pid_t target, struct trf_error *error);

/* Returns once the rings are written. False if perf has gone. */
bool perf_snapshot(const struct perf *perf);

/* Has it finish its file. Set its pid to 0 first, if it has been waited for. */
void perf_stop(struct perf *perf);

#endif

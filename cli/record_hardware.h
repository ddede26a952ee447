/* Recording with the CPU's own Intel PT, by way of `perf record`. */
#ifndef TRF_CLI_RECORD_HARDWARE_H
#define TRF_CLI_RECORD_HARDWARE_H

#include <recorder.h>

enum timing { TIMING_NORMAL, TIMING_COARSE, TIMING_CYCLES };

/* What only hardware can do. */
struct hardware_options {
	enum timing timing;
	bool traces_kernel;
	uint32_t pid; /* 0 traces the command. */
};

bool has_intel_pt(void);

/* Becomes perf, so that signals and the exit status need no passing on; or returns a status. */
int record_on_hardware(const struct recording *recording, const struct hardware_options *options);

#endif

/* Keeping the windows that end when calls of a function return: a breakpoint, then a snapshot. */
#ifndef TRF_RECORDER_HARDWARE_TRIGGER_H
#define TRF_RECORDER_HARDWARE_TRIGGER_H

#include "hardware/perf.h"

/* Comes after perf_try(). Clears may_emulate once the program runs under it. */
enum trf_status record_until_trigger(struct perf *perf, struct hardware_outcome *outcome,
				     struct trf_error *error);

#endif

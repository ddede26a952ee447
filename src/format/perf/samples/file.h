/* The samples of a stored perf recording, as the trace's other stream. */
#ifndef TRF_FORMAT_PERF_SAMPLES_FILE_H
#define TRF_FORMAT_PERF_SAMPLES_FILE_H

#include "format/perf/machine.h"

/*
 * Takes over the machine, which has seen all records, and leaves it empty. False if memory ran out.
 */
bool trf_perf_samples_attach(struct trf_perf_machine *machine, uint64_t start_ns);

#endif

/* Code that processes generated: its bytes from jitdump files, its names from perf map files. */
#ifndef TRF_FORMAT_PERF_JIT_GENERATED_H
#define TRF_FORMAT_PERF_JIT_GENERATED_H

#include "format/perf/machine.h"

/* For a machine that has had all its records. False if memory ran out. */
bool trf_perf_add_generated_code(struct trf_perf_machine *machine);

#endif

/* What `tracefold record` says of an emulated run, in the text that describes the CPU. */
#ifndef TRF_FORMAT_PERF_FILE_EMULATION_H
#define TRF_FORMAT_PERF_FILE_EMULATION_H

#include "recording/trace.h"

/* How that text starts. */
#define TRF_PERF_EMULATION_MARK "Emulated by tracefold"

/* Marks the trace, and warns of what it lacks. NULL is no text. False if memory ran out. */
bool trf_perf_emulation_take(struct trf_trace *trace, const char *cpu_description);

/* Whether the recorder has copied each perf-PID.map that there was. */
bool trf_perf_emulation_keeps_maps(const char *cpu_description);

#endif

/* On a CPU with several kinds of core, perf opens each event once for each kind. */
#ifndef TRF_FORMAT_PERF_SAMPLES_HYBRID_H
#define TRF_FORMAT_PERF_SAMPLES_HYBRID_H

#include "source/samples/collector.h"

/* Calls cpu_core/cycles/P and cpu_atom/cycles/P both cycles:P. False if memory ran out. */
bool trf_hybrid_join(trf_counters *counters);

#endif

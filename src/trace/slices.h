/* A pass over the calls of a PT trace. Threads are cut into slices, which replay on all cores. */
#ifndef TRF_TRACE_SLICES_H
#define TRF_TRACE_SLICES_H

#include "trace/calls_pass.h"

enum trf_status trf_slices_run(const struct trf_calls_pass *pass, struct trf_error *error);

#endif

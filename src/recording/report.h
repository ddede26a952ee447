/* Telling the user what is missing from a decoded trace, why, and what to do. */
#ifndef TRF_RECORDING_REPORT_H
#define TRF_RECORDING_REPORT_H

#include "recording/trace.h"

/* Adds the warnings. False if memory ran out. */
bool trf_report_gaps(struct trf_trace *trace);

/* Only those of missing and wrong binaries. */
bool trf_report_modules(struct trf_trace *trace);

/* That a view was asked for a function, and met none of that name. */
bool trf_report_no_function(struct trf_trace *trace, struct trf_monitor *monitor, const char *name);

/* The options that would supply a module that is missing. */
struct trf_words trf_report_remedy(const struct trf_module *module);

/* Debug data is read when a view first needs it, so this comes as the warnings are asked for. */
bool trf_report_debug_data(struct trf_trace *trace);

#endif

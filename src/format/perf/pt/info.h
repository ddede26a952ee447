/* How Intel PT was set up, from the AUXTRACE_INFO and TIME_CONV records and the PT event. */
#ifndef TRF_FORMAT_PERF_PT_INFO_H
#define TRF_FORMAT_PERF_PT_INFO_H

#include "format/perf/file/header.h"
#include "recording/trace.h"

struct trf_perf_pt_info {
	bool is_pt, is_snapshot, is_per_cpu, has_tsc, traces_kernel;
};

/*
 * Takes in any record, and sets the trace's config and timebase. A damaged one leaves its body
 * overrun. False if memory ran out.
 */
bool trf_perf_pt_info_take(struct trf_perf_pt_info *info, struct trf_trace *trace,
			   const struct trf_perf_header *header, struct trf_perf_record *record);

#endif

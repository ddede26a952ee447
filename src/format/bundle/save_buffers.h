/* The two kinds of binary file in an LLDB bundle. */
#ifndef TRF_FORMAT_BUNDLE_SAVE_BUFFERS_H
#define TRF_FORMAT_BUNDLE_SAVE_BUFFERS_H

#include "format/bundle/programs.h"

/*
 * A buffer's PT bytes between two cuts. A file cannot have holes, so lost data becomes an overflow
 * packet.
 */
void trf_out_pt_buffer(struct trf_out *out, const struct trf_trace *trace,
		       const struct trf_schedule *schedule, const struct trf_exec_cut *from,
		       const struct trf_exec_cut *to);

/* Switch records for the schedule. With @p compact, other processes' executions are joined. */
void trf_out_switches(struct trf_out *out, const struct trf_programs *programs,
		      const struct trf_schedule *schedule, bool compact);

#endif

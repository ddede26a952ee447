/* The PT data of a recording: collected in file order, then joined into the trace's buffers. */
#ifndef TRF_FORMAT_PERF_PT_BUFFERS_H
#define TRF_FORMAT_PERF_PT_BUFFERS_H

#include "format/perf/file/sample.h"
#include "format/perf/pt/info.h"
#include "source/pt/source.h"

/* What one record holds of a buffer. */
struct trf_perf_payload {
	struct trf_pt_part part;
	bool is_snapshot; /* The end of a ring, which may repeat some of the payload before. */
	bool has_offset, is_cut;
};

struct trf_perf_buffer {
	int32_t cpu, tid; /* It is one thread's if the cpu is -1. */
	uint32_t index;	  /* As its AUXTRACE records give it. */
	TRF_VECTOR(struct trf_perf_payload) payloads;
	TRF_VECTOR(uint64_t) losses; /* Offsets at which it was full. */
};

/* Set the first two in a zeroed one. The calls return false if memory ran out. */
struct trf_perf_buffers {
	struct trf_trace *trace;
	const struct trf_perf_pt_info *info;

	TRF_VECTOR(struct trf_perf_buffer) all;
	struct trf_map buffer_of_owner;
	uint64_t foreign_bytes; /* AUX data that is not Intel PT. */
	uint64_t partial_count; /* AUX records that report holes at unknown places. */
};

/* Takes in AUXTRACE and AUX records, and ignores the rest. A short body ends up overrun. */
bool trf_perf_buffers_take(struct trf_perf_buffers *buffers, struct trf_perf_record *record,
			   const struct trf_perf_origin *origin, bool is_cut);
bool trf_perf_buffers_take_sample(struct trf_perf_buffers *buffers,
				  const struct trf_perf_sample *sample, bool is_unpacked);

/* Adds the buffer to the trace, without padding or repeats, and with gaps where data is lost. */
bool trf_perf_buffer_join(struct trf_perf_buffer *buffer, struct trf_trace *trace,
			  const struct trf_schedule *schedule);

void trf_perf_buffers_free(struct trf_perf_buffers *buffers);

#endif

/* The records of a flight data recorder log. */
#ifndef TRF_FORMAT_XRAY_FDR_H
#define TRF_FORMAT_XRAY_FDR_H

#include "source/xray/log.h"

/* The kinds of metadata, as the files number them; then function records. */
enum trf_fdr_kind {
	TRF_FDR_NEW_BUFFER,
	TRF_FDR_END_OF_BUFFER,
	TRF_FDR_NEW_CPU,
	TRF_FDR_TSC_WRAP,
	TRF_FDR_WALL_TIME,
	TRF_FDR_CUSTOM_EVENT,
	TRF_FDR_ARGUMENT,
	TRF_FDR_EXTENTS,
	TRF_FDR_TYPED_EVENT,
	TRF_FDR_PROCESS,
	TRF_FDR_FUNCTION,
};

struct trf_fdr_record {
	enum trf_fdr_kind kind;
	uint64_t value;	 /* A thread, process or function id, ticks, seconds, size or argument. */
	uint32_t detail; /* A CPU, microseconds, or a function record's enum trf_xray_kind. */
	int64_t delta;
	struct trf_xray_payload payload;
};

/* Events have absolute times before this version, and deltas from it on. */
enum { TRF_FDR_RELATIVE_EVENTS = 5 };

/* Returns NULL, or what is wrong with the record, which is then not stepped over. */
const char *trf_fdr_parse(const struct trf_xray_log *log, struct trf_reader *reader,
			  struct trf_fdr_record *record);

/*
 * Steps over the next buffer, whose records @p *buffer then reads. @p *start is where its extents
 * record, or else the buffer, begins. Damage on the way is noted in the log. False at the end.
 */
bool trf_fdr_next_buffer(struct trf_xray_log *log, struct trf_reader *file, size_t *start,
			 struct trf_reader *buffer);

/* What a buffer does not say is -1. */
struct trf_fdr_preamble {
	int64_t pid, tid, cpu;
	uint64_t ticks;
};

/* False if it is damaged. A buffer with no CPU holds nothing more. */
bool trf_fdr_read_preamble(const struct trf_xray_log *log, struct trf_reader buffer,
			   struct trf_fdr_preamble *preamble);

#endif

/* The fields that an event's sample_type selects: in a sample, and at the end of other records. */
#ifndef TRF_FORMAT_PERF_FILE_SAMPLE_H
#define TRF_FORMAT_PERF_FILE_SAMPLE_H

#include "format/perf/file/header.h"

/* The bits of an event's read_format. */
enum { TRF_READ_TIMES = 3, TRF_READ_ID = 1 << 2, TRF_READ_GROUP = 1 << 3, TRF_READ_LOST = 1 << 4 };

/* Bits of a sample_type. */
enum {
	TRF_SAMPLE_IP = 1 << 0,
	TRF_SAMPLE_TID = 1 << 1,
	TRF_SAMPLE_TIME = 1 << 2,
	TRF_SAMPLE_ADDRESS = 1 << 3,
	TRF_SAMPLE_READ = 1 << 4,
	TRF_SAMPLE_CALLCHAIN = 1 << 5,
	TRF_SAMPLE_ID = 1 << 6,
	TRF_SAMPLE_CPU = 1 << 7,
	TRF_SAMPLE_PERIOD = 1 << 8,
	TRF_SAMPLE_STREAM_ID = 1 << 9,
	TRF_SAMPLE_RAW = 1 << 10,
	TRF_SAMPLE_BRANCH_STACK = 1 << 11,
	TRF_SAMPLE_USER_REGISTERS = 1 << 12,
	TRF_SAMPLE_USER_STACK = 1 << 13,
	TRF_SAMPLE_WEIGHT = 1 << 14,
	TRF_SAMPLE_DATA_SOURCE = 1 << 15,
	TRF_SAMPLE_IDENTIFIER = 1 << 16,
	TRF_SAMPLE_TRANSACTION = 1 << 17,
	TRF_SAMPLE_INTERRUPT_REGISTERS = 1 << 18,
	TRF_SAMPLE_PHYSICAL_ADDRESS = 1 << 19,
	TRF_SAMPLE_AUX = 1 << 20,
	TRF_SAMPLE_CGROUP = 1 << 21,
	TRF_SAMPLE_DATA_PAGE_SIZE = 1 << 22,
	TRF_SAMPLE_CODE_PAGE_SIZE = 1 << 23,
	TRF_SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

/* Who, when and where. An absent pid, tid or cpu is -1, and an absent time is 0. */
struct trf_perf_origin {
	const struct trf_perf_event *event; /* NULL if unknown. Valid until an event is added. */
	int32_t pid, tid, cpu;
	uint64_t time_ns;
};

/* The readers point into the record, and are empty for what is absent. */
struct trf_perf_sample {
	struct trf_perf_origin origin;
	uint64_t ip, address, period;
	struct trf_reader counters;	  /* As the event's read_format says. */
	struct trf_reader callchain;	  /* 8 bytes each. */
	struct trf_reader branches;	  /* From, to and flags, 8 bytes each. */
	struct trf_reader user_registers; /* 8 bytes for each bit of the event's mask. */
	struct trf_reader raw, user_stack, aux;
};

/* False if the record is too short, or of no known event. What could be read is filled in. */
bool trf_perf_sample_read(const struct trf_perf_header *header,
			  const struct trf_perf_record *record, struct trf_perf_sample *sample);

/* For any other record: takes the sample id off the end of its body. False if it is too short. */
bool trf_perf_origin_read(const struct trf_perf_header *header, struct trf_perf_record *record,
			  struct trf_perf_origin *origin);

#endif

/* perf's records, one at a time, from bytes that may still be arriving. */
#ifndef TRF_FORMAT_PERF_FILE_RECORD_H
#define TRF_FORMAT_PERF_FILE_RECORD_H

#include "base/reader.h"
#include "base/vector.h"

/* The numbers are spelled out, since the build machine's headers may be older than the file. */
enum trf_perf_type {
	TRF_PERF_MMAP = 1,
	TRF_PERF_LOST = 2,
	TRF_PERF_COMM = 3,
	TRF_PERF_EXIT = 4,
	TRF_PERF_FORK = 7,
	TRF_PERF_SAMPLE = 9,
	TRF_PERF_MMAP2 = 10,
	TRF_PERF_AUX = 11,
	TRF_PERF_ITRACE_START = 12,
	TRF_PERF_LOST_SAMPLES = 13,
	TRF_PERF_SWITCH = 14,
	TRF_PERF_SWITCH_CPU_WIDE = 15,
	TRF_PERF_KSYMBOL = 17,
	TRF_PERF_TEXT_POKE = 20,

	TRF_PERF_FIRST_USER_TYPE = 64, /* From here on perf wrote them, and added no sample id. */
	TRF_PERF_ATTR = 64,
	TRF_PERF_TRACING_DATA = 66,
	TRF_PERF_BUILD_ID = 67,
	TRF_PERF_FINISHED_ROUND = 68,
	TRF_PERF_AUXTRACE_INFO = 70,
	TRF_PERF_AUXTRACE = 71,
	TRF_PERF_TIME_CONV = 79,
	TRF_PERF_FEATURE = 80,
	TRF_PERF_COMPRESSED = 81,
	TRF_PERF_COMPRESSED2 = 83,
};

enum {
	TRF_PERF_RECORD_HEADER_SIZE = 8,

	TRF_PERF_MISC_MODE = 7,
	TRF_PERF_MODE_KERNEL = 1,
	TRF_PERF_MODE_GUEST_KERNEL = 4,

	/* What a bit means depends on the type. */
	TRF_PERF_MISC_MMAP_DATA = 1 << 13,
	TRF_PERF_MISC_COMM_EXEC = 1 << 13,
	TRF_PERF_MISC_FORK_SYNTHETIC = 1 << 13,
	TRF_PERF_MISC_SWITCH_OUT = 1 << 13,
	TRF_PERF_MISC_MMAP_BUILD_ID = 1 << 14,
	TRF_PERF_MISC_BUILD_ID_SIZE = 1 << 15,
};

struct trf_perf_record {
	uint32_t type;
	uint16_t misc;
	bool is_unpacked;	/* It was compressed, so its bytes last only until the next one. */
	uint64_t offset;	/* In the file; if unpacked, that of the compressed record. */
	struct trf_reader body; /* What follows the header. */
	struct trf_reader tail; /* AUX or tracing data, which the record's size leaves out. */
};

enum trf_perf_next {
	TRF_PERF_WHOLE,
	TRF_PERF_END,
	TRF_PERF_CUT,	   /* The bytes end inside the record. */
	TRF_PERF_CUT_TAIL, /* The same, but the record is there with the start of its tail. */
	TRF_PERF_BAD_SIZE,
	TRF_PERF_BAD_COMPRESSION,
	TRF_PERF_TOO_LARGE,
	TRF_PERF_NO_MEMORY,
};

/* Reads a record as it is stored. @p input moves only past a whole one. */
enum trf_perf_next trf_perf_record_read(struct trf_reader *input, struct trf_perf_record *record);

/*
 * Also yields what compressed records hold, after each of them. Set the input in a zeroed one.
 * Once it gives END or one of the CUTs, the input may be moved or made longer, and reading goes on.
 */
struct trf_perf_records {
	struct trf_reader input;

	struct ZSTD_DCtx_s *decompressor;
	struct trf_reader packed;
	uint64_t packed_offset;
	uint64_t packed_bytes, unpacked_bytes; /* So far. */
	bool may_unpack_more;
	uint8_t *window;
	struct trf_reader unpacked; /* Of the window. */
};

enum trf_perf_next trf_perf_records_next(struct trf_perf_records *records,
					 struct trf_perf_record *record);
void trf_perf_records_free(struct trf_perf_records *records);

/* Why reading stopped, as the end of a sentence. */
const char *trf_perf_next_text(enum trf_perf_next next);

static inline bool trf_perf_is_guest(const struct trf_perf_record *record)
{
	return (record->misc & TRF_PERF_MISC_MODE) >= TRF_PERF_MODE_GUEST_KERNEL;
}

#endif

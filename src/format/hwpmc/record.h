/* The records of FreeBSD's hwpmc logs, of every generation, word size and byte order. */
#ifndef TRF_FORMAT_HWPMC_RECORD_H
#define TRF_FORMAT_HWPMC_RECORD_H

#include "base/error.h"
#include "base/file.h"
#include "base/reader.h"

/* As FreeBSD 12 and later number them. */
enum trf_pmc_type {
	TRF_PMC_CLOSELOG = 1,
	TRF_PMC_DROPNOTIFY,
	TRF_PMC_INITIALIZE,
	TRF_PMC_PCSAMPLE,
	TRF_PMC_PMCALLOCATE,
	TRF_PMC_PMCATTACH,
	TRF_PMC_PMCDETACH,
	TRF_PMC_PROCCSW,
	TRF_PMC_PROCEXEC,
	TRF_PMC_PROCEXIT,
	TRF_PMC_PROCFORK,
	TRF_PMC_SYSEXIT,
	TRF_PMC_USERDATA,
	TRF_PMC_MAP_IN,
	TRF_PMC_MAP_OUT,
	TRF_PMC_CALLCHAIN,
	TRF_PMC_PMCALLOCATEDYN,
	TRF_PMC_THR_CREATE,
	TRF_PMC_THR_EXIT,
	TRF_PMC_PROC_CREATE,
	TRF_PMC_TYPE_COUNT,
};

/* Each field has a letter, by which layouts list it. */
enum trf_pmc_field {
	TRF_PMC_BASE = 'B',
	TRF_PMC_DYN = 'D',
	TRF_PMC_END = 'E',
	TRF_PMC_PC = 'I',
	TRF_PMC_ENTRY = 'N',
	TRF_PMC_RATE = 'R',
	TRF_PMC_START = 'S',
	TRF_PMC_COUNT = 'V',
	TRF_PMC_FREQUENCY = 'Z',
	TRF_PMC_CHILD = 'c',
	TRF_PMC_EVENT = 'e',
	TRF_PMC_FLAGS = 'f',
	TRF_PMC_PAGE_SHIFT = 'g',
	TRF_PMC_ID = 'i',
	TRF_PMC_LOST = 'l',
	TRF_PMC_USERMODE = 'm',
	TRF_PMC_CPU = 'n',
	TRF_PMC_PID = 'p',
	TRF_PMC_REASONS = 'r',
	TRF_PMC_TID = 't',
	TRF_PMC_VALUE = 'u',
	TRF_PMC_VERSION = 'v',
	TRF_PMC_CPU_TYPE = 'y',
};

/* A is FreeBSD 7 to 11, B is 12 and 13, and C is 14 and later. */
enum trf_pmc_generation { TRF_PMC_A, TRF_PMC_B, TRF_PMC_C };

struct trf_pmc_dialect {
	enum trf_pmc_generation generation;
	bool is_big_endian;
	bool knows_word; /* The size of an address is not stated, but learnt from records. */
	uint8_t word;	 /* The size of an address. */
};

struct trf_pmc_record {
	unsigned type; /* enum trf_pmc_type, or another that is not known. */
	size_t offset, size;
	uint64_t time; /* Nanoseconds in generation A; otherwise cycles. */
	struct trf_reader body;
};

/* All that a record other than CALLCHAIN holds. A field that it lacks is 0. */
struct trf_pmc_fields {
	const char *layout; /* The letters of the fields that it has, among others. */
	uint64_t values['z' + 1];
	char text[1025]; /* A path or a name. */
};

struct trf_pmc_sample {
	int32_t pid, tid; /* The tid is -1 in generation A. */
	uint32_t id, cpu;
	bool is_user;
	struct trf_reader addresses; /* Innermost first. */
};

enum { TRF_PMC_KERNEL_PID = -1, TRF_PMC_MARK = 0xee };
enum { TRF_PMC_CHAIN_USER = 1, TRF_PMC_CHAIN_MULTIPART = 2 };

bool trf_pmc_recognises(const struct trf_file *file);

/* From the first record of a log that was recognised. */
enum trf_status trf_pmc_read_dialect(struct trf_reader log, const char *path,
				     struct trf_pmc_dialect *dialect, struct trf_error *error);

static inline uint32_t trf_pmc_u32(const struct trf_pmc_dialect *dialect, struct trf_reader *reader)
{
	uint32_t value = trf_read_le(reader, 4);

	return dialect->is_big_endian ? __builtin_bswap32(value) : value;
}

/* The low word comes first in either byte order. */
static inline uint64_t trf_pmc_u64(const struct trf_pmc_dialect *dialect, struct trf_reader *reader)
{
	uint64_t value = trf_read_le(reader, 8);

	if (!dialect->is_big_endian)
		return value;
	value = __builtin_bswap64(value);
	return value << 32 | value >> 32;
}

static inline uint64_t trf_pmc_address(const struct trf_pmc_dialect *dialect,
				       struct trf_reader *reader)
{
	return dialect->word == 8 ? trf_pmc_u64(dialect, reader) : trf_pmc_u32(dialect, reader);
}

/* As trf_reader_take(), whose result is copied in a way that stalls a loop over small records. */
static inline void trf_pmc_take(struct trf_reader *reader, size_t size, struct trf_reader *part)
{
	part->data = trf_read_bytes(reader, size);
	part->size = part->data ? size : 0;
	part->offset = 0;
	part->overrun = !part->data;
	part->is_big_endian = false;
}

enum trf_pmc_step { TRF_PMC_GOT_RECORD, TRF_PMC_NEEDS_MORE, TRF_PMC_DAMAGED };

/* The log moves on only past a whole record. */
__attribute__((always_inline)) static inline enum trf_pmc_step
trf_pmc_next(const struct trf_pmc_dialect *dialect, struct trf_reader *log,
	     struct trf_pmc_record *record)
{
	struct trf_reader rest = {.data = log->data, .size = log->size, .offset = log->offset};
	bool is_old = dialect->generation == TRF_PMC_A;
	uint32_t header = trf_pmc_u32(dialect, &rest);

	record->offset = log->offset;
	record->size = header & 0xffff;
	record->type = header >> 16 & 0xff;
	if (rest.overrun)
		return TRF_PMC_NEEDS_MORE;
	if (header >> 24 != TRF_PMC_MARK || record->size < (is_old ? 12 : 16) || record->size % 4)
		return TRF_PMC_DAMAGED;
	trf_pmc_take(&rest, record->size - 4, &record->body);
	if (rest.overrun)
		return TRF_PMC_NEEDS_MORE;

	uint64_t seconds = trf_pmc_u32(dialect, &record->body);
	if (is_old) {
		record->time = seconds * 1000000000 + trf_pmc_u32(dialect, &record->body);
		if (record->type <= TRF_PMC_INITIALIZE)
			record->type = (record->type + 1) % 4;
	} else {
		record->time = trf_read_le(&record->body, 8);
		if (dialect->is_big_endian)
			record->time = __builtin_bswap64(record->time);
	}
	log->offset = rest.offset;
	return TRF_PMC_GOT_RECORD;
}

/* Learns the size of an address, if the record shows it. */
void trf_pmc_learn_word(struct trf_pmc_dialect *dialect, const struct trf_pmc_record *record);

/* False if the record is too short. */
bool trf_pmc_read_fields(const struct trf_pmc_dialect *dialect, const struct trf_pmc_record *record,
			 struct trf_pmc_fields *fields);

/* Four (kind, length) pairs describe what comes before the chain. Kinds above 1 are not chains. */
static inline void trf_pmc_skip_parts(const struct trf_pmc_dialect *dialect,
				      struct trf_reader *body)
{
	const uint8_t *parts = trf_read_bytes(body, 8);

	for (int i = 0; parts && i < 8 && parts[i] > 1; i += 2)
		trf_read_bytes(body, parts[i + 1] * dialect->word);
}

/* For CALLCHAIN and PCSAMPLE. False if the record is too short. */
__attribute__((always_inline)) static inline bool
trf_pmc_read_sample(const struct trf_pmc_dialect *dialect, const struct trf_pmc_record *record,
		    struct trf_pmc_sample *sample)
{
	struct trf_reader body = {.data = record->body.data,
				  .size = record->body.size,
				  .offset = record->body.offset};

	sample->pid = (int32_t)trf_pmc_u32(dialect, &body);
	if (record->type == TRF_PMC_PCSAMPLE) {
		sample->tid = -1;
		sample->cpu = 0;
		trf_pmc_take(&body, dialect->word, &sample->addresses);
		sample->id = trf_pmc_u32(dialect, &body);
		sample->is_user = trf_pmc_u32(dialect, &body);
		return !body.overrun;
	}
	sample->tid = dialect->generation == TRF_PMC_A ? -1 : (int32_t)trf_pmc_u32(dialect, &body);
	sample->id = trf_pmc_u32(dialect, &body);

	uint32_t flags = trf_pmc_u32(dialect, &body);
	sample->cpu = flags >> 16;
	sample->is_user = flags & TRF_PMC_CHAIN_USER;
	if (flags & TRF_PMC_CHAIN_MULTIPART)
		trf_pmc_skip_parts(dialect, &body);
	trf_pmc_take(&body, trf_reader_left(&body) & -(size_t)dialect->word, &sample->addresses);
	return !body.overrun;
}

/* NULL for what is not known. */
const char *trf_pmc_type_name(unsigned type);
const char *trf_pmc_field_name(char letter);

static inline bool trf_pmc_is_sample(const struct trf_pmc_record *record)
{
	return record->type == TRF_PMC_CALLCHAIN || record->type == TRF_PMC_PCSAMPLE;
}

#endif

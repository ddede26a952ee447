/* The records of a basic-mode log. */
#ifndef TRF_INPUT_XRAY_BASIC_H
#define TRF_INPUT_XRAY_BASIC_H

#include "input/xray/log.h"

enum { TRF_BASIC_RECORD_SIZE = 32 };

struct trf_basic_record {
	struct trf_xray_record record;
	uint32_t pid, tid;
};

/* False if the TRF_BASIC_RECORD_SIZE bytes are no record. */
static inline bool trf_basic_parse(const uint8_t *bytes, bool is_big_endian,
				   struct trf_basic_record *out)
{
	unsigned type = trf_xray_load(bytes, 2, is_big_endian);
	const uint8_t *owner = bytes + (type ? 8 : 16);

	out->record = (struct trf_xray_record){
		.ticks = type ? 0 : trf_xray_load(bytes + 8, 8, is_big_endian),
		.value = type ? trf_xray_load(bytes + 16, 8, is_big_endian) : 0,
		.id = trf_xray_load(bytes + 4, 4, is_big_endian),
		.cpu = bytes[2],
		.kind = type ? TRF_XRAY_ARGUMENT : bytes[3],
	};
	out->tid = trf_xray_load(owner, 4, is_big_endian);
	out->pid = trf_xray_load(owner + 4, 4, is_big_endian);
	return out->record.id && (type ? type == 1 : bytes[3] <= TRF_XRAY_ENTER_WITH_ARGUMENTS);
}

/* Older logs have junk in its place. */
static inline bool trf_basic_has_pid(const struct trf_xray_log *log)
{
	return log->version >= 3;
}

#endif

/* The records of a basic-mode log. */
#ifndef TRF_FORMAT_XRAY_BASIC_H
#define TRF_FORMAT_XRAY_BASIC_H

#include "source/xray/log.h"

enum { TRF_BASIC_RECORD_SIZE = 32 };

/* These take the bytes of one record. Those of an argument record lie elsewhere in it. */
static inline bool trf_basic_is_argument(const uint8_t *bytes)
{
	return trf_load_le(bytes, 2);
}

static inline bool trf_basic_is_sound(const uint8_t *bytes, bool is_big_endian)
{
	return trf_load_le(bytes + 4, 4) &&
	       (trf_basic_is_argument(bytes) ? trf_xray_load(bytes, 2, is_big_endian) == 1
					     : bytes[3] <= TRF_XRAY_ENTER_WITH_ARGUMENTS);
}

static inline void trf_basic_parse(const uint8_t *bytes, bool is_big_endian,
				   struct trf_xray_record *record)
{
	bool is_argument = trf_basic_is_argument(bytes);

	record->ticks = is_argument ? 0 : trf_xray_load(bytes + 8, 8, is_big_endian);
	record->value = trf_xray_load(bytes + 16, 8, is_big_endian);
	record->id = trf_xray_load(bytes + 4, 4, is_big_endian);
	record->cpu = bytes[2];
	record->kind = is_argument ? TRF_XRAY_ARGUMENT : bytes[3];
}

/* The thread id, then the process id. */
static inline const uint8_t *trf_basic_owner(const uint8_t *bytes)
{
	return bytes + (trf_basic_is_argument(bytes) ? 8 : 16);
}

static inline uint32_t trf_basic_tid(const struct trf_xray_log *log, const uint8_t *bytes)
{
	return trf_xray_load(trf_basic_owner(bytes), 4, log->is_big_endian);
}

/* -1 for older logs, which have junk in its place. */
static inline int64_t trf_basic_pid(const struct trf_xray_log *log, const uint8_t *bytes)
{
	return log->version < 3
		       ? -1
		       : (int64_t)trf_xray_load(trf_basic_owner(bytes) + 4, 4, log->is_big_endian);
}

#endif

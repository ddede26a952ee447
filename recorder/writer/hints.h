/* Writing the hints and values of flow/hint_format.h. */
#ifndef TRF_RECORDER_WRITER_HINTS_H
#define TRF_RECORDER_WRITER_HINTS_H

#include "encoder.h"

enum { LONGEST_NUMBER = 10 };

/* As packets, each is no longer than this. */
enum { MOST_HINT_BYTES = 2 * (TRF_HINT_MAX_SLOTS + 8) * LONGEST_NUMBER, MOST_VALUES_BYTES = 256 };

struct hint {
	size_t size;
	uint8_t bytes[(TRF_HINT_MAX_SLOTS + 8) * LONGEST_NUMBER];
};

static inline void add_number(struct hint *hint, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		hint->bytes[hint->size++] = number | 0x80;
	hint->bytes[hint->size++] = number;
}

/* @p call is the return address of the call that it comes before, or 0. */
static inline void begin_hint(struct hint *hint, unsigned head, uint64_t call, uint64_t count)
{
	hint->size = 0;
	add_number(hint, head | (call ? TRF_HINT_HAS_ADDRESS : 0));
	if (call)
		add_number(hint, call);
	add_number(hint, count);
}

static inline void write_hint(struct encoder *encoder, struct hint *hint, unsigned last_tag)
{
	memset(hint->bytes + hint->size, 0, sizeof(uint64_t));
	for (size_t at = 0; at < hint->size; at += TRF_HINT_BYTES_PER_PACKET) {
		bool is_last = at + TRF_HINT_BYTES_PER_PACKET >= hint->size;
		uint64_t bytes;

		memcpy(&bytes, hint->bytes + at, sizeof(bytes));
		encode_maintenance(encoder, bytes << 8 | (is_last ? last_tag : TRF_HINT_TAG_MORE));
	}
}

static inline void encode_values(struct encoder *encoder, enum trf_values_kind kind,
				 uint64_t address, const uint64_t *values, size_t count)
{
	struct hint hint;

	hint.size = 0;
	add_number(&hint, kind);
	add_number(&hint, address);
	add_number(&hint, count);
	for (size_t i = 0; i < count; i++)
		add_number(&hint, trf_value_fold(values[i]));
	write_hint(encoder, &hint, TRF_VALUES_TAG_LAST);
}

#endif

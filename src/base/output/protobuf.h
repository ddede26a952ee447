/* Writing protocol buffers. A message is collected in memory, and then put into its parent. */
#ifndef TRF_BASE_OUTPUT_PROTOBUF_H
#define TRF_BASE_OUTPUT_PROTOBUF_H

#include "base/output/out.h"
#include "base/wire.h"

enum { TRF_VARINT_SIZE = 10 };

/* These two write where there is known to be room, and return the end. */
static inline char *trf_encode_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

static inline char *trf_encode_number(char *at, unsigned field, uint64_t value)
{
	return trf_encode_varint(trf_encode_varint(at, field << 3 | TRF_WIRE_VARINT), value);
}

static inline void trf_put_varint(struct trf_out *out, uint64_t value)
{
	out->at = trf_encode_varint(trf_out_room(out, TRF_VARINT_SIZE), value);
}

static inline void trf_put_number(struct trf_out *out, unsigned field, uint64_t value)
{
	out->at = trf_encode_number(trf_out_room(out, 2 * (size_t)TRF_VARINT_SIZE), field, value);
}

static inline void trf_put_bytes(struct trf_out *out, unsigned field, const char *bytes,
				 size_t size)
{
	trf_put_varint(out, field << 3 | TRF_WIRE_BYTES);
	trf_put_varint(out, size);
	if (size)
		trf_out_bytes(out, bytes, size);
}

/* Empties @p message into a field of @p out. */
static inline void trf_put_message(struct trf_out *out, unsigned field, struct trf_out *message)
{
	trf_put_bytes(out, field, message->begin, trf_out_size(message));
	message->at = message->begin;
}

#endif

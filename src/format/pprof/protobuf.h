/* The fields of a protocol buffer, read in place. Damage overruns the reader. */
#ifndef TRF_FORMAT_PPROF_PROTOBUF_H
#define TRF_FORMAT_PPROF_PROTOBUF_H

#include "base/reader.h"
#include "base/wire.h"

struct trf_wire_field {
	uint64_t number;
	unsigned wire_type;
	uint64_t value;		 /* Of a varint. */
	struct trf_reader bytes; /* A varint has them too, so it reads like a packed list. */
};

static inline uint64_t trf_read_varint(struct trf_reader *reader)
{
	return trf_read_leb128(reader, false);
}

static inline bool trf_reader_has_more(const struct trf_reader *reader)
{
	return trf_reader_left(reader) && !reader->overrun;
}

/* False at the end, and at damage. */
static inline bool trf_read_field(struct trf_reader *reader, struct trf_wire_field *field)
{
	if (!trf_reader_has_more(reader))
		return false;

	uint64_t tag = trf_read_varint(reader);
	*field =
		(struct trf_wire_field){.number = tag >> 3, .wire_type = tag & 7, .bytes = *reader};
	if (field->wire_type == TRF_WIRE_VARINT) {
		field->value = trf_read_varint(reader);
		field->bytes.size = reader->offset;
	} else if (field->wire_type == TRF_WIRE_BYTES) {
		field->bytes = trf_reader_take(reader, trf_read_varint(reader));
	} else if (field->wire_type == TRF_WIRE_FIXED64 || field->wire_type == TRF_WIRE_FIXED32) {
		field->bytes =
			trf_reader_take(reader, field->wire_type == TRF_WIRE_FIXED64 ? 8 : 4);
	} else {
		reader->overrun = true;
	}
	reader->overrun |= !field->number;
	return !reader->overrun;
}

/* Stores a message's varints by their field numbers. False if it is damaged. */
static inline bool trf_read_numbers(struct trf_reader message, uint64_t *numbers, size_t count)
{
	memset(numbers, 0, count * sizeof(*numbers));
	for (struct trf_wire_field field; trf_read_field(&message, &field);)
		if (field.number < count)
			numbers[field.number] = field.value;
	return !message.overrun;
}

#endif

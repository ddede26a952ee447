/*
 * The checked reader that all binary parsers share. It remembers an overrun and yields zeros
 * after it, so a parser checks once per group of fields.
 */
#ifndef TRF_BASE_READER_H
#define TRF_BASE_READER_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct trf_reader {
	const uint8_t *data;
	size_t size, offset;
	bool overrun;
	bool is_big_endian; /* For trf_read_uint(). Readers of its parts inherit it. */
};

/* The little-endian number in @p size bytes, at most 8, that the caller knows to be there. */
static inline uint64_t trf_load_le(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, size);
	return le64toh(value);
}

static inline size_t trf_reader_left(const struct trf_reader *reader)
{
	return reader->size - reader->offset;
}

/*
 * Steps over @p size bytes and returns them; NULL if they are not all there, or there is no data.
 */
static inline const uint8_t *trf_read_bytes(struct trf_reader *reader, uint64_t size)
{
	if (reader->overrun || trf_reader_left(reader) < size) {
		reader->overrun = true;
		return NULL;
	}
	const uint8_t *bytes = reader->offset ? reader->data + reader->offset : reader->data;
	reader->offset += size;
	return bytes;
}

static inline uint64_t trf_read_le(struct trf_reader *reader, size_t size)
{
	const uint8_t *bytes = trf_read_bytes(reader, size);

	return bytes ? trf_load_le(bytes, size) : 0;
}

/* A number of 1 to 8 bytes, in the reader's byte order. */
static inline uint64_t trf_read_uint(struct trf_reader *reader, size_t size)
{
	uint64_t value = trf_read_le(reader, size);

	return reader->is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

/* A reader of the next @p size bytes alone. If they are not there, both readers overrun. */
static inline struct trf_reader trf_reader_take(struct trf_reader *reader, uint64_t size)
{
	const uint8_t *bytes = trf_read_bytes(reader, size);

	return (struct trf_reader){.data = bytes,
				   .size = bytes ? size : 0,
				   .overrun = !bytes,
				   .is_big_endian = reader->is_big_endian};
}

/* A reader of @p size bytes at @p offset, which has overrun if they are not there. */
static inline struct trf_reader trf_reader_at(struct trf_reader whole, uint64_t offset,
					      uint64_t size)
{
	whole.offset = 0;
	trf_read_bytes(&whole, offset);
	return trf_reader_take(&whole, size);
}

/* The string at the reader's position, which must end inside it. "" after an overrun. */
static inline const char *trf_read_string(struct trf_reader *reader)
{
	size_t left = trf_reader_left(reader);
	size_t length = left ? strnlen((const char *)reader->data + reader->offset, left) : 0;
	const uint8_t *text = trf_read_bytes(reader, length + 1);

	return text ? (const char *)text : "";
}

/* Steps over @p text if that comes next. */
static inline bool trf_read_if(struct trf_reader *reader, const char *text)
{
	size_t size = strlen(text);

	return trf_reader_left(reader) >= size &&
	       !memcmp(reader->data + reader->offset, text, size) && trf_read_bytes(reader, size);
}

/* Seven bits to a byte, as in DWARF and protocol buffers. */
static inline uint64_t trf_read_leb128(struct trf_reader *reader, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = trf_read_le(reader, 1);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return is_signed && byte & 0x40 ? value | ~UINT64_C(0x7f) << shift : value;
	}
	reader->overrun = true;
	return 0;
}

#endif

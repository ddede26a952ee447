#include "format/perf/file/record.h"

#include "format/reading/unpacking.h"

#include <zstd.h>

/* Several times the largest record. */
enum { WINDOW_SIZE = 256 << 10 };

static uint64_t tail_size(const struct trf_perf_record *record)
{
	struct trf_reader body = record->body;

	if (record->type == TRF_PERF_AUXTRACE)
		return trf_read_uint(&body, 8);
	return record->type == TRF_PERF_TRACING_DATA ? trf_read_uint(&body, 4) : 0;
}

enum trf_perf_next trf_perf_record_read(struct trf_reader *input, struct trf_perf_record *record)
{
	struct trf_reader reader = *input;

	record->offset = reader.offset;
	record->is_unpacked = false;
	if (!trf_reader_left(&reader))
		return TRF_PERF_END;
	record->type = trf_read_uint(&reader, 4);
	record->misc = trf_read_uint(&reader, 2);

	uint64_t size = trf_read_uint(&reader, 2);
	if (!reader.overrun && size < TRF_PERF_RECORD_HEADER_SIZE)
		return TRF_PERF_BAD_SIZE;
	record->body = trf_reader_take(&reader, size - TRF_PERF_RECORD_HEADER_SIZE);
	if (reader.overrun)
		return TRF_PERF_CUT;

	uint64_t tail = tail_size(record);
	record->tail = trf_reader_take(&reader, TRF_MIN(tail, trf_reader_left(&reader)));
	if (record->tail.size < tail)
		return TRF_PERF_CUT_TAIL;
	*input = reader;
	return TRF_PERF_WHOLE;
}

static enum trf_perf_next start_unpacking(struct trf_perf_records *records,
					  const struct trf_perf_record *record)
{
	struct trf_reader body = record->body;

	if (!records->decompressor)
		records->decompressor = ZSTD_createDCtx();
	if (!records->window)
		records->window = malloc(WINDOW_SIZE);
	if (!records->decompressor || !records->window)
		return TRF_PERF_NO_MEMORY;
	records->unpacked.data = records->window;
	records->unpacked.is_big_endian = body.is_big_endian;
	records->packed = record->type == TRF_PERF_COMPRESSED2
				  ? trf_reader_take(&body, trf_read_uint(&body, 8))
				  : body;
	records->packed_offset = record->offset;
	records->may_unpack_more = true;
	return records->packed.overrun ? TRF_PERF_BAD_COMPRESSION : TRF_PERF_WHOLE;
}

/* A file's compressed records make one zstd stream, and a record may straddle two of them. */
static bool refill(struct trf_perf_records *records)
{
	struct trf_reader *packed = &records->packed, *unpacked = &records->unpacked;
	ZSTD_inBuffer in = {packed->data, packed->size, packed->offset};
	ZSTD_outBuffer out = {records->window, WINDOW_SIZE, trf_reader_left(unpacked)};

	memmove(records->window, records->window + unpacked->offset, out.pos);
	if (out.pos == out.size ||
	    ZSTD_isError(ZSTD_decompressStream(records->decompressor, &out, &in)))
		return false;
	records->packed_bytes += in.pos - packed->offset;
	records->unpacked_bytes += out.pos - trf_reader_left(unpacked);
	packed->offset = in.pos;
	unpacked->offset = 0;
	unpacked->size = out.pos;
	records->may_unpack_more = in.pos < in.size || out.pos == out.size;
	return true;
}

enum trf_perf_next trf_perf_records_next(struct trf_perf_records *records,
					 struct trf_perf_record *record)
{
	enum trf_perf_next next;

	while (records->window) {
		next = trf_perf_record_read(&records->unpacked, record);
		record->offset = records->packed_offset;
		record->is_unpacked = true;
		if (next == TRF_PERF_WHOLE || next == TRF_PERF_BAD_SIZE)
			return next;
		if (!records->may_unpack_more)
			break;
		if (!refill(records))
			return TRF_PERF_BAD_COMPRESSION;
		if (records->unpacked_bytes >
		    trf_unpacking_limit(records->packed_bytes, TRF_ZSTD_GROWTH))
			return TRF_PERF_TOO_LARGE;
	}
	next = trf_perf_record_read(&records->input, record);
	if (next == TRF_PERF_END && trf_reader_left(&records->unpacked))
		return TRF_PERF_CUT;
	if (next == TRF_PERF_WHOLE &&
	    (record->type == TRF_PERF_COMPRESSED || record->type == TRF_PERF_COMPRESSED2))
		return start_unpacking(records, record);
	return next;
}

void trf_perf_records_free(struct trf_perf_records *records)
{
	ZSTD_freeDCtx(records->decompressor);
	free(records->window);
}

const char *trf_perf_next_text(enum trf_perf_next next)
{
	switch (next) {
	case TRF_PERF_BAD_SIZE:
		return "a record's size is below 8";
	case TRF_PERF_BAD_COMPRESSION:
		return "the compressed data is damaged";
	case TRF_PERF_TOO_LARGE:
		return "the data unpacks to more than 256 MiB and 4000 times its size, which is the limit";
	default:
		return "the data ends inside a record";
	}
}

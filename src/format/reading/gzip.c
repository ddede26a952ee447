#include "format/reading/gzip.h"

#include "format/reading/unpacking.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

enum { GZIP_ONLY = 16, LEAST_ROOM = 1 << 16, MOST_ROOM = 1 << 24 };

enum trf_status trf_gunzip(const struct trf_file *file, size_t wanted, trf_bytes *bytes,
			   struct trf_error *error)
{
	z_stream stream = {.next_in = file->data};
	int result = inflateInit2(&stream, GZIP_ONLY + MAX_WBITS);
	bool is_too_large = false;

	while (result == Z_OK && !is_too_large && bytes->count < wanted) {
		if (!TRF_RESERVE(bytes, bytes->count + LEAST_ROOM)) {
			result = Z_MEM_ERROR;
			break;
		}
		stream.avail_in = TRF_MIN(file->size - stream.total_in, UINT_MAX);
		stream.next_out = bytes->items + bytes->count;
		stream.avail_out =
			TRF_MIN(TRF_MIN(bytes->capacity, wanted) - bytes->count, MOST_ROOM);
		result = inflate(&stream, Z_NO_FLUSH);
		bytes->count = stream.total_out;
		is_too_large = bytes->count > trf_unpacking_limit(stream.total_in, TRF_GZIP_GROWTH);
	}
	inflateEnd(&stream);
	if (result == Z_MEM_ERROR)
		return trf_no_memory(error);
	if (is_too_large)
		return trf_bad_input(
			error, file->path, stream.total_in,
			"it unpacks to more than 256 MiB and %d times its size, which is the limit; if it is sound, gunzip it first",
			TRF_GZIP_GROWTH);
	if (result == Z_OK || (result == Z_STREAM_END && stream.total_in == file->size))
		return TRF_OK;
	return trf_bad_input(error, file->path, stream.total_in, "%s",
			     result == Z_STREAM_END  ? "more data follows the gzip stream"
			     : result == Z_BUF_ERROR ? "the file ends inside its gzip stream"
						     : "the gzip stream is damaged");
}

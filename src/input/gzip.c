#include "input/gzip.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

enum { GZIP_ONLY = 16, LEAST_ROOM = 1 << 16 };

enum trf_status trf_gunzip(const struct trf_file *file, size_t wanted, trf_unpacked *bytes,
			   struct trf_error *error)
{
	z_stream stream = {.next_in = file->data};
	int result = inflateInit2(&stream, GZIP_ONLY + MAX_WBITS);

	while (result == Z_OK && bytes->count < wanted) {
		if (!TRF_RESERVE(bytes, bytes->count + LEAST_ROOM)) {
			result = Z_MEM_ERROR;
			break;
		}
		stream.avail_in = TRF_MIN(file->size - stream.total_in, UINT_MAX);
		stream.next_out = bytes->items + bytes->count;
		stream.avail_out =
			TRF_MIN(TRF_MIN(bytes->capacity, wanted) - bytes->count, UINT_MAX);
		result = inflate(&stream, Z_NO_FLUSH);
		bytes->count = stream.total_out;
	}
	inflateEnd(&stream);
	if (result == Z_MEM_ERROR)
		return trf_no_memory(error);
	if (result == Z_OK || (result == Z_STREAM_END && stream.total_in == file->size))
		return TRF_OK;
	return trf_bad_input(error, file->path, stream.total_in, "%s",
			     result == Z_STREAM_END  ? "more data follows the gzip stream"
			     : result == Z_BUF_ERROR ? "the file ends inside its gzip stream"
						     : "the gzip stream is damaged");
}

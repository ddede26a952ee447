/* Unpacking gzip files in memory. */
#ifndef TRF_FORMAT_READING_GZIP_H
#define TRF_FORMAT_READING_GZIP_H

#include "base/error.h"
#include "base/file.h"
#include "base/vector.h"

static inline bool trf_is_gzip(const struct trf_file *file)
{
	return file->size > 2 && file->data[0] == 0x1f && file->data[1] == 0x8b;
}

/* Stops once it has at least @p wanted bytes. The caller frees @p bytes, whatever happens. */
enum trf_status trf_gunzip(const struct trf_file *file, size_t wanted, trf_bytes *bytes,
			   struct trf_error *error);

#endif

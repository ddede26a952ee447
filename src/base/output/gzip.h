/* One gzip stream, whose pieces are made and compressed on all cores. */
#ifndef TRF_BASE_OUTPUT_GZIP_H
#define TRF_BASE_OUTPUT_GZIP_H

#include "base/output/out.h"
#include "base/parallel.h"

/* Set the first two in a zeroed one. A failure becomes that of the output. */
struct trf_gzip {
	struct trf_out *out;
	struct trf_pool *pool;
	uint32_t crc, size;
};

/* Writes one piece into memory. It is called on any thread. */
typedef void trf_gzip_filler(const void *context, size_t piece, struct trf_out *plain);

void trf_gzip_begin(struct trf_gzip *gzip);

/* Each piece is compressed on its own, so it should have some hundred kilobytes. */
void trf_gzip_add(struct trf_gzip *gzip, size_t pieces, trf_gzip_filler *fill, const void *context);

/* Empties @p plain, which is in memory, into the stream. */
void trf_gzip_add_bytes(struct trf_gzip *gzip, struct trf_out *plain);
void trf_gzip_end(struct trf_gzip *gzip);

#endif

/* How far compressed input may grow, so that a small file cannot take all memory or time. */
#ifndef TRF_FORMAT_READING_UNPACKING_H
#define TRF_FORMAT_READING_UNPACKING_H

#include <stdint.h>

/*
 * Real profiles grow about tenfold, and tracefold's own never by more than 230 times. perf's copies
 * of idle stacks pack far better.
 */
enum { TRF_GZIP_GROWTH = 300, TRF_ZSTD_GROWTH = 4000 };

static inline uint64_t trf_unpacking_limit(uint64_t packed_size, unsigned growth)
{
	return (256 << 20) + packed_size * growth;
}

#endif

/* The packets that make up nearly all of a trace (PAD, short TNT, TIP, MTC, CYC), in bulk. */
#ifndef TRF_SOURCE_PT_PACKETS_BULK_H
#define TRF_SOURCE_PT_PACKETS_BULK_H

#include "source/pt/packets/scan.h"

/* A bulk scan writes ahead: so many bytes past the last bit, and so many stops past the last. */
enum { TRF_PT_BITS_MARGIN = 16, TRF_PT_STOPS_MARGIN = 8 };

struct trf_bit_writer {
	uint8_t *bytes;
	uint64_t recent;
	uint32_t count;
};

/* Appends up to 56 bits. */
static inline void trf_bits_append(struct trf_bit_writer *writer, uint64_t bits, unsigned count)
{
	writer->recent = writer->recent << count | bits;

	uint64_t word = __builtin_bswap64(writer->recent << (-(writer->count % 8 + count) & 63));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	word = __builtin_bswap64(word);
#endif
	__builtin_memcpy(writer->bytes + writer->count / 8, &word, sizeof(word));
	writer->count += count;
}

struct trf_pt_bulk {
	struct trf_pt_scan *scanned;
	struct trf_bit_writer bits;
	struct trf_pt_packet_state packets;
	struct trf_pt_clock clock;
	uint64_t deadline;    /* An MTC that reaches it is left to the caller. */
	bool stops_at_timing; /* So is every MTC and CYC. Otherwise CYC is skipped. */
};

/* Whether a packet with this first byte is a PAD, a short TNT or a TIP. */
static inline bool trf_pt_bulk_takes(uint8_t first)
{
	return first & 1 ? (first & 0x1f) == 0x0d : first != 2;
}

/* Returns the first packet that it did not take: a rare one, or one near @p end. */
typedef const uint8_t *trf_pt_bulk_scan(struct trf_pt_bulk *bulk, const uint8_t *at,
					const uint8_t *end);

trf_pt_bulk_scan trf_pt_bulk_scan_avx2, trf_pt_bulk_scan_avx512;

/* The fastest that this CPU and the enum trf_pt_scan_flag in @p flags allow, or NULL. */
static inline trf_pt_bulk_scan *trf_pt_choose_bulk_scan(unsigned flags)
{
#ifdef __x86_64__
	if (flags & TRF_SCAN_PORTABLE || !__builtin_cpu_supports("avx2") ||
	    !__builtin_cpu_supports("bmi2"))
		return NULL;
	return !(flags & TRF_SCAN_NO_AVX512) && __builtin_cpu_supports("avx512vbmi2") &&
			       __builtin_cpu_supports("avx512vbmi")
		       ? trf_pt_bulk_scan_avx512
		       : trf_pt_bulk_scan_avx2;
#else
	(void)flags;
	return NULL;
#endif
}

#endif

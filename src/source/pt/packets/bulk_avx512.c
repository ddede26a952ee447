/*
 * With AVX-512, one shuffle follows a link from every byte of a block. Each byte is taken for a
 * packet's first, and linked to the packet after it. Doubling gives links over 2, 4, 8... packets,
 * and lane n then reaches the block's n-th packet by the links that the bits of n name.
 */
#include "source/pt/packets/bulk.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VECTOR_CODE                                                                                \
	__attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt,movbe")))
#define INLINE VECTOR_CODE static inline __attribute__((always_inline))
#define ALL(byte) _mm512_set1_epi8((char)(byte))
#define LANES(...) _mm512_broadcast_i32x4(_mm_setr_epi8(__VA_ARGS__))

/* A packet that starts in a block ends within its vector. */
enum { WIDTH = 64, BLOCK = WIDTH - 8, DOUBLINGS = 6, TIPS_AT_ONCE = 8, BLOCKS_AHEAD = 16 };

/* So many words of TNT packets are taken without asking, as most blocks have about that many. */
enum { FIRST_WORDS = 4 };

struct block {
	__m512i bytes;
	__m512i starts, heads; /* By packet: its place in the block, and its first byte. */
	uint64_t tnts, tips;   /* A bit for each packet. */
};

/* The byte at each of the places in @p places. */
INLINE __m512i pick(__m512i bytes, __m512i places)
{
	return _mm512_permutexvar_epi8(places, bytes);
}

INLINE uint64_t has(__m512i bytes, int mask, int value)
{
	return _mm512_cmpeq_epi8_mask(bytes & ALL(mask), ALL(value));
}

/* Each byte holds the number of its word. */
INLINE __m512i word_numbers(void)
{
	const long long each = 0x0101010101010101;

	return _mm512_setr_epi64(0, each, 2 * each, 3 * each, 4 * each, 5 * each, 6 * each,
				 7 * each);
}

INLINE __m512i byte_numbers(void)
{
	return _mm512_slli_epi64(word_numbers(), 3) | _mm512_set1_epi64(0x0706050403020100);
}

/* Moves the words up by @p count places, and fills in the last ones of @p below. */
#define WORDS_UP(words, count, below) _mm512_alignr_epi64(words, below, 8 - (count))

/* A rare packet, or a byte past the block, links to itself. So every chain ends at such a one. */
INLINE __m512i link_packets(const uint8_t *at, __m512i bytes, bool takes_timing)
{
	__m512i sizes = _mm512_maskz_shuffle_epi8(
		has(bytes, 0x1f, 0x0d), LANES(0, 0, 3, 0, 5, 0, 7, 0, 7, 0, 0, 0, 0, 0, 0, 0),
		_mm512_srli_epi16(bytes, 4) & ALL(15));

	sizes = _mm512_mask_mov_epi8(sizes, has(bytes, 1, 0) & ~has(bytes, 0xff, 2), ALL(1));
	if (takes_timing) {
		__m512i second = _mm512_loadu_si512(at + 1), third = _mm512_loadu_si512(at + 2);
		uint64_t goes_on = has(bytes, 7, 7);

		/* A longer CYC is rare, and so is one that may be cut by an overflow. */
		sizes = _mm512_mask_mov_epi8(sizes, has(bytes, 7, 3), ALL(1));
		sizes = _mm512_mask_mov_epi8(sizes,
					     has(bytes, 0xff, 0x59) | (goes_on & has(second, 1, 0) &
								       ~has(second, 0xff, 2)),
					     ALL(2));
		sizes = _mm512_mask_mov_epi8(sizes, goes_on & has(second, 1, 1) & has(third, 1, 0),
					     ALL(3));
	}
	return _mm512_mask_add_epi8(byte_numbers(), (1ULL << BLOCK) - 1, byte_numbers(), sizes);
}

/* Feeds the clock, and returns the MTC that would reach the deadline as a bit, or 0. */
INLINE uint64_t take_mtcs(struct trf_pt_bulk *bulk, const uint8_t *at, const uint8_t *starts,
			  uint64_t mtcs)
{
	while (mtcs && trf_pt_clock_mtc_before(&bulk->clock, at[starts[_tzcnt_u64(mtcs)] + 1],
					       bulk->deadline))
		mtcs = _blsr_u64(mtcs);
	return _blsi_u64(mtcs);
}

/*
 * Returns where the first packet that is not taken starts. @p entry has the place of the block's
 * first packet in every byte, and is moved on to the next block's.
 */
INLINE const uint8_t *find_packets(struct trf_pt_bulk *bulk, const uint8_t *at, __m512i *entry,
				   struct block *block)
{
	__m512i bytes = _mm512_loadu_si512(at), starts = *entry;
	__m512i links = link_packets(at, bytes, !bulk->stops_at_timing);

#pragma GCC unroll 6
	for (int bit = 0; bit < DOUBLINGS; bit++) {
		uint64_t lanes = ~(UINT64_MAX / ((1ULL << (1 << bit)) + 1));

		starts = _mm512_mask_permutexvar_epi8(starts, lanes, starts, links);
		links = pick(links, links);
	}

	__m512i end = pick(links, *entry), heads = pick(bytes, starts);
	uint64_t taken = _mm512_cmpneq_epi8_mask(starts, end);
	const uint8_t *places = (const uint8_t *)&block->starts;

	*entry = _mm512_sub_epi8(end, ALL(BLOCK));
	block->bytes = bytes;
	block->starts = starts;
	block->heads = heads;

	uint64_t late = take_mtcs(bulk, at, places, taken & has(heads, 0xff, 0x59));
	block->tnts = taken & has(heads, 1, 0) & (late - 1);
	block->tips = taken & has(heads, 0x1f, 0x0d) & (late - 1);
	return at + (late ? places[_tzcnt_u64(late)]
			  : (uint8_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(end)));
}

/* How many bits each of the TNT packets @p tnts has: those between bit 0 and the highest set one.
 */
INLINE __m512i count_bits(__m512i heads, uint64_t tnts)
{
	const long long each = 0x0101010101010101;
	const __m512i by_upper_bits =
		_mm512_setr_epi64(0x0303030302020100, 4 * each, 5 * each, 5 * each, 6 * each,
				  6 * each, 6 * each, 6 * each);

	return _mm512_maskz_permutexvar_epi8(tnts, _mm512_srli_epi16(heads, 2), by_upper_bits);
}

INLINE void take_tnts(struct trf_bit_writer *bits, __m512i heads, uint64_t tnts)
{
	_Alignas(WIDTH) uint64_t words[WIDTH / 8], masks[WIDTH / 8];
	size_t count = _mm_popcnt_u64(tnts);

	/* Older bits are higher. */
	__m512i packed =
		_mm512_shuffle_epi8(_mm512_maskz_compress_epi8(tnts, heads),
				    LANES(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
	_mm512_store_si512(words, packed);
	_mm512_store_si512(masks, _mm512_shuffle_epi8(LANES(0, 2, 6, 14, 30, 62, 126, 0, 0, 0, 0, 0,
							    0, 0, 0, 0),
						      count_bits(packed, UINT64_MAX)));
	__asm__(""
		: "+m"(words), "+m"(masks)); /* Loads are cheaper than extracting from vectors. */
#pragma GCC unroll 7
	for (size_t i = 0; i < BLOCK / 8; i++) {
		if (i == FIRST_WORDS && count <= 8 * i)
			break;
		trf_bits_append(bits, _pext_u64(words[i], masks[i]), _mm_popcnt_u64(masks[i]));
	}
}

/* The position of a packet in the TNT bits is that of its word of packets, plus its own in that. */
struct positions {
	__m512i of_words, in_words;
};

INLINE struct positions find_positions(__m512i counts, uint32_t first)
{
	const __m512i none = _mm512_setzero_si512();

	counts = _mm512_add_epi8(counts, _mm512_slli_epi64(counts, 8));
	counts = _mm512_add_epi8(counts, _mm512_slli_epi64(counts, 16));
	counts = _mm512_add_epi8(counts, _mm512_slli_epi64(counts, 32));

	__m512i sums = WORDS_UP(_mm512_srli_epi64(counts, 56), 1, _mm512_set1_epi64(first));
	sums += WORDS_UP(sums, 1, none);
	sums += WORDS_UP(sums, 2, none);
	return (struct positions){sums + WORDS_UP(sums, 4, none), counts};
}

/*
 * As trf_pt_ip_expand() for the first @p count packets that @p starts names, one to a word. Each
 * keeps bits of the one before, so the first keeps those of @p last_ip, which is in every word.
 */
INLINE __m512i expand_ips(__m512i bytes, __m512i starts, size_t count, __m512i last_ip)
{
	const __m512i none = _mm512_setzero_si512(), all = ~none;
	__m512i payloads = pick(bytes, starts + _mm512_set1_epi64(0x0807060504030201));
	__m512i kept = _mm512_mask_permutexvar_epi64(all, _bzhi_u32(0xff, count),
						     _mm512_srli_epi64(pick(bytes, starts), 61),
						     _mm512_loadu_si512(trf_pt_ip_kept));
	__m512i ips = _mm512_srai_epi64(_mm512_slli_epi64(payloads, 16), 16) & ~kept;

	ips |= kept & WORDS_UP(ips, 1, none);
	kept &= WORDS_UP(kept, 1, all);
	ips |= kept & WORDS_UP(ips, 2, none);
	kept &= WORDS_UP(kept, 2, all);
	ips |= kept & WORDS_UP(ips, 4, none);
	kept &= WORDS_UP(kept, 4, all);
	return ips | (kept & last_ip);
}

/* Adds a stop for each TIP of a block that starts at @p position, and returns the last address in
 * every word. */
INLINE __m512i take_tips(struct trf_pt_scan *scanned, const struct block *block, uint32_t position,
			 __m512i last_ip)
{
	struct positions positions =
		find_positions(count_bits(block->heads, block->tnts), position);
	__m512i listed = _mm512_maskz_compress_epi8(block->tips, byte_numbers()),
		turn = word_numbers();
	size_t first = scanned->stops.count, end = first + _mm_popcnt_u64(block->tips);

	for (; first < end; first += TIPS_AT_ONCE) {
		__m512i packets = pick(listed, turn);
		__m512i ips = expand_ips(block->bytes, pick(block->starts, packets), end - first,
					 last_ip);

		_mm512_storeu_si512(scanned->addresses.items + first, ips);
		_mm512_storeu_si512(
			scanned->stops.items + first,
			_mm512_permutexvar_epi64(_mm512_srli_epi64(packets, 3),
						 positions.of_words) +
				_mm512_srli_epi64(pick(positions.in_words, packets), 56));
		last_ip = _mm512_permutexvar_epi64(_mm512_set1_epi64(TIPS_AT_ONCE - 1), ips);
		turn = _mm512_add_epi8(turn, ALL(TIPS_AT_ONCE));
	}
	scanned->stops.count = end;
	return last_ip;
}

VECTOR_CODE const uint8_t *trf_pt_bulk_scan_avx512(struct trf_pt_bulk *bulk, const uint8_t *at,
						   const uint8_t *end)
{
	struct trf_bit_writer bits = bulk->bits;
	__m512i last_ip = _mm512_set1_epi64((long long)bulk->packets.last_ip);
	__m512i entry = _mm512_setzero_si512();
	const uint8_t *next = at;
	struct block blocks[BLOCKS_AHEAD];
	size_t count;

	/* Finding packets takes long, so a branch on what was just found would be costly to miss.
	 */
	do {
		for (count = 0; count < BLOCKS_AHEAD && next >= at && end - at >= WIDTH + 2;
		     at += BLOCK)
			next = find_packets(bulk, at, &entry, &blocks[count++]);
		for (const struct block *block = blocks; block < blocks + count; block++) {
			if (block->tips)
				last_ip = take_tips(bulk->scanned, block, bits.count, last_ip);
			take_tnts(&bits, block->heads, block->tnts);
		}
	} while (count == BLOCKS_AHEAD);
	bulk->packets.last_ip = _mm_cvtsi128_si64(_mm512_castsi512_si128(last_ip));
	bulk->bits = bits;
	return next;
}

#endif

/*
 * Where a packet starts depends on the one before, which is what makes scanning slow. Here every
 * byte is taken for a packet's first, and pointer doubling finds, for each way of entering a group
 * of eight bytes, which of them really are first and how the next group is entered. What remains
 * serial is one shift for each group.
 */
#include "source/pt/packets/bulk.h"

#ifdef __x86_64__

#include "base/reader.h"

#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,popcnt,movbe")))
#define LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)
#define ALL(byte) _mm256_set1_epi8((char)(byte))

enum { BLOCK = 64, GROUPS = BLOCK / 8, LOOK_AHEAD = 8 };

struct block {
	_Alignas(
		32) uint64_t firsts[GROUPS]; /* Byte n: the first bytes if entered at n, as bits. */
	_Alignas(32) uint64_t exits[GROUPS]; /* Byte n: 8 times the next group's entry. */
	uint64_t tips, mtcs, rare;	     /* A bit for each byte. */
};

/* AMD's pext was slow microcode before Zen 3. */
static bool has_fast_pext(void)
{
	return !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
}

VECTOR_CODE static inline __m256i load(const uint8_t *bytes)
{
	return _mm256_loadu_si256((const __m256i *)bytes);
}

VECTOR_CODE static inline __m256i has(__m256i bytes, int mask, int value)
{
	return _mm256_cmpeq_epi8(bytes & ALL(mask), ALL(value));
}

VECTOR_CODE static inline __m256i upper_nibbles(__m256i bytes)
{
	return _mm256_srli_epi16(bytes, 4) & ALL(15);
}

VECTOR_CODE static inline uint64_t bits_of(__m256i matches, unsigned half)
{
	return (uint64_t)(uint32_t)_mm256_movemask_epi8(matches) << 32 * half;
}

VECTOR_CODE static inline void chain_groups(struct block *block, unsigned half, __m256i payload)
{
	__m256i next =
		_mm256_add_epi8(payload, LANES(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8));
	/*
	 * The top bit makes a shuffle yield 0, so a chain that has left its group stays as it is.
	 */
	__m256i leaving = _mm256_slli_epi16(next & ALL(7), 3) | ALL(0x80);
	__m256i staying = next | LANES(0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8);
	__m256i firsts = _mm256_set1_epi64x((long long)0x8040201008040201);

	next = _mm256_blendv_epi8(staying, leaving, _mm256_cmpgt_epi8(next, ALL(7)));
#pragma GCC unroll 3
	for (int round = 0; round < 3; round++) {
		firsts |= _mm256_shuffle_epi8(firsts, next);
		next = _mm256_max_epu8(next, _mm256_shuffle_epi8(next, next));
	}
	_mm256_store_si256((__m256i *)&block->firsts[4 * half], firsts);
	_mm256_store_si256((__m256i *)&block->exits[4 * half], next);
}

VECTOR_CODE static inline void classify(struct block *block, unsigned half, const uint8_t *at,
					__m256i timing_is_plain)
{
	__m256i bytes = load(at), second = load(at + 1);
	__m256i tip_payload =
		has(bytes, 0x1f, 0x0d) &
		_mm256_shuffle_epi8(LANES(0, 0, 2, 0, 4, 0, 6, 0, 6, 0, 0, 0, 0, 0, 0, 0),
				    upper_nibbles(bytes));
	__m256i tips = _mm256_cmpgt_epi8(tip_payload, _mm256_setzero_si256());
	__m256i mtcs = has(bytes, 0xff, 0x59);
	__m256i cyc2 = has(bytes, 7, 7), cyc3 = cyc2 & has(second, 1, 1);
	/* A longer CYC, or one that may be cut by an overflow. */
	__m256i odd_cyc = (cyc3 & has(load(at + 2), 1, 1)) | (cyc2 & has(second, 0xff, 2));
	__m256i timing = mtcs | _mm256_andnot_si256(odd_cyc, has(bytes, 3, 3));
	__m256i pad_or_tnt = _mm256_andnot_si256(has(bytes, 0xff, 2), has(bytes, 1, 0));

	block->tips |= bits_of(tips, half);
	block->mtcs |= bits_of(mtcs, half);
	block->rare ^= bits_of(pad_or_tnt | tips | (timing & timing_is_plain), half);
	chain_groups(block, half, _mm256_sub_epi8(_mm256_sub_epi8(tip_payload, mtcs | cyc2), cyc3));
}

/*
 * As pext on each group, for masks that are a run from bit 1 in each byte. Neighbours are joined
 * three times over: the higher is multiplied by 2 to the power of the lower's length.
 */
VECTOR_CODE static inline __m256i extract_runs(__m256i bytes, __m256i masks)
{
	__m256i values = _mm256_srli_epi16(bytes & masks, 1);
	__m256i powers = _mm256_add_epi8(_mm256_srli_epi16(masks, 1), ALL(1));

	values = _mm256_maddubs_epi16(values, _mm256_slli_epi16(powers, 8) | _mm256_set1_epi16(1));
	powers = _mm256_maddubs_epi16(powers, _mm256_srli_epi16(powers, 8));
	values = _mm256_madd_epi16(values, _mm256_slli_epi32(powers, 16) | _mm256_set1_epi32(1));
	powers = _mm256_madd_epi16(powers, _mm256_srli_epi32(powers, 16));
	return _mm256_add_epi64(_mm256_mul_epu32(_mm256_srli_epi64(values, 32), powers),
				values & _mm256_set1_epi64x(UINT32_MAX));
}

/*
 * Each group byte-swapped, so that older bits are higher, and a mask of its TNT bits. Unless it is
 * left to pext, each word then has only those bits.
 */
VECTOR_CODE static inline void find_tnt_bits(const uint8_t *at, uint32_t firsts, uint64_t *words,
					     uint64_t *masks, bool uses_pext)
{
	__m256i bytes = _mm256_shuffle_epi8(
		load(at), LANES(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
	__m256i place = _mm256_set1_epi64x(0x0102040810204080);
	__m256i spread = _mm256_shuffle_epi8(
		_mm256_set1_epi32((int)firsts),
		_mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303));
	__m256i is_tnt = _mm256_cmpeq_epi8(spread & place, place) & has(bytes, 1, 0);
	/* The bits between bit 0 and the highest set one. */
	__m256i low = _mm256_shuffle_epi8(LANES(0, 0, 0, 0, 2, 2, 2, 2, 6, 6, 6, 6, 6, 6, 6, 6),
					  bytes & ALL(15));
	__m256i high = _mm256_shuffle_epi8(
		LANES(0, 14, 30, 30, 62, 62, 62, 62, 126, 126, 126, 126, 126, 126, 126, 126),
		upper_nibbles(bytes));
	__m256i runs = (low | high) & is_tnt;

	_mm256_store_si256((__m256i *)words, uses_pext ? bytes : extract_runs(bytes, runs));
	_mm256_store_si256((__m256i *)masks, runs);
}

/* Feeds the clock, and returns the MTC that would reach the deadline as a bit, or 0. */
VECTOR_CODE static inline uint64_t take_mtcs(struct trf_pt_bulk *bulk, const uint8_t *at,
					     uint64_t mtcs)
{
	for (; mtcs; mtcs = _blsr_u64(mtcs))
		if (!trf_pt_clock_mtc_before(&bulk->clock, at[_tzcnt_u64(mtcs) + 1],
					     bulk->deadline))
			break;
	return _blsi_u64(mtcs);
}

VECTOR_CODE static inline __attribute__((always_inline)) const uint8_t *
scan(struct trf_pt_bulk *bulk, const uint8_t *at, const uint8_t *end, bool uses_pext)
{
	struct trf_pt_scan *scanned = bulk->scanned;
	struct trf_pt_stop *stops = scanned->stops.items;
	uint64_t *addresses = scanned->addresses.items, last_ip = bulk->packets.last_ip;
	size_t count = scanned->stops.count;
	struct trf_bit_writer bits = bulk->bits;
	__m256i timing_is_plain = ALL(bulk->stops_at_timing ? 0 : -1);
	uint64_t entry = 0, rare = 0;

	for (; !rare && end - at >= BLOCK + LOOK_AHEAD; at += BLOCK) {
		struct block block;
		_Alignas(32) uint64_t words[GROUPS], masks[GROUPS];
		uint32_t positions[GROUPS];
		uint64_t firsts = 0;

		block.tips = block.mtcs = 0;
		block.rare = UINT64_MAX;
		classify(&block, 0, at, timing_is_plain);
		classify(&block, 1, at + 32, timing_is_plain);
		__asm__("" : "+m"(block)); /* Loads are cheaper than extracting from vectors. */
#pragma GCC unroll 8
		for (unsigned group = 0; group < GROUPS; group++) {
			firsts |= (block.firsts[group] >> (entry & 63) & 0xff) << 8 * group;
			entry = block.exits[group] >> (entry & 63);
		}

		rare = _blsi_u64(firsts & block.rare);
		firsts &= rare - 1;
		if (firsts & block.mtcs) {
			uint64_t late = take_mtcs(bulk, at, firsts & block.mtcs);

			rare = late ? late : rare;
			firsts &= rare - 1;
		}

		find_tnt_bits(at, firsts, words, masks, uses_pext);
		find_tnt_bits(at + 32, firsts >> 32, words + 4, masks + 4, uses_pext);
		__asm__("" : "+m"(words), "+m"(masks));
#pragma GCC unroll 8
		for (unsigned group = 0; group < GROUPS; group++) {
			positions[group] = bits.count;
			trf_bits_append(&bits,
					uses_pext ? _pext_u64(words[group], masks[group])
						  : words[group],
					_mm_popcnt_u64(masks[group]));
		}

		for (uint64_t tips = firsts & block.tips; tips; tips = _blsr_u64(tips)) {
			size_t tip = _tzcnt_u64(tips);

			last_ip = trf_pt_ip_expand(last_ip, at[tip] >> 5,
						   trf_load_le(at + tip + 1, 8));
			addresses[count] = last_ip;
			stops[count++].position = positions[tip / 8] +
						  _mm_popcnt_u64(masks[tip / 8] >> (~tip * 8 & 63));
		}
	}
	scanned->stops.count = count;
	bulk->packets.last_ip = last_ip;
	bulk->bits = bits;
	return rare ? at - BLOCK + _tzcnt_u64(rare) : at + (entry & 63) / 8;
}

VECTOR_CODE const uint8_t *trf_pt_bulk_scan_avx2(struct trf_pt_bulk *bulk, const uint8_t *at,
						 const uint8_t *end)
{
	return has_fast_pext() ? scan(bulk, at, end, true) : scan(bulk, at, end, false);
}

#endif

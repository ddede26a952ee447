#include "source/pt/walk/wide.h"

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define __SANITIZE_THREAD__ 1
#endif
#endif

/* On x86 any aligned load acquires, but ThreadSanitizer cannot know that of a vector's. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)

#include "base/reader.h"

#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,movbe")))
#define INLINE VECTOR_CODE static inline __attribute__((always_inline))
#define EACH_LANE(i) _Pragma("GCC unroll 8") for (size_t i = 0; (i) < WIDTH; (i)++)

/* A refill gives 25 bits or more, which last this many steps. */
enum { WIDTH = 8, GROUPS = TRF_LANES / WIDTH, ROUNDS_PER_REFILL = 4 };
enum { LOG_PREFETCH_DISTANCE = 24 };

/* A number for each lane. */
typedef uint32_t numbers __attribute__((vector_size(4 * WIDTH)));

/* Eight of struct trf_lane, field by field. A pointer is held as a base and a distance from it. */
struct group {
	numbers position, run, deferral, watched, weight;
	numbers instructions_low, instructions_high;
	numbers stop, top, log; /* The log's counts in halves of a transfer, as x86 scales by 8. */
	numbers window;		/* The next TNT bits, from the highest down. */
	numbers is_busy;	/* An idle lane stands at TRF_NO_RUN, whose steps do nothing. */

	/* For the next step. */
	numbers slot, available, stop_run;

	const uint8_t *bits[WIDTH];
	struct trf_pt_stop *stops[WIDTH];
	uint32_t *tops[WIDTH];
	uint64_t *logs[WIDTH];
	struct trf_walker *walkers[WIDTH];
};

/* The columns of trf_effects, as masks by move. */
struct effects {
	uint8_t from_stop[16], from_stack[16], may_defer[16], pushes[16], pops[16], logs[16];
};

struct wide {
	struct group groups[GROUPS];
	struct effects effects;
	struct trf_step_table *table;
	struct trf_tally *tally;
	struct trf_transfer scrap[2]; /* What idle lanes read and write. */
};

static void describe_effects(struct effects *effects)
{
	for (size_t move = 0; move < TRF_BRANCH_MOVES; move++) {
		const struct trf_effect *effect = trf_step_effect(trf_how(move, 0));
		struct trf_lane moved = {.places = effect->advance};

		effects->from_stop[move] = effect->from_stop;
		effects->from_stack[move] = effect->from_stack;
		effects->may_defer[move] = effect->may_defer;
		effects->pushes[move] = -((intptr_t)moved.top > 0);
		effects->pops[move] = ~effect->spares_stack;
		effects->logs[move] = -(moved.log != NULL);
	}
}

static void load_lane(struct group *group, size_t i, const struct trf_lane *lane)
{
	group->position[i] = lane->position;
	group->run[i] = lane->run;
	group->deferral[i] = lane->deferral;
	group->watched[i] = lane->watched;
	group->weight[i] = lane->weight;
	group->instructions_low[i] = lane->instructions;
	group->instructions_high[i] = lane->instructions >> 32;
	group->stop[i] = group->top[i] = group->log[i] = 0;
	group->bits[i] = lane->bits;
	group->stops[i] = lane->stop;
	group->tops[i] = lane->top;
	group->logs[i] = (uint64_t *)lane->log;
}

static void store_lane(const struct group *group, size_t i, struct trf_lane *lane)
{
	lane->position = group->position[i];
	lane->run = group->run[i];
	lane->watched = group->watched[i];
	lane->instructions = trf_pair(group->instructions_high[i], group->instructions_low[i]);
	lane->stop += group->stop[i];
	lane->top += (int32_t)group->top[i];
	if (group->log[i])
		lane->log += group->log[i] / 2;
}

/* Makes the compiler load a lane's number from memory, which is cheaper than from a register. */
#define SPILL(vector) __asm__("" : "+m"(vector))

INLINE numbers gather_words(const void *const *places)
{
	__m128i halves[2];

#pragma GCC unroll 2
	for (size_t half = 0; half < 2; half++, places += 4)
		halves[half] = _mm_setr_epi32(
			(int)trf_load_le(places[0], 4), (int)trf_load_le(places[1], 4),
			(int)trf_load_le(places[2], 4), (int)trf_load_le(places[3], 4));
	return (numbers)_mm256_setr_m128i(halves[0], halves[1]);
}

INLINE __m128 load_two(const void *first, const void *second)
{
	return _mm_loadh_pi(_mm_castsi128_ps(_mm_loadl_epi64(first)), second);
}

/* Loads eight bytes from each place. The gather instructions are slower on many CPUs. */
INLINE void gather_pairs(const void *const *places, numbers *low, numbers *high)
{
	__m256 a = _mm256_setr_m128(load_two(places[0], places[1]), load_two(places[4], places[5]));
	__m256 b = _mm256_setr_m128(load_two(places[2], places[3]), load_two(places[6], places[7]));

	*low = (numbers)_mm256_shuffle_ps(a, b, 0x88);
	*high = (numbers)_mm256_shuffle_ps(a, b, 0xdd);
}

INLINE void refill(struct group *group)
{
	const __m256i swap = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
	const void *places[WIDTH];

	SPILL(group->position);
	EACH_LANE(i)
		places[i] = group->bits[i] + group->position[i] / 8;
	group->window = (numbers)_mm256_shuffle_epi8((__m256i)gather_words(places), swap)
			<< (group->position & 7);
}

/* Finds each lane's slot, by the key that trf_lane_key() gives. */
INLINE void look_up(struct wide *wide, struct group *group, unsigned extras)
{
	unsigned key_bits = trf_key_bits(extras & TRF_LANES_LOG);
	const void *places[WIDTH];
	numbers position;

	SPILL(group->stop);
	EACH_LANE(i)
		places[i] = group->stops[i] + group->stop[i];
	gather_pairs(places, &position, &group->stop_run);
	group->available = position - group->position;

	numbers past_stop = (numbers)_mm256_srlv_epi32(_mm256_set1_epi32((1 << key_bits) - 1),
						       (__m256i)group->available);
	group->slot = group->run * (uint32_t)trf_row_size(key_bits) +
		      (group->window >> (32 - key_bits) & ~past_stop);
	if (extras & TRF_LANES_TALLY) {
		SPILL(group->slot);
		EACH_LANE(i)
			__builtin_prefetch(&wide->tally->steps[group->slot[i]], 1);
	}
}

/* The logs of all lanes do not fit the cache, and a store that misses it holds up the others. */
INLINE void prefetch_logs(const struct group *group)
{
	EACH_LANE(i)
		__builtin_prefetch(group->logs[i] + group->log[i] + LOG_PREFETCH_DISTANCE, 1);
}

/* @p moves has each lane's move in all four of its bytes. */
INLINE numbers effect(const uint8_t *column, numbers moves)
{
	return (numbers)_mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)column)),
		(__m256i)moves);
}

INLINE void log_transfers(struct group *group, numbers how)
{
	__m256i low = (__m256i)group->instructions_low, high = (__m256i)group->instructions_high;
	__m256i costs[] = {_mm256_unpacklo_epi32(low, high), _mm256_unpackhi_epi32(low, high)};
	__m256i rests[] = {_mm256_unpacklo_epi32((__m256i)group->run, (__m256i)how),
			   _mm256_unpackhi_epi32((__m256i)group->run, (__m256i)how)};

	SPILL(group->log);
#pragma GCC unroll 4
	for (size_t i = 0; i < WIDTH / 2; i++)
		_mm256_storeu2_m128i((__m128i *)(group->logs[i + 4] + group->log[i + 4]),
				     (__m128i *)(group->logs[i] + group->log[i]),
				     i % 2 ? _mm256_unpackhi_epi64(costs[i / 2], rests[i / 2])
					   : _mm256_unpacklo_epi64(costs[i / 2], rests[i / 2]));
}

/* The steps in @p is_fixed have a next run of their own. */
INLINE void tally(struct wide *wide, struct group *group, numbers is_fixed, unsigned extras)
{
	struct trf_step_table *table = wide->table;
	struct trf_tally *counts = wide->tally;
	struct trf_target_tally *targets = counts->targets;
	numbers target_weight = group->weight & ~is_fixed;

	SPILL(target_weight);
	SPILL(group->run);
	EACH_LANE(i)
		trf_tally_step(counts, table, group->slot[i], group->weight[i]);
	if (extras & TRF_LANES_TARGETS)
		EACH_LANE(i)
			trf_target_tally_log(targets, table, group->slot[i], group->run[i],
					     target_weight[i]);
}

/*
 * Does what trf_lane_take() does, in all lanes or in none. Returns a bit for each lane that cannot
 * take its step here, which includes one whose count of instructions would carry.
 */
INLINE unsigned take(struct wide *wide, struct group *group, unsigned extras)
{
	const __m256i first_bytes =
		_mm256_broadcastsi128_si256(_mm_setr_epi32(0, 0x04040404, 0x08080808, 0x0c0c0c0c));
	const struct effects *effects = &wide->effects;
	const _Atomic trf_step *steps = wide->table->steps;
	const void *places[WIDTH], *tops[WIDTH];
	numbers how, rest;

	SPILL(group->slot);
	EACH_LANE(i)
		places[i] = (const void *)&steps[group->slot[i]];
	gather_pairs(places, &how, &rest);
	SPILL(group->top);
	EACH_LANE(i)
		tops[i] = group->tops[i] + (int32_t)group->top[i];

	numbers held = gather_words(tops), used = how & 7;
	numbers moves = (numbers)_mm256_shuffle_epi8((__m256i)(how >> 3 & 15), first_bytes);
	numbers from_stop = effect(effects->from_stop, moves), pops = effect(effects->pops, moves);
	numbers fixed_next = rest & ((1 << TRF_RUN_BITS) - 1);
	numbers next = fixed_next | (group->stop_run & from_stop) |
		       (held & effect(effects->from_stack, moves));
	numbers left = group->available - used;
	numbers instructions = group->instructions_low + (rest >> 24);
	numbers may_leave = group->deferral & effect(effects->may_defer, moves);

	/* Each term is negative in the lanes that it refuses. */
	numbers refused = left | ((may_leave - left) & from_stop) | (next - 1) |
			  ((held - 1) & pops) | (group->instructions_low & ~instructions);
	unsigned refusals = _mm256_movemask_ps((__m256)(refused & group->is_busy));
	if (__builtin_expect(refusals, 0))
		return refusals;

	numbers links = how >> 8;
	group->position += used;
	group->window <<= used;
	group->stop -= from_stop;
	group->top += pops - effect(effects->pushes, moves);
	group->instructions_low = instructions;
	group->run = next;
	if (extras & TRF_LANES_WATCH)
		group->watched |= how;
	SPILL(links);
	EACH_LANE(i)
		((uint32_t *)tops[i])[1] = links[i];
	if (extras & TRF_LANES_LOG) {
		log_transfers(group, how);
		group->log += effect(effects->logs, moves) & 2;
	}
	if (extras & TRF_LANES_TALLY)
		tally(wide, group, (numbers)(fixed_next != 0), extras);
	return 0;
}

/*
 * Takes the refused lanes on alone, up to and through their next remembered step. False if the loop
 * must end, as one is done or the rounds are used up.
 */
static __attribute__((noinline)) bool assist(struct group *group, unsigned refusals, size_t *rounds)
{
	for (; refusals; refusals &= refusals - 1) {
		size_t i = __builtin_ctz(refusals);
		struct trf_walker *walker = group->walkers[i];

		store_lane(group, i, &walker->lane);

		bool goes_on = trf_lanes_assist(walker, rounds);
		load_lane(group, i, &walker->lane);
		if (!goes_on)
			return false;
	}
	return true;
}

/* Each group's work on its own is one long chain, so the groups take turns. */
INLINE void run(struct wide *wide, size_t count, size_t rounds, unsigned extras)
{
	struct group *first = wide->groups, *end = first + (count + WIDTH - 1) / WIDTH;

	for (size_t round = 0; rounds; round++) {
		rounds--;
		for (struct group *group = first; group < end; group++) {
			if (round % ROUNDS_PER_REFILL == 0)
				refill(group);
			if (round % ROUNDS_PER_REFILL == 2 && extras & TRF_LANES_LOG)
				prefetch_logs(group);
			look_up(wide, group, extras);
		}
		for (struct group *group = first; group < end; group++) {
			unsigned refusals = take(wide, group, extras);

			if (__builtin_expect(refusals, 0)) {
				if (!assist(group, refusals, &rounds))
					return;
				refill(group);
			}
		}
	}
}

bool trf_wide_available(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

VECTOR_CODE void trf_wide_run(struct trf_walker *const *walkers, size_t count, size_t rounds)
{
	struct wide wide = {.table = walkers[0]->table, .tally = walkers[0]->tally};
	const struct trf_lane idle = {.stop = (void *)wide.scrap,
				      .top = (void *)wide.scrap,
				      .log = &wide.scrap[1],
				      .bits = (void *)wide.scrap};
	unsigned extras = trf_lanes_extras(walkers[0]);

	describe_effects(&wide.effects);
	for (size_t i = 0; i < TRF_LANES; i++) {
		struct group *group = &wide.groups[i / WIDTH];

		group->walkers[i % WIDTH] = i < count ? walkers[i] : NULL;
		group->is_busy[i % WIDTH] = -(i < count);
		load_lane(group, i % WIDTH, i < count ? &walkers[i]->lane : &idle);
	}
	/* Each constant gives a loop of its own. */
	if (!extras)
		run(&wide, count, rounds, 0);
	else if (extras == TRF_LANES_LOG)
		run(&wide, count, rounds, TRF_LANES_LOG);
	else
		run(&wide, count, rounds, extras);
	for (size_t i = 0; i < count; i++)
		store_lane(&wide.groups[i / WIDTH], i % WIDTH, &walkers[i]->lane);
}

#else

bool trf_wide_available(void)
{
	return false;
}

void trf_wide_run(struct trf_walker *const *walkers, size_t count, size_t rounds)
{
	(void)walkers, (void)count, (void)rounds;
}

#endif

#include "source/pt/walk/lanes.h"

#include "source/pt/walk/wide.h"

/* With fewer walkers than this, too much of a vector would be idle. */
enum { LEAST_WIDE = 4, SKIP_ROUNDS = 1024 };

#define INLINE static inline __attribute__((always_inline))

static __attribute__((noinline, cold)) bool assist(struct trf_walker *walker, trf_step step)
{
	const struct trf_lane *lane = &walker->lane;

	if (!step && lane->run >= TRF_FIRST_RUN && lane->available >= 0)
		trf_step_learn(walker->table, lane->run,
			       trf_lane_key(lane, lane->available, walker->table->key_bits));
	else
		trf_walker_advance(walker);
	return walker->state != TRF_WALK_DONE;
}

INLINE void look_up(struct trf_walker *walker, _Atomic trf_step *steps, unsigned extras)
{
	struct trf_lane *lane = &walker->lane;
	unsigned key_bits = trf_key_bits(extras & TRF_LANES_LOG);

	lane->available = lane->stop->position - (int32_t)lane->position;
	lane->step = &steps[trf_step_slot(lane->run, trf_lane_key(lane, lane->available, key_bits),
					  key_bits)];
	__builtin_prefetch((const void *)lane->step);
}

INLINE bool take(struct trf_walker *walker, trf_step step, unsigned extras)
{
	struct trf_lane *lane = &walker->lane;

	if (!trf_lane_take(lane, step, lane->available, extras & TRF_LANES_LOG))
		return false;
	if (extras & TRF_LANES_WATCH)
		lane->watched |= step;
	if (!(extras & TRF_LANES_TALLY))
		return true;

	size_t slot = lane->step - walker->table->steps;
	trf_tally_step(walker->tally, walker->table, slot, lane->weight);
	if (extras & TRF_LANES_TARGETS)
		trf_target_tally_log(walker->tally->targets, walker->table, slot, lane->run,
				     lane->weight & !trf_step_next(step));
	return true;
}

/* While the other lanes take their steps, a lane's next one comes in from memory. */
INLINE void run(struct trf_walker *const *walkers, size_t count, size_t rounds, unsigned extras)
{
	_Atomic trf_step *steps = walkers[0]->table->steps;

	for (size_t i = 0; i < count; i++)
		look_up(walkers[i], steps, extras);
	while (rounds--) {
		for (size_t i = 0; i < count; i++) {
			struct trf_walker *walker = walkers[i];
			trf_step step =
				atomic_load_explicit(walker->lane.step, memory_order_acquire);

			if (!take(walker, step, extras) && !assist(walker, step))
				return;
			look_up(walker, steps, extras);
		}
	}
}

INLINE void run_either(struct trf_walker *const *walkers, size_t count, size_t rounds)
{
	unsigned extras = trf_lanes_extras(walkers[0]);

	/* Each constant gives a loop of its own. */
	if (count == 1)
		run(walkers, 1, rounds, extras);
	else if (!extras)
		run(walkers, count, rounds, 0);
	else if (extras == TRF_LANES_LOG)
		run(walkers, count, rounds, TRF_LANES_LOG);
	else
		run(walkers, count, rounds, extras);
}

#ifdef __x86_64__
__attribute__((target("avx2,bmi,bmi2,movbe"))) static void
run_with_bmi(struct trf_walker *const *walkers, size_t count, size_t rounds)
{
	run_either(walkers, count, rounds);
}
#endif

void trf_lanes_run(struct trf_walker *const *walkers, size_t count, size_t rounds)
{
	for (size_t i = 0; i < count; i++)
		if (!trf_walker_reserve(walkers[i], rounds))
			return;
#ifdef __x86_64__
	if (__builtin_cpu_supports("bmi2") && __builtin_cpu_supports("avx2")) {
		if (count >= LEAST_WIDE && trf_wide_available())
			trf_wide_run(walkers, count, rounds);
		else
			run_with_bmi(walkers, count, rounds);
		return;
	}
#endif
	run_either(walkers, count, rounds);
}

bool trf_lanes_assist(struct trf_walker *walker, size_t *rounds)
{
	unsigned extras = trf_lanes_extras(walker);

	for (;; --*rounds) {
		look_up(walker, walker->table->steps, extras);

		trf_step step = atomic_load_explicit(walker->lane.step, memory_order_acquire);
		if (take(walker, step, extras))
			return true;
		if (!assist(walker, step) || !*rounds)
			return false;
	}
}

void trf_lanes_skip(struct trf_walker *walker, uint64_t limit)
{
	while (walker->state != TRF_WALK_DONE && limit > trf_walker_items(walker)) {
		uint64_t rounds = (limit - trf_walker_items(walker)) / TRF_STEP_MAX_INSTRUCTIONS;

		if (!rounds)
			return;
		trf_lanes_run(&walker, 1, TRF_MIN(rounds, SKIP_ROUNDS));
	}
}

void trf_lanes_reach(struct trf_walker *walker, uint64_t limit)
{
	if (!walker->listing)
		trf_lanes_skip(walker, limit);
	while (walker->state != TRF_WALK_DONE && trf_walker_items(walker) < limit &&
	       trf_walker_reserve(walker, SKIP_ROUNDS))
		for (int i = 0; i < SKIP_ROUNDS && walker->state != TRF_WALK_DONE &&
				trf_walker_items(walker) < limit;
		     i++)
			trf_walker_advance(walker);
	trf_walker_publish(walker);
}

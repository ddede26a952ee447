#include "source/pt/walk/lanes.h"

enum { SKIP_ROUNDS = 1024 };

/* What a loop does beside walking. */
enum { LOGS = 1, WATCHES = 2, TALLIES = 4, LOGS_TARGETS = 8 };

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

static inline __attribute__((always_inline)) void look_up(struct trf_walker *const *walkers,
							  size_t count, _Atomic trf_step *steps,
							  unsigned key_bits,
							  const uint32_t *tallied)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		struct trf_lane *lane = &walkers[i]->lane;

		lane->available = lane->stop->position - (int32_t)lane->position;
		lane->step = &steps[trf_step_slot(
			lane->run, trf_lane_key(lane, lane->available, key_bits), key_bits)];
		__builtin_prefetch((const void *)lane->step);
		if (tallied)
			__builtin_prefetch(&tallied[lane->step - steps], 1);
	}
}

static inline __attribute__((always_inline)) bool
take(struct trf_walker *const *walkers, size_t count, _Atomic trf_step *steps, unsigned extras)
{
	struct trf_step_table *table = extras & TALLIES ? walkers[0]->table : NULL;
	struct trf_tally *tally = extras & TALLIES ? walkers[0]->tally : NULL;
	struct trf_target_tally *targets = extras & TALLIES ? tally->targets : NULL;

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		struct trf_lane *lane = &walkers[i]->lane;
		trf_step step = atomic_load_explicit(lane->step, memory_order_acquire);

		if (!trf_lane_take(lane, step, lane->available, extras & LOGS)) {
			if (!assist(walkers[i], step))
				return false;
			continue;
		}
		if (extras & WATCHES)
			lane->watched |= step;
		if (!(extras & TALLIES))
			continue;
		trf_tally_step(tally, table, lane->step - steps, lane->weight);
		if (extras & LOGS_TARGETS)
			trf_target_tally_log(targets, table, lane->step - steps, lane, step);
	}
	return true;
}

/* While one half of the lanes takes its steps, the other half's come in from memory. */
static inline __attribute__((always_inline)) void run(struct trf_walker *const *walkers,
						      size_t count, size_t rounds, unsigned extras)
{
	_Atomic trf_step *steps = walkers[0]->table->steps;
	size_t half = count / 2;
	unsigned key_bits = trf_key_bits(extras & LOGS);
	const uint32_t *tallied = extras & TALLIES ? walkers[0]->tally->steps : NULL;

	look_up(walkers, half, steps, key_bits, tallied);
	while (rounds--) {
		look_up(walkers + half, count - half, steps, key_bits, tallied);
		if (!take(walkers, half, steps, extras))
			return;
		look_up(walkers, half, steps, key_bits, tallied);
		if (!take(walkers + half, count - half, steps, extras))
			return;
	}
}

static inline __attribute__((always_inline)) void run_either(struct trf_walker *const *walkers,
							     size_t count, size_t rounds)
{
	const struct trf_graph *graph = &walkers[0]->table->graph;
	const struct trf_tally *tally = walkers[0]->tally;
	unsigned extras = (graph->owners ? LOGS : 0) | (graph->watch ? WATCHES : 0) |
			  (tally ? TALLIES : 0) | (tally && tally->targets ? LOGS_TARGETS : 0);

	/* Each constant gives a loop of its own. */
	if (count == TRF_LANES && extras == LOGS)
		run(walkers, TRF_LANES, rounds, LOGS);
	else if (count == TRF_LANES && !extras)
		run(walkers, TRF_LANES, rounds, 0);
	else if (count == TRF_LANES && extras == WATCHES)
		run(walkers, TRF_LANES, rounds, WATCHES);
	else if (count == TRF_LANES && extras == (TALLIES | LOGS_TARGETS))
		run(walkers, TRF_LANES, rounds, TALLIES | LOGS_TARGETS);
	else if (count == TRF_LANES && extras == (LOGS | TALLIES))
		run(walkers, TRF_LANES, rounds, LOGS | TALLIES);
	else if (count == TRF_LANES)
		run(walkers, TRF_LANES, rounds, extras);
	else if (count == 1)
		run(walkers, 1, rounds, extras);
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
		run_with_bmi(walkers, count, rounds);
		return;
	}
#endif
	run_either(walkers, count, rounds);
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

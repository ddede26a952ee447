#include "pt/lanes.h"

enum { SKIP_ROUNDS = 1024 };

static __attribute__((noinline, cold)) bool assist(struct trf_walker *walker, trf_step step,
						   unsigned key)
{
	if (!step && walker->lane.run >= TRF_FIRST_RUN &&
	    walker->lane.stop->position >= walker->lane.position)
		trf_step_learn(walker->table, walker->lane.run, key);
	else
		trf_walker_advance(walker);
	return walker->state != TRF_WALK_DONE;
}

static inline __attribute__((always_inline)) void run(struct trf_walker *const *walkers,
						      size_t count, size_t rounds, bool logs)
{
	_Atomic trf_step *steps = walkers[0]->table->steps;

	while (rounds--) {
		for (size_t i = 0; i < count; i++) {
			struct trf_lane *lane = &walkers[i]->lane;
			int32_t available = lane->stop->position - lane->position;
			unsigned key = trf_lane_key(lane, available);
			trf_step step = atomic_load_explicit(&steps[trf_step_slot(lane->run, key)],
							     memory_order_acquire);

			if (!trf_lane_take(lane, step, available, logs) &&
			    !assist(walkers[i], step, key))
				return;
		}
	}
}

static inline __attribute__((always_inline)) void run_either(struct trf_walker *const *walkers,
							     size_t count, size_t rounds)
{
	if (walkers[0]->lane.log)
		run(walkers, count, rounds, true);
	else
		run(walkers, count, rounds, false);
}

#ifdef __x86_64__
__attribute__((target("bmi,bmi2,movbe"))) static void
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

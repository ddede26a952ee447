#include "source/pt/walk/target_tally.h"

enum { PREFETCH_DISTANCE = 16, SPARSENESS = 3 };

void trf_target_tally_add(struct trf_target_tally *targets, struct trf_target_count branch)
{
	uint32_t found =
		TRF_MAP_INTERN(&targets->index, trf_pair(branch.from, branch.to), &targets->all,
			       (struct trf_target_count){branch.from, branch.to, 0});

	if (found)
		targets->all.items[found - 1].count += branch.count;
	targets->failed |= !found;
}

static void note_run(void *last, uint32_t run, enum trf_edge edge)
{
	(void)edge;
	*(uint32_t *)last = run;
}

static void add_by_last_run(struct trf_target_tally *targets, struct trf_step_table *table,
			    struct trf_map_slot counted)
{
	struct trf_target_count branch = {.to = (uint32_t)counted.key, .count = counted.value};

	trf_step_expand(table, counted.key >> 32, note_run, &branch.from);
	trf_target_tally_add(targets, branch);
}

static inline void add_by_step(struct trf_target_tally *targets, struct trf_step_table *table,
			       uint64_t key, uint32_t count)
{
	struct trf_map *map = &targets->by_step;
	struct trf_map_slot *slot = map->slots ? trf_map_probe(map, key) : NULL;

	if (!slot || !slot->value) {
		targets->failed |= !trf_map_set(map, key, count);
	} else if (slot->value > UINT32_MAX - count) {
		add_by_last_run(targets, table, *slot);
		slot->value = count;
	} else {
		slot->value += count;
	}
}

void trf_target_tally_count_log(struct trf_target_tally *targets, struct trf_step_table *table)
{
	struct trf_map *map = &targets->by_step;

	/* A collision costs a mispredicted branch, so the map is kept sparse. */
	targets->failed |= !trf_map_reserve(map, SPARSENESS * map->count);
	for (size_t i = 0, ahead = PREFETCH_DISTANCE; i < targets->logged; i++, ahead++) {
		if (map->slots && ahead < targets->logged)
			__builtin_prefetch(&map->slots[trf_map_home(map, targets->log[ahead])]);
		add_by_step(targets, table, targets->log[i], 1);
	}
	targets->logged = 0;
}

void trf_target_tally_merge(struct trf_target_tally *whole, struct trf_target_tally *part,
			    struct trf_step_table *table)
{
	const struct trf_map *map = &part->by_step;

	trf_target_tally_count_log(part, table);
	/* Keys come in the order of their hashes, and would crowd together in a smaller map. */
	whole->failed |= part->failed || !trf_map_reserve(&whole->by_step, map->count);
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			add_by_step(whole, table, map->slots[i].key, map->slots[i].value);
	TRF_EACH(branch, &part->all)
		trf_target_tally_add(whole, *branch);
}

void trf_target_tally_end(struct trf_target_tally *targets, struct trf_step_table *table)
{
	struct trf_map *map = &targets->by_step;

	trf_target_tally_count_log(targets, table);
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			add_by_last_run(targets, table, map->slots[i]);
	trf_map_free(map);
}

void trf_target_tally_free(struct trf_target_tally *targets)
{
	if (!targets)
		return;
	free(targets->all.items);
	trf_map_free(&targets->index);
	trf_map_free(&targets->by_step);
	free(targets);
}

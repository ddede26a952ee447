/*
 * The paths that a stretch of one thread has been in, with their costs. It is small enough to stay
 * in the cache, and is emptied into a piece (stack/digest.h) whenever it fills.
 */
#ifndef TRF_STACK_PATH_TABLE_H
#define TRF_STACK_PATH_TABLE_H

#include "base/map.h"
#include "stack/digest.h"

enum { TRF_LEAST_PATH_SLOTS = 1 << 16 };

/* A path is known by its slot, so that the next look-up need not wait for this one's load. */
struct trf_path_slot {
	uint64_t key; /* 0 if free. */
	uint64_t cost;
};

/* Starts zeroed. The slot after the last stands for the root; its cost is never read. */
struct trf_path_table {
	struct trf_path_slot *slots;
	uint32_t mask, count;
	uint32_t *order; /* The slots in use, oldest first. */
	uint32_t *numbers, *level_starts;
};

static inline uint32_t trf_path_table_root(const struct trf_path_table *table)
{
	return table->mask + 1;
}

static inline bool trf_path_table_has_room(const struct trf_path_table *table, size_t paths)
{
	return table->count + paths <= table->mask / 3;
}

/* The slot of a path, which is added if new. There must be room for it. */
static inline uint32_t trf_path_table_find(struct trf_path_table *table, uint32_t parent,
					   uint32_t scope)
{
	uint64_t key = trf_pair(~scope, parent);
	uint32_t at = (parent * 9 + (scope * 0x9e3779b1U >> 12)) & table->mask;

	for (; __builtin_expect(table->slots[at].key != key, 0); at = (at + 1) & table->mask) {
		if (!table->slots[at].key) {
			table->slots[at].key = key;
			table->order[table->count++] = at;
			break;
		}
	}
	return at;
}

/* Gives an empty table room for @p paths. False if memory ran out. */
bool trf_path_table_reserve(struct trf_path_table *table, size_t paths);

/* Moves all paths to @p nodes, level by level. `numbers` then has each old slot's place there. */
void trf_path_table_empty(struct trf_path_table *table, struct trf_piece_node *nodes);
void trf_path_table_free(struct trf_path_table *table);

#endif

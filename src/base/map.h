/* A hash table from 64-bit keys to nonzero 32-bit values. A zeroed map is empty. */
#ifndef TRF_BASE_MAP_H
#define TRF_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct trf_map_slot {
	uint64_t key;
	uint32_t value;
} __attribute__((packed, aligned(4)));

struct trf_map {
	struct trf_map_slot *slots;
	size_t count, capacity;
	unsigned shift;
};

/* Its high bits are the well-mixed ones. */
static inline uint64_t trf_hash(uint64_t key)
{
	return key * 0x9e3779b97f4a7c15U;
}

static inline uint64_t trf_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

uint64_t trf_hash_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t trf_hash_text(const char *text, uint64_t seed);

/* Where the search for @p key starts, in a map that has slots. */
static inline size_t trf_map_home(const struct trf_map *map, uint64_t key)
{
	return trf_hash(key ^ key >> 29) >> map->shift;
}

static inline struct trf_map_slot *trf_map_probe(const struct trf_map *map, uint64_t key)
{
	size_t at = trf_map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

/* 0 if @p key is absent. */
static inline uint32_t trf_map_get(const struct trf_map *map, uint64_t key)
{
	return map->slots ? trf_map_probe(map, key)->value : 0;
}

/*
 * Interns things that do not fit into a key. The map holds their indexes plus one, under a hash.
 *
 * @p key is a variable that starts as the hash, and moves on for as long as another thing has it.
 * @p matches tells whether the thing at @p index is the wanted one. Yields the value of the match;
 * or else 0, and then @p key is where trf_map_set() should add the thing.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): @p index is a declarator. */
#define TRF_MAP_FIND(map, key, index, matches)                                                     \
	__extension__({                                                                            \
		uint32_t found_;                                                                   \
		for (; (found_ = trf_map_get(map, key)); (key) = trf_hash((key) + 1)) {            \
			uint32_t index = found_ - 1;                                               \
			if (matches)                                                               \
				break;                                                             \
		}                                                                                  \
		found_;                                                                            \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for @p count keys in all. False if memory ran out. */
bool trf_map_reserve(struct trf_map *map, size_t count);

/* Adds or replaces. False if memory ran out. */
bool trf_map_set(struct trf_map *map, uint64_t key, uint32_t value);

/*
 * For a map that indexes a vector: pushes an item and sets @p key to 1 + its index. Yields that, or
 * 0 if memory ran out.
 */
#define TRF_MAP_PUSH(map, key, vector, ...)                                                        \
	(TRF_PUSH(vector, __VA_ARGS__) && trf_map_set(map, key, (vector)->count)                   \
		 ? (uint32_t)(vector)->count                                                       \
		 : 0)

/* The same, unless the map has @p key already. */
#define TRF_MAP_INTERN(map, key, vector, ...)                                                      \
	(__extension__(trf_map_get(map, key) ?: TRF_MAP_PUSH(map, key, vector, __VA_ARGS__)))

/* Leaves the map empty and usable. */
void trf_map_free(struct trf_map *map);

#endif

#include "base/map.h"

#include "base/pages.h"

#include <stdlib.h>
#include <string.h>

uint64_t trf_hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
	const uint8_t *at = bytes;
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		seed = trf_hash((seed ^ seed >> 32) + word + 1);
	}
	for (; size--; at++)
		seed = trf_hash((seed ^ seed >> 32) + *at + 1);
	return trf_hash(seed ^ seed >> 32);
}

uint64_t trf_hash_text(const char *text, uint64_t seed)
{
	return trf_hash_bytes(text, strlen(text), seed);
}

bool trf_map_reserve(struct trf_map *map, size_t count)
{
	if (2 * count <= map->capacity)
		return true;

	struct trf_map grown = {.count = map->count, .capacity = 8, .shift = 61};
	for (; grown.capacity < 2 * count; grown.shift--)
		grown.capacity *= 2;
	grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	trf_pages_prefer_huge(grown.slots, grown.capacity * sizeof(*grown.slots));
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*trf_map_probe(&grown, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = grown;
	return true;
}

bool trf_map_set(struct trf_map *map, uint64_t key, uint32_t value)
{
	if (!trf_map_reserve(map, map->count + 1))
		return false;

	struct trf_map_slot *slot = trf_map_probe(map, key);
	map->count += !slot->value;
	*slot = (struct trf_map_slot){key, value};
	return true;
}

void trf_map_free(struct trf_map *map)
{
	free(map->slots);
	*map = (struct trf_map){0};
}

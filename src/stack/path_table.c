#include "stack/path_table.h"

#include "base/pages.h"

#include <string.h>

enum { MOST_SLOTS = 1 << 30 };

static size_t bytes_for(size_t slots)
{
	return (slots + 1) * sizeof(struct trf_path_slot) + 2 * slots * sizeof(uint32_t);
}

void trf_path_table_free(struct trf_path_table *table)
{
	trf_pages_release(table->slots, bytes_for(table->mask + (size_t)1));
	*table = (struct trf_path_table){0};
}

bool trf_path_table_reserve(struct trf_path_table *table, size_t paths)
{
	size_t size = TRF_LEAST_PATH_SLOTS;

	if (table->slots && trf_path_table_has_room(table, paths))
		return true;
	while (size < 4 * paths)
		size *= 2;
	trf_path_table_free(table);
	if (size > MOST_SLOTS || !(table->slots = trf_pages_reserve(bytes_for(size))))
		return false;
	table->mask = size - 1;
	table->numbers = (uint32_t *)(table->slots + size + 1);
	table->order = table->numbers + size;
	table->level_starts = table->order + size / 2;
	return true;
}

/* A counting sort. A slot's number is first its level, and then its place. */
void trf_path_table_empty(struct trf_path_table *table, struct trf_piece_node *nodes)
{
	uint32_t *numbers = table->numbers, *starts = table->level_starts;
	const uint32_t *end = table->order + table->count;
	uint32_t root = trf_path_table_root(table);

	memset(starts, 0, (table->count + 2) * sizeof(*starts));
	for (const uint32_t *at = table->order; at < end; at++) {
		uint32_t parent = table->slots[*at].key;

		numbers[*at] = parent == root ? 0 : numbers[parent] + 1;
		starts[numbers[*at] + 1]++;
	}
	for (uint32_t *start = starts; start[1]; start++)
		start[1] += *start;
	for (const uint32_t *at = table->order; at < end; at++) {
		struct trf_path_slot slot = table->slots[*at];
		uint32_t parent = slot.key;

		numbers[*at] = starts[numbers[*at]]++;
		nodes[numbers[*at]] =
			(struct trf_piece_node){parent == root ? TRF_PIECE_BASE : numbers[parent],
						~slot.key >> 32, slot.cost};
		table->slots[*at] = (struct trf_path_slot){0};
	}
	table->count = 0;
}

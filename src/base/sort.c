#include "base/sort.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static uint64_t key_of(const char *item)
{
	uint64_t key;

	memcpy(&key, item, sizeof(key));
	return key;
}

static void sort_by_digit(const char *from, char *to, size_t bytes, size_t item_size,
			  unsigned shift)
{
	size_t offsets[DIGITS] = {0}, total = 0;

	for (size_t at = 0; at < bytes; at += item_size)
		offsets[(key_of(from + at) >> shift) % DIGITS] += item_size;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		size_t size = offsets[digit];

		offsets[digit] = total;
		total += size;
	}
	for (size_t at = 0; at < bytes; at += item_size) {
		size_t *offset = &offsets[(key_of(from + at) >> shift) % DIGITS];

		/* Copies of a fixed size are inlined. */
		for (size_t word = 0; word < item_size; word += sizeof(uint64_t))
			memcpy(to + *offset + word, from + at + word, sizeof(uint64_t));
		*offset += item_size;
	}
}

bool trf_sort_by_key(void *items, size_t count, size_t item_size)
{
	size_t bytes = count * item_size;
	char *from = items;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t at = item_size; at < bytes; at += item_size) {
		uint64_t previous = key_of(from + at - item_size), key = key_of(from + at);

		varying |= previous ^ key;
		sorted &= previous <= key;
	}
	if (sorted)
		return true;

	char *scratch = malloc(bytes), *to = scratch;
	if (!scratch)
		return false;
	while (varying) {
		unsigned shift = __builtin_ctzll(varying);
		char *result = to;

		sort_by_digit(from, to, bytes, item_size, shift);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		to = from;
		from = result;
	}
	if (from == scratch)
		memcpy(items, scratch, bytes);
	free(scratch);
	return true;
}

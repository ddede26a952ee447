/* Compilers move the unlikely paths of f to f.cold or f.cold.N. Only the name ties them to f. */
#include "code/candidates.h"

#include "base/reader.h"

struct part {
	const struct trf_candidate *symbol, *owner;
	size_t stem_length;
	uint32_t hash;
	uint32_t next; /* In its bucket, counting from 1. */
};

struct parts {
	struct part *items;
	size_t count, capacity;
};

/* The length of the name before its cold suffix, or 0 if it has none. */
static size_t stem_length(const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		if (strncmp(dot, ".cold", strlen(".cold")) != 0)
			continue;

		const char *rest = dot + strlen(".cold");
		if (*rest == '.')
			rest += 1 + strspn(rest + 1, "0123456789");
		if (!*rest)
			return dot - name;
	}
	return 0;
}

/* A word at a time, because mangled names are long and all of them pass through here. */
static uint32_t hash_name(const char *name, size_t length)
{
	const uint64_t multiplier = 0x9e3779b97f4a7c15;
	const uint8_t *bytes = (const uint8_t *)name;
	uint64_t hash = 0;

	for (; length >= 8; bytes += 8, length -= 8) {
		hash = (hash ^ trf_load_le(bytes, 8)) * multiplier;
		hash ^= hash >> 32;
	}
	while (length--)
		hash = hash << 8 ^ hash >> 56 ^ *bytes++;
	return (hash ^ hash >> 32) * multiplier >> 32;
}

/* Lower is likelier: the same file, then a global, then whichever is nearest in the table. */
static uint64_t remoteness(const struct trf_candidate *part, const struct trf_candidate *owner)
{
	uint64_t scope = owner->file == part->file ? 0 : owner->file == 0 ? 1 : 2;

	return scope << 32 | labs(owner - part);
}

static void offer(struct part *part, const struct trf_candidate *owner)
{
	if (!part->owner || remoteness(part->symbol, owner) < remoteness(part->symbol, part->owner))
		part->owner = owner;
}

static bool find_parts(const struct trf_candidates *candidates, struct parts *parts)
{
	TRF_EACH(symbol, &candidates->symbols) {
		struct part part = {.symbol = symbol};

		if (symbol->kind == TRF_SYMBOL_FUNCTION)
			part.stem_length = stem_length(symbol->name);
		if (part.stem_length == 0)
			continue;
		part.hash = hash_name(symbol->name, part.stem_length);
		if (!TRF_PUSH(parts, part))
			return false;
	}
	return true;
}

static bool find_owners(const struct trf_candidates *candidates, struct parts *parts)
{
	size_t mask = (SIZE_MAX >> __builtin_clzl(parts->count)) * 4 + 3;
	uint32_t *buckets = calloc(mask + 1, sizeof(*buckets));

	if (!buckets)
		return false;
	for (size_t i = 0; i < parts->count; i++) {
		parts->items[i].next = buckets[parts->items[i].hash & mask];
		buckets[parts->items[i].hash & mask] = i + 1;
	}
	TRF_EACH(symbol, &candidates->symbols) {
		if (symbol->kind != TRF_SYMBOL_FUNCTION)
			continue;

		size_t length = strchrnul(symbol->name, '@') - symbol->name;
		uint32_t hash = hash_name(symbol->name, length);
		for (uint32_t next = buckets[hash & mask]; next;) {
			struct part *part = &parts->items[next - 1];

			if (part->hash == hash && part->stem_length == length &&
			    memcmp(part->symbol->name, symbol->name, length) == 0)
				offer(part, symbol);
			next = part->next;
		}
	}
	free(buckets);
	return true;
}

bool trf_candidates_link_cold(struct trf_candidates *candidates)
{
	struct parts parts = {0};
	bool ok = find_parts(candidates, &parts) &&
		  (parts.count == 0 || find_owners(candidates, &parts));

	TRF_EACH(part, &parts) {
		if (!ok || !part->owner)
			continue;

		struct trf_symbol_link link = {part->symbol->vaddr, part->owner->vaddr};
		ok = TRF_PUSH(&candidates->owners, link);
	}
	free(parts.items);
	return ok;
}

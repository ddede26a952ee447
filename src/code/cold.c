/* Compilers move the unlikely paths of f to f.cold or f.cold.N. Only the name ties them to f. */
#include "code/candidates.h"

#include "base/map.h"

#include <string.h>

struct part {
	const struct trf_candidate *symbol, *owner;
	size_t stem_length;
	uint32_t next; /* Of those whose stems have one hash, counting from 1. */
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
		if (part.stem_length && !TRF_PUSH(parts, part))
			return false;
	}
	return true;
}

static bool find_owners(const struct trf_candidates *candidates, struct parts *parts)
{
	struct trf_map firsts = {0};

	if (!trf_map_reserve(&firsts, parts->count))
		return false;
	TRF_EACH(part, parts) {
		uint64_t hash = trf_hash_bytes(part->symbol->name, part->stem_length, 0);

		part->next = trf_map_get(&firsts, hash);
		trf_map_set(&firsts, hash, part + 1 - parts->items);
	}
	TRF_EACH(symbol, &candidates->symbols) {
		if (symbol->kind != TRF_SYMBOL_FUNCTION)
			continue;

		size_t length = strchrnul(symbol->name, '@') - symbol->name;
		for (uint32_t next = trf_map_get(&firsts, trf_hash_bytes(symbol->name, length, 0));
		     next;) {
			struct part *part = &parts->items[next - 1];

			if (part->stem_length == length &&
			    memcmp(part->symbol->name, symbol->name, length) == 0)
				offer(part, symbol);
			next = part->next;
		}
	}
	trf_map_free(&firsts);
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

/*
 * Tells copies of one function (f, f.cold, f.isra.0) from different functions of the same name.
 *
 * Symbols whose names are equal without their suffixes are namesakes. Namesakes from one
 * compilation unit are one function, and the symbol that stands for it is its leader.
 */
#include "binary/symbols/candidates.h"

#include "base/map.h"
#include "binary/symbols/name.h"

#include <string.h>

/* Two special units: that of global symbols, and one that stands for any unit in look-ups. */
enum { NO_UNIT, ANY_UNIT };

/* Members are numbered from 1, so that 0 is none. */
struct member {
	const struct trf_candidate *symbol;
	uint64_t stem_hash, unit;
	uint32_t stem_length;
	uint8_t kind; /* An enum trf_copy_kind. */
	bool has_namesake, may_lead;
};

struct grouping {
	struct trf_candidates *candidates;
	TRF_VECTOR(struct member) members;
	struct trf_map firsts;	/* By stem. */
	struct trf_map leaders; /* By stem and unit. */
	struct trf_map counts;	/* Of functions: by stem, and by stem and file name. */
};

static struct member describe(const struct trf_candidate *symbol, struct trf_stem stem)
{
	struct member member = {
		.symbol = symbol,
		.stem_hash = trf_hash_bytes(symbol->name, stem.length, 0),
		.stem_length = stem.length,
		.kind = symbol->is_fragment ? TRF_COPY_FRAGMENT : stem.kind,
		.may_lead = !stem.is_doubtful,
	};

	if (stem.unit_length)
		member.unit = trf_hash_bytes(symbol->name + stem.length, stem.unit_length, 0);
	else if (symbol->is_static)
		member.unit = ANY_UNIT + symbol->file;
	return member;
}

static bool add_member(struct grouping *grouping, struct member member, bool only_as_namesake)
{
	struct member *known = grouping->members.items;
	uint32_t found = TRF_MAP_FIND(
		&grouping->firsts, member.stem_hash, i,
		known[i].stem_length == member.stem_length &&
			!memcmp(known[i].symbol->name, member.symbol->name, member.stem_length));

	if (found) {
		known[found - 1].has_namesake = member.has_namesake = true;
		return TRF_PUSH(&grouping->members, member);
	}
	return only_as_namesake ||
	       TRF_MAP_PUSH(&grouping->firsts, member.stem_hash, &grouping->members, member);
}

/* A linker leaves no two global symbols with one name, so those only join others. */
static bool find_members(struct grouping *grouping, bool are_linked)
{
	for (int is_second = 0; is_second <= (grouping->members.count > 0); is_second++) {
		TRF_EACH(symbol, &grouping->candidates->symbols) {
			if (symbol->kind != TRF_SYMBOL_FUNCTION)
				continue;

			bool only_joins = are_linked && symbol->binding != STB_LOCAL &&
					  !strchr(symbol->name, '.');
			if (only_joins == is_second &&
			    !add_member(grouping, describe(symbol, trf_symbol_stem(symbol->name)),
					only_joins))
				return false;
		}
	}
	return true;
}

static uint64_t key_of(const struct member *member, uint64_t unit)
{
	return member->stem_hash + trf_hash(unit);
}

static const struct member *leader_in(const struct grouping *grouping, const struct member *member,
				      uint64_t unit)
{
	uint32_t found = trf_map_get(&grouping->leaders, key_of(member, unit));

	return found ? &grouping->members.items[found - 1] : NULL;
}

static bool offer(struct grouping *grouping, const struct member *member, uint64_t unit)
{
	const struct member *leader = leader_in(grouping, member, unit);

	return (leader && leader->kind <= member->kind) ||
	       trf_map_set(&grouping->leaders, key_of(member, unit),
			   member + 1 - grouping->members.items);
}

/*
 * Looks in the member's unit, then among globals, whose clones are static, and then in any unit, as
 * after LTO the symbol table does not give a clone's unit.
 */
static const struct member *leader_of(const struct grouping *grouping, const struct member *member)
{
	const struct member *own = leader_in(grouping, member, member->unit);
	const struct member *global = leader_in(grouping, member, NO_UNIT);
	const struct member *any = leader_in(grouping, member, ANY_UNIT);

	if (own && own->kind == TRF_COPY_ORIGINAL)
		return own;
	if (global && global->kind == TRF_COPY_ORIGINAL)
		return global;
	if (own && own->kind == TRF_COPY_CLONE && member->unit != NO_UNIT)
		return own;
	return any ? any : member;
}

/* The count so far, or 0 if memory ran out. */
static uint32_t count_under(struct grouping *grouping, uint64_t key)
{
	uint32_t count = trf_map_get(&grouping->counts, key) + 1;

	return trf_map_set(&grouping->counts, key, count) ? count : 0;
}

static bool link_member(struct grouping *grouping, const struct member *member)
{
	const struct member *leader = leader_of(grouping, member);
	struct trf_copy copy = {member->symbol->vaddr, leader->symbol->vaddr, member->symbol->name,
				member->kind == TRF_COPY_FRAGMENT};

	if (leader == member)
		return !member->may_lead || count_under(grouping, member->stem_hash);
	return copy.vaddr == copy.leader || TRF_PUSH(&grouping->candidates->copies, copy);
}

static bool note_home(struct grouping *grouping, const struct member *member)
{
	const struct trf_candidate *symbol = member->symbol;
	struct trf_candidates *candidates = grouping->candidates;

	if (member->unit == NO_UNIT || trf_map_get(&grouping->counts, member->stem_hash) < 2 ||
	    leader_of(grouping, member) != member)
		return true;

	const char *file = symbol->file ? candidates->files.items[symbol->file - 1] : "";
	struct trf_home home = {
		symbol->vaddr, symbol->name, file,
		count_under(grouping, member->stem_hash + 1 + trf_hash_text(file, 0))};
	return home.ordinal && TRF_PUSH(&candidates->notes.homes, home);
}

static bool group(struct grouping *grouping)
{
	TRF_EACH(member, &grouping->members)
		if (member->has_namesake && trf_symbol_is_unique(member->symbol->name))
			member->unit = NO_UNIT;
	TRF_EACH(member, &grouping->members)
		if (member->has_namesake && member->may_lead &&
		    !(offer(grouping, member, member->unit) && offer(grouping, member, ANY_UNIT)))
			return false;
	TRF_EACH(member, &grouping->members)
		if (member->has_namesake && !link_member(grouping, member))
			return false;
	TRF_EACH(member, &grouping->members)
		if (member->has_namesake && !note_home(grouping, member))
			return false;
	return true;
}

bool trf_candidates_link_copies(struct trf_candidates *candidates, bool are_linked)
{
	struct grouping grouping = {.candidates = candidates};
	bool ok = find_members(&grouping, are_linked) && group(&grouping);

	free(grouping.members.items);
	trf_map_free(&grouping.firsts);
	trf_map_free(&grouping.leaders);
	trf_map_free(&grouping.counts);
	return ok;
}

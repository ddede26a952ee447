/* Settles aliases and overlaps, so that each address has at most one symbol. */
#include "code/symbols.h"

#include "base/sort.h"
#include "code/candidates.h"
#include "code/demangle.h"
#include "code/eh_frame.h"
#include "code/names.h"
#include "code/section.h"

#include <string.h>

struct entry {
	struct trf_symbol symbol;
	const char *raw_name;
};

struct trf_symbols {
	TRF_VECTOR(struct entry) entries;
	char **names; /* One for each entry, NULL until it is asked for. */
};

/* One sweep up the addresses. */
struct layout {
	struct trf_symbols *symbols;
	struct trf_vaddr_ranges frames;
	size_t next_frame;
	uint64_t end;	    /* Of the last entry. */
	struct entry outer; /* The sized symbol that reaches furthest so far, uncut. */
};

static bool is_plt_entry(const struct trf_candidate *candidate)
{
	return candidate->kind == TRF_SYMBOL_STUB || candidate->kind == TRF_SYMBOL_UNNAMED;
}

static unsigned standing(const struct trf_candidate *candidate)
{
	return is_plt_entry(candidate) << 3 | candidate->is_sized << 2 | !candidate->is_label << 1 |
	       (candidate->binding != STB_LOCAL);
}

/* Lower is more familiar: malloc before __libc_malloc, free before cfree, strchr before index. */
static uint64_t obscurity(const struct trf_candidate *candidate)
{
	const char *name = candidate->name, *version = strchrnul(name, '@');
	uint64_t underscores = strspn(name, "_");
	uint64_t is_old = candidate->is_old_version || (version[0] && version[1] != '@');
	uint64_t is_weak = candidate->binding == STB_WEAK;

	return underscores << 34 | is_old << 33 | is_weak << 32 | (uint32_t)(version - name);
}

static bool is_better_alias(const struct trf_candidate *a, const struct trf_candidate *b)
{
	if (standing(a) != standing(b) || is_plt_entry(a))
		return standing(a) > standing(b);

	int order = TRF_ORDER(obscurity(a), obscurity(b));
	return (order ? order : strcmp(a->name, b->name)) < 0;
}

/* Leaves one candidate for each address: the best name, with the largest size. */
static void merge_aliases(struct trf_candidates *candidates)
{
	struct trf_candidate *kept = NULL;

	TRF_EACH(alias, &candidates->symbols) {
		if (!kept || kept->vaddr != alias->vaddr) {
			kept = kept ? kept + 1 : alias;
			*kept = *alias;
			continue;
		}

		uint64_t end =
			TRF_MAX(kept->is_sized ? kept->end : 0, alias->is_sized ? alias->end : 0);
		if (is_better_alias(alias, kept))
			*kept = *alias;
		if (end)
			kept->end = end;
	}
	candidates->symbols.count = kept ? kept + 1 - candidates->symbols.items : 0;
}

static uint64_t end_of(const struct entry *entry)
{
	return entry->symbol.vaddr + entry->symbol.size;
}

/* Appends what is left of [vaddr, end) above the last entry, if anything. */
static bool append(struct layout *layout, struct entry entry, uint64_t vaddr, uint64_t end)
{
	vaddr = TRF_MAX(vaddr, layout->end);
	if (vaddr >= end)
		return true;
	entry.symbol.vaddr = vaddr;
	entry.symbol.size = end - vaddr;
	layout->end = end;
	return TRF_PUSH(&layout->symbols->entries, entry);
}

/* Covers addresses below @p limit with the rest of an enclosing symbol, and then with FDEs. */
static bool fill(struct layout *layout, uint64_t limit)
{
	if (!append(layout, layout->outer, 0, TRF_MIN(end_of(&layout->outer), limit)))
		return false;
	for (; layout->next_frame < layout->frames.count; layout->next_frame++) {
		const struct trf_vaddr_range *frame = &layout->frames.items[layout->next_frame];
		struct entry unnamed = {.symbol.kind = TRF_SYMBOL_UNNAMED,
					.symbol.owner = layout->symbols->entries.count};

		if (!append(layout, unnamed, frame->vaddr, TRF_MIN(frame->end, limit)))
			return false;
		if (frame->end > limit)
			break;
	}
	return true;
}

static uint64_t next_frame_start(const struct layout *layout, uint64_t vaddr)
{
	size_t index = TRF_COUNT_UP_TO(&layout->frames, vaddr, vaddr);

	return index < layout->frames.count ? layout->frames.items[index].vaddr : UINT64_MAX;
}

static bool place(struct layout *layout, const struct trf_candidate *candidate)
{
	struct trf_symbols *symbols = layout->symbols;
	uint64_t vaddr = candidate->vaddr, end = candidate->end;

	if (!candidate->is_sized) {
		if (vaddr < end_of(&layout->outer))
			return true;
		end = TRF_MIN(end, next_frame_start(layout, vaddr));
	}
	if (vaddr < layout->end) {
		struct trf_symbol *last = &TRF_LAST(&symbols->entries)->symbol;

		last->size = vaddr - last->vaddr;
		layout->end = vaddr;
	}
	if (!fill(layout, vaddr))
		return false;

	struct entry entry = {{vaddr, end - vaddr, symbols->entries.count, candidate->kind},
			      candidate->name};
	if (candidate->is_sized && end > end_of(&layout->outer))
		layout->outer = entry;
	return append(layout, entry, vaddr, end);
}

static bool lay_out(struct trf_symbols *symbols, const struct trf_candidates *candidates,
		    const struct trf_binary *binary)
{
	struct layout layout = {.symbols = symbols};
	bool ok = (!trf_elf_is_linked(binary->elf) || trf_eh_frame_read(binary, &layout.frames)) &&
		  TRF_SORT_BY_KEY(&layout.frames) &&
		  TRF_RESERVE(&symbols->entries, candidates->symbols.count + layout.frames.count);

	TRF_EACH(candidate, &candidates->symbols)
		ok = ok && place(&layout, candidate);
	ok = ok && fill(&layout, UINT64_MAX);
	free(layout.frames.items);
	return ok;
}

static struct entry *entry_starting_at(const struct trf_symbols *symbols, uint64_t vaddr)
{
	size_t count = TRF_COUNT_UP_TO(&symbols->entries, symbol.vaddr, vaddr);
	struct entry *entry = count ? &symbols->entries.items[count - 1] : NULL;

	return entry && entry->symbol.vaddr == vaddr ? entry : NULL;
}

static void apply_links(struct trf_symbols *symbols, const struct trf_candidates *candidates)
{
	struct entry *entries = symbols->entries.items;

	TRF_EACH(link, &candidates->resolvers) {
		struct entry *stub = entry_starting_at(symbols, link->vaddr);
		const struct entry *resolver = entry_starting_at(symbols, link->target);

		if (stub && resolver && resolver->raw_name) {
			stub->raw_name = resolver->raw_name;
			stub->symbol.kind = TRF_SYMBOL_STUB;
		}
	}
	TRF_EACH(link, &candidates->owners) {
		struct entry *part = entry_starting_at(symbols, link->vaddr);
		const struct entry *owner = entry_starting_at(symbols, link->target);

		if (part && owner)
			part->symbol.owner = owner->symbol.owner;
	}

	/* Whatever the names say, an owner owns itself. */
	for (size_t i = 0; i < symbols->entries.count; i++) {
		uint32_t owner = entries[i].symbol.owner;

		if (entries[owner].symbol.owner != owner)
			entries[i].symbol.owner = i;
	}
}

static bool gather(struct trf_candidates *candidates, const struct trf_binary *binary,
		   const struct trf_binary *debug)
{
	if (!trf_candidates_add_table(candidates, binary->elf, SHT_SYMTAB))
		return false;
	if (candidates->symbols.count == 0 && debug && debug->elf &&
	    !trf_candidates_add_table(candidates, debug->elf, SHT_SYMTAB))
		return false;
	return trf_candidates_link_cold(candidates) &&
	       trf_candidates_add_table(candidates, binary->elf, SHT_DYNSYM) &&
	       trf_candidates_add_plt(candidates, binary);
}

static bool load(struct trf_symbols *symbols, struct trf_candidates *candidates,
		 const struct trf_binary *binary, const struct trf_binary *debug,
		 struct trf_names *names)
{
	bool has_tables = trf_elf_is_linked(binary->elf);

	if (has_tables && !gather(candidates, binary, debug))
		return false;
	if (names && !(trf_names_read_list(names) && trf_candidates_add_names(candidates, names)))
		return false;
	if ((!has_tables && !trf_candidates_link_cold(candidates)) ||
	    !TRF_SORT_BY_KEY(&candidates->symbols))
		return false;
	merge_aliases(candidates);
	if (!lay_out(symbols, candidates, binary))
		return false;
	apply_links(symbols, candidates);
	return true;
}

struct trf_symbols *trf_symbols_load(const struct trf_binary *binary,
				     const struct trf_binary *debug, struct trf_names *names)
{
	struct trf_symbols *symbols = calloc(1, sizeof(*symbols));
	struct trf_candidates candidates = {0};

	if (symbols && !load(symbols, &candidates, binary, debug, names)) {
		trf_symbols_free(symbols);
		symbols = NULL;
	}
	free(candidates.symbols.items);
	free(candidates.owners.items);
	free(candidates.resolvers.items);
	return symbols;
}

void trf_symbols_free(struct trf_symbols *symbols)
{
	if (!symbols)
		return;
	for (size_t i = 0; symbols->names && i < symbols->entries.count; i++)
		free(symbols->names[i]);
	free(symbols->names);
	free(symbols->entries.items);
	free(symbols);
}

uint32_t trf_symbols_count(const struct trf_symbols *symbols)
{
	return symbols->entries.count;
}

const struct trf_symbol *trf_symbols_at(const struct trf_symbols *symbols, uint32_t index)
{
	return &symbols->entries.items[index].symbol;
}

uint32_t trf_symbols_find(const struct trf_symbols *symbols, uint64_t vaddr, uint64_t *end)
{
	const struct entry *entries = symbols->entries.items;
	size_t count = TRF_COUNT_UP_TO(&symbols->entries, symbol.vaddr, vaddr);

	if (count > 0 && vaddr < end_of(&entries[count - 1])) {
		*end = end_of(&entries[count - 1]);
		return count - 1;
	}
	*end = count < symbols->entries.count ? entries[count].symbol.vaddr : UINT64_MAX;
	return TRF_NO_SYMBOL;
}

bool trf_symbols_name(struct trf_symbols *symbols, uint32_t index, const char **name)
{
	const char *raw_name = symbols->entries.items[index].raw_name;

	*name = NULL;
	if (!raw_name)
		return true;
	if (!symbols->names)
		symbols->names = calloc(symbols->entries.count, sizeof(*symbols->names));
	if (symbols->names && !symbols->names[index])
		symbols->names[index] = trf_demangle(raw_name);
	return symbols->names && (*name = symbols->names[index]);
}

const char *trf_symbols_raw_name(const struct trf_symbols *symbols, uint32_t index)
{
	return symbols->entries.items[index].raw_name;
}

/* Settles aliases and overlaps, so that each address has at most one symbol. */
#include "binary/symbols/symbols.h"

#include "base/map.h"
#include "base/sort.h"
#include "binary/elf/eh_frame.h"
#include "binary/elf/section.h"
#include "binary/symbols/candidates.h"
#include "binary/symbols/demangle.h"
#include "binary/symbols/go_table.h"
#include "binary/symbols/names.h"

#include <string.h>

struct entry {
	struct trf_symbol symbol;
	const char *raw_name;
};

struct trf_symbols {
	TRF_VECTOR(struct entry) entries;
	struct trf_notes notes;
	char **names, **function_names; /* One for each entry, NULL until it is asked for. */
	struct trf_map shared_by_name;	/* 1 + the entry, for the shared code named so far. */
};

/* One sweep up the addresses. */
struct layout {
	struct trf_symbols *symbols;
	trf_vaddr_ranges frames;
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
static bool merge_aliases(struct trf_candidates *candidates)
{
	struct trf_candidate *all = candidates->symbols.items;
	size_t kept = 0;

	for (size_t first = 0, next; first < candidates->symbols.count; first = next) {
		struct trf_candidate best = all[first];

		for (next = first + 1;
		     next < candidates->symbols.count && all[next].vaddr == best.vaddr; next++) {
			const struct trf_candidate *alias = &all[next];
			uint64_t end = TRF_MAX(best.is_sized ? best.end : 0,
					       alias->is_sized ? alias->end : 0);

			if (is_better_alias(alias, &best))
				best = *alias;
			if (end)
				best.end = end;
		}
		if (next - first > 1 &&
		    !trf_notes_add_sharers(&candidates->notes, &best, all + first, next - first))
			return false;
		all[kept++] = best;
	}
	candidates->symbols.count = kept;
	return true;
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
					.symbol.is_entry = true,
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

	struct entry entry = {{vaddr, end - vaddr, symbols->entries.count, candidate->kind,
			       !candidate->is_fragment},
			      candidate->name};
	if (candidate->is_sized && end > end_of(&layout->outer)) {
		layout->outer = entry;
		layout->outer.symbol.is_entry = false;
	}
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

static bool is_shared(const struct trf_symbols *symbols, uint64_t vaddr)
{
	const struct trf_sharer *first;

	return trf_notes_sharers(&symbols->notes, vaddr, &first);
}

/* Joins a copy to its function. A clone stays apart if either was folded with other code. */
static void apply_copy(struct trf_symbols *symbols, const struct trf_copy *copy)
{
	struct entry *part = entry_starting_at(symbols, copy->vaddr);
	const struct entry *owner = entry_starting_at(symbols, copy->leader);

	if (!part || !owner)
		return;
	if (!copy->is_fragment &&
	    (!part->raw_name || strcmp(part->raw_name, copy->name) != 0 ||
	     is_shared(symbols, copy->vaddr) || is_shared(symbols, copy->leader)))
		return;
	part->symbol.owner = owner->symbol.owner;
	part->symbol.is_entry = !copy->is_fragment;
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
	TRF_EACH(copy, &candidates->copies)
		apply_copy(symbols, copy);

	/* A symbol that stands for others must stand for itself too. */
	for (size_t i = 0; i < symbols->entries.count; i++) {
		uint32_t owner = entries[entries[i].symbol.owner].symbol.owner;

		entries[i].symbol.owner = entries[owner].symbol.owner == owner ? owner : i;
	}
}

static bool add_go_functions(struct trf_candidates *candidates, const struct trf_binary *binary)
{
	struct trf_go_table table = trf_go_table_open(binary, candidates->problem);

	for (size_t i = 0; i < table.count; i++) {
		struct trf_go_function function = trf_go_function_at(&table, i);
		struct trf_candidate candidate = {
			function.vaddr,	       function.end,
			function.name,	       .kind = TRF_SYMBOL_FUNCTION,
			.binding = STB_GLOBAL, .is_sized = true};

		if (function.name && function.vaddr < function.end &&
		    !TRF_PUSH(&candidates->symbols, candidate))
			return false;
	}
	return true;
}

/* A table that has not been pruned has all that .dynsym has, but for the versions. */
static bool holds_exports(const struct trf_candidates *candidates, Elf *elf)
{
	struct trf_section section;
	size_t globals = 0;

	if (trf_section_by_type(elf, SHT_GNU_verdef, &section) ||
	    !trf_section_by_type(elf, SHT_DYNSYM, &section))
		return false;
	TRF_EACH(symbol, &candidates->symbols)
		globals += symbol->binding != STB_LOCAL;

	Elf_Data *data = trf_section_data(section.handle);
	GElf_Sym symbol;
	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_size &&
		    GELF_ST_TYPE(symbol.st_info) != STT_TLS && !globals--)
			return false;
	return true;
}

static bool gather(struct trf_candidates *candidates, const struct trf_binary *binary,
		   const struct trf_binary *debug)
{
	if (!trf_candidates_add_table(candidates, binary->elf, SHT_SYMTAB))
		return false;

	bool is_whole = candidates->symbols.count && holds_exports(candidates, binary->elf);
	if (candidates->symbols.count == 0 && debug && debug->elf &&
	    !trf_candidates_add_table(candidates, debug->elf, SHT_SYMTAB))
		return false;
	if (candidates->symbols.count == 0 && !add_go_functions(candidates, binary))
		return false;
	return trf_candidates_link_copies(candidates, true) &&
	       (is_whole || trf_candidates_add_table(candidates, binary->elf, SHT_DYNSYM)) &&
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
	if ((!has_tables && !trf_candidates_link_copies(candidates, false)) ||
	    !TRF_SORT_BY_KEY(&candidates->symbols) || !TRF_SORT_BY_KEY(&candidates->notes.homes) ||
	    !merge_aliases(candidates) || !lay_out(symbols, candidates, binary))
		return false;
	symbols->notes = candidates->notes;
	candidates->notes = (struct trf_notes){0};
	apply_links(symbols, candidates);
	return true;
}

void trf_candidates_free(struct trf_candidates *candidates)
{
	free(candidates->symbols.items);
	free(candidates->files.items);
	free(candidates->copies.items);
	trf_notes_free(&candidates->notes);
	free(candidates->resolvers.items);
}

struct trf_symbols *trf_symbols_load(const struct trf_binary *binary,
				     const struct trf_binary *debug, struct trf_names *names,
				     struct trf_problem *problem)
{
	struct trf_symbols *symbols = calloc(1, sizeof(*symbols));
	struct trf_candidates candidates = {.problem = problem};

	if (symbols && !load(symbols, &candidates, binary, debug, names)) {
		trf_symbols_free(symbols);
		symbols = NULL;
	}
	trf_candidates_free(&candidates);
	return symbols;
}

static void free_names(char **names, size_t count)
{
	for (size_t i = 0; names && i < count; i++)
		free(names[i]);
	free(names);
}

void trf_symbols_free(struct trf_symbols *symbols)
{
	if (!symbols)
		return;
	free_names(symbols->names, symbols->entries.count);
	free_names(symbols->function_names, symbols->entries.count);
	trf_map_free(&symbols->shared_by_name);
	trf_notes_free(&symbols->notes);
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

const struct trf_symbol *trf_symbol_holding(const struct trf_symbols *symbols, uint64_t vaddr)
{
	uint32_t index = trf_symbols_find(symbols, vaddr, &(uint64_t){0});

	return index == TRF_NO_SYMBOL ? NULL : trf_symbols_at(symbols, index);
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

bool trf_symbols_function_name(struct trf_symbols *symbols, uint32_t index, const char **name)
{
	index = symbols->entries.items[index].symbol.owner;

	const struct entry *entry = &symbols->entries.items[index];
	*name = NULL;
	if (!entry->raw_name)
		return true;
	if (!symbols->function_names &&
	    !(symbols->function_names = calloc(symbols->entries.count, sizeof(char *))))
		return false;
	if ((*name = symbols->function_names[index]))
		return true;
	*name = symbols->function_names[index] =
		trf_notes_name(&symbols->notes, entry->symbol.vaddr, entry->raw_name);
	return *name && (!is_shared(symbols, entry->symbol.vaddr) ||
			 trf_map_set(&symbols->shared_by_name, trf_hash_text(*name, 0), index + 1));
}

size_t trf_symbols_sharers(const struct trf_symbols *symbols, const char *name,
			   const struct trf_sharer **first)
{
	uint32_t found = trf_map_get(&symbols->shared_by_name, trf_hash_text(name, 0));

	return found ? trf_notes_sharers(&symbols->notes, trf_symbols_at(symbols, found - 1)->vaddr,
					 first)
		     : 0;
}

const char *trf_symbols_raw_name(const struct trf_symbols *symbols, uint32_t index)
{
	return symbols->entries.items[index].raw_name;
}

#include "binary/dwarf/inlines.h"

#include "base/sort.h"
#include "binary/dwarf/dwarf_file.h"
#include "binary/dwarf/entries.h"
#include "binary/symbols/name.h"

#include <dwarf.h>

enum { MOST_LINKS = 16 };

struct walk {
	struct trf_inlines *inlines;
	const struct trf_binary *binary;
	Dwarf_Die *unit;
	struct trf_entries entries;
	trf_vaddr_ranges spans; /* The address ranges of the current call. */
	uint32_t open;		/* The innermost call around the current entry, counting from 1. */
};

static bool read_spans(struct walk *walk, Dwarf_Die *die)
{
	struct trf_vaddr_range span;
	Dwarf_Addr base;

	walk->spans.count = 0;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &span.vaddr, &span.end)) > 0;) {
		if (span.vaddr < span.end && !TRF_PUSH(&walk->spans, span))
			return false;
	}
	return TRF_SORT_BY_KEY(&walk->spans);
}

static bool add_call(struct walk *walk, Dwarf_Die *die)
{
	struct trf_inlines *inlines = walk->inlines;
	struct trf_inline_range *last = NULL;

	if (!read_spans(walk, die))
		return false;
	TRF_EACH(span, &walk->spans) {
		struct trf_inline_range range = {.vaddr = span->vaddr,
						 .end = span->end,
						 .call = inlines->calls.count,
						 .depth = walk->entries.depth};

		/* LLDB joins spans that touch, which shows in the offsets that it prints. */
		if (last && span->vaddr <= last->end) {
			last->end = TRF_MAX(last->end, span->end);
			continue;
		}
		if (!TRF_PUSH(&inlines->ranges, range))
			return false;
		last = TRF_LAST(&inlines->ranges);
	}

	struct trf_inline_call call = {
		.die = *die, .depth = walk->entries.depth, .caller = walk->open};
	if (last)
		walk->open = inlines->calls.count + 1;
	return !last || TRF_PUSH(&inlines->calls, call);
}

static bool may_hold_code(struct walk *walk)
{
	Dwarf_Addr start;

	switch (walk->entries.kind.tag) {
	case DW_TAG_subprogram:
		/*
		 * A function that the linker discarded is at address 0, so its calls would cover
		 * real code.
		 */
		return !walk->entries.kind.has_low_pc ||
		       dwarf_lowpc(&walk->entries.die, &start) != 0 ||
		       trf_is_code(walk->binary, start);
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return true;
	default:
		return false;
	}
}

static bool walk_unit(void *context)
{
	struct walk *walk = context;
	struct trf_entries *entries = &walk->entries;
	bool descends = true;

	for (bool goes_on = trf_entries_start(entries, walk->unit);
	     goes_on && trf_entries_next(entries, descends);) {
		while (walk->open &&
		       walk->inlines->calls.items[walk->open - 1].depth >= entries->depth)
			walk->open = walk->inlines->calls.items[walk->open - 1].caller;
		if (entries->kind.tag == DW_TAG_inlined_subroutine &&
		    !add_call(walk, &entries->die))
			return false;
		descends = entries->kind.has_children && may_hold_code(walk);
	}
	return !entries->lacks_memory;
}

static void link_ranges(struct trf_inlines *inlines)
{
	struct trf_inline_range *ranges = inlines->ranges.items;

	for (size_t i = 0; i < inlines->ranges.count; i++) {
		uint32_t outer = i;

		while (outer && ranges[outer - 1].end <= ranges[i].vaddr)
			outer = ranges[outer - 1].outer;
		ranges[i].outer = outer;
	}
}

bool trf_inlines_read(struct trf_inlines *inlines, Dwarf_Die *unit, const struct trf_binary *binary)
{
	struct walk walk = {.inlines = inlines, .binary = binary, .unit = unit};
	bool ok = trf_dwarf_guard(walk_unit, &walk) && TRF_SORT_BY_KEY(&inlines->ranges);

	trf_entries_free(&walk.entries);
	free(walk.spans.items);
	if (ok)
		link_ranges(inlines);
	else
		trf_inlines_free(inlines);
	return ok;
}

void trf_inlines_free(struct trf_inlines *inlines)
{
	TRF_EACH(name, &inlines->names)
		free(*name);
	free(inlines->names.items);
	trf_map_free(&inlines->name_index);
	free(inlines->calls.items);
	free(inlines->ranges.items);
	*inlines = (struct trf_inlines){0};
}

const struct trf_inline_range *trf_inlines_find(const struct trf_inlines *inlines, uint64_t vaddr)
{
	const struct trf_inline_range *best = NULL;

	for (size_t next = TRF_COUNT_UP_TO(&inlines->ranges, vaddr, vaddr); next;) {
		const struct trf_inline_range *range = &inlines->ranges.items[next - 1];

		if (vaddr < range->end && (!best || range->depth > best->depth))
			best = range;
		next = range->outer;
	}
	return best;
}

uint64_t trf_inlines_next(const struct trf_inlines *inlines, uint64_t vaddr)
{
	size_t next = TRF_COUNT_UP_TO(&inlines->ranges, vaddr, vaddr);

	return next < inlines->ranges.count ? inlines->ranges.items[next].vaddr : UINT64_MAX;
}

/* Older libdw looks for the target of DWARF 5's form in the wrong file. GNU's form is the same. */
static bool go_to_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;
	Dwarf_Die origin;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	    !dwarf_attr(die, DW_AT_specification, &link))
		return false;
	if (link.form == DW_FORM_ref_sup4)
		link.form = DW_FORM_GNU_ref_alt;
	if (!dwarf_formref_die(&link, &origin))
		return false;
	*die = origin;
	return true;
}

const char *trf_inlines_symbol(const struct trf_inlines *inlines, uint32_t call)
{
	Dwarf_Die die = inlines->calls.items[call].die;
	const char *mangled = NULL, *plain = NULL;
	Dwarf_Attribute name;

	for (int links = 0; !mangled && links < MOST_LINKS && (!links || go_to_origin(&die));
	     links++) {
		if (dwarf_attr(&die, DW_AT_linkage_name, &name) ||
		    dwarf_attr(&die, DW_AT_MIPS_linkage_name, &name))
			mangled = dwarf_formstring(&name);
		if (!plain)
			plain = dwarf_formstring(dwarf_attr(&die, DW_AT_name, &name));
	}
	return mangled ? mangled : plain;
}

Dwarf_Die trf_inlines_declaration(const struct trf_inlines *inlines, uint32_t call, unsigned name)
{
	Dwarf_Die die = inlines->calls.items[call].die;

	for (int links = 0; links < MOST_LINKS && !dwarf_hasattr(&die, name) && go_to_origin(&die);)
		links++;
	return die;
}

bool trf_inlines_name(struct trf_inlines *inlines, uint32_t call, const char **name)
{
	struct trf_inline_call *callee = &inlines->calls.items[call];
	const char *raw = callee->name ? NULL : trf_inlines_symbol(inlines, call);
	uint32_t known = raw ? trf_map_get(&inlines->name_index, (uintptr_t)raw) : 0;

	if (raw && !known &&
	    !(TRF_PUSH(&inlines->names, trf_function_name(raw)) && *TRF_LAST(&inlines->names) &&
	      trf_map_set(&inlines->name_index, (uintptr_t)raw, known = inlines->names.count)))
		return false;
	if (known)
		callee->name = inlines->names.items[known - 1];
	*name = callee->name;
	return true;
}

#include "binary/dwarf/entries.h"

#include "binary/elf/section.h"

#include <dwarf.h>

enum { VARIES = -1 };

static int size_of(const struct trf_entries *entries, uint64_t form)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1,	[DW_FORM_data2] = 2,	[DW_FORM_data4] = 4,
		[DW_FORM_data8] = 8,	[DW_FORM_data16] = 16,	[DW_FORM_flag] = 1,
		[DW_FORM_ref1] = 1,	[DW_FORM_ref2] = 2,	[DW_FORM_ref4] = 4,
		[DW_FORM_ref8] = 8,	[DW_FORM_ref_sig8] = 8, [DW_FORM_ref_sup4] = 4,
		[DW_FORM_ref_sup8] = 8, [DW_FORM_strx1] = 1,	[DW_FORM_strx2] = 2,
		[DW_FORM_strx3] = 3,	[DW_FORM_strx4] = 4,	[DW_FORM_addrx1] = 1,
		[DW_FORM_addrx2] = 2,	[DW_FORM_addrx3] = 3,	[DW_FORM_addrx4] = 4};

	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_addr:
		return entries->address_size;
	case DW_FORM_ref_addr:
		return entries->reference_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return entries->offset_size;
	default:
		return form < sizeof(sizes) && sizes[form] ? sizes[form] : VARIES;
	}
}

static void skip_value(struct trf_entries *entries, uint64_t form)
{
	struct trf_reader *unit = &entries->unit;

	while (form == DW_FORM_indirect)
		form = trf_read_leb128(unit, false);
	switch (form) {
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		while (trf_read_le(unit, 1) & 0x80)
			;
		break;
	case DW_FORM_string:
		trf_read_string(unit);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		trf_read_bytes(unit, trf_read_leb128(unit, false));
		break;
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
		trf_read_bytes(unit, trf_read_uint(unit, form == DW_FORM_block1	  ? 1
							 : form == DW_FORM_block2 ? 2
										  : 4));
		break;
	default:
		/* A form that is not known has no size, and so overruns. */
		trf_read_bytes(unit, (int64_t)size_of(entries, form));
	}
}

/* Of the current entry. Returns 1 + its place, or 0. */
static uint32_t learn_abbreviation(struct trf_entries *entries, uint64_t code)
{
	struct trf_abbreviation kind = {.tag = dwarf_tag(&entries->die),
					.first_form = entries->forms.count};
	unsigned name, form;

	if (kind.tag == DW_TAG_invalid)
		return 0;
	kind.has_children = dwarf_haschildren(&entries->die) > 0;
	while (dwarf_getabbrevattr(entries->die.abbrev, kind.form_count, &name, &form, NULL) == 0) {
		entries->lacks_memory |= !TRF_PUSH(&entries->forms, form);
		kind.form_count++;
		kind.size = kind.size == VARIES || size_of(entries, form) == VARIES
				    ? VARIES
				    : kind.size + size_of(entries, form);
		kind.has_low_pc |= name == DW_AT_low_pc;
		if (name == DW_AT_sibling && form == DW_FORM_ref4)
			kind.sibling = kind.form_count;
	}
	entries->lacks_memory |=
		!TRF_MAP_PUSH(&entries->by_code, code, &entries->abbreviations, kind);
	return entries->lacks_memory ? 0 : entries->abbreviations.count;
}

/* Reads the next entry's code, past the zeros that end lists of children. */
static bool arrive(struct trf_entries *entries)
{
	struct trf_reader *unit = &entries->unit;
	uint64_t code;
	size_t offset;

	while (offset = unit->offset, !(code = trf_read_leb128(unit, false)))
		if (unit->overrun || !entries->depth--)
			return false;
	entries->die = (Dwarf_Die){.addr = (void *)(unit->data + offset), .cu = entries->die.cu};

	uint32_t known = trf_map_get(&entries->by_code, code);
	if (!known && !(known = learn_abbreviation(entries, code)))
		return false;
	entries->kind = entries->abbreviations.items[known - 1];
	return true;
}

/* Steps over the attributes. Returns whether it could also leap over the children. */
static bool leave(struct trf_entries *entries, bool leaps)
{
	const struct trf_abbreviation *kind = &entries->kind;
	struct trf_reader *unit = &entries->unit;

	if (kind->size != VARIES && !(leaps && kind->sibling)) {
		trf_read_bytes(unit, kind->size);
		return false;
	}
	for (uint32_t i = 0; i < kind->form_count; i++) {
		if (leaps && i + 1 == kind->sibling) {
			/* A link that leads back overruns too. */
			uint64_t sibling = trf_read_uint(unit, 4);

			trf_read_bytes(unit, sibling - unit->offset);
			return true;
		}
		skip_value(entries, entries->forms.items[kind->first_form + i]);
	}
	return false;
}

/* How many bytes its section has from @p address on, for a unit that claims more. */
static size_t size_from(Elf *elf, const uint8_t *address)
{
	for (struct trf_section section = {0}; trf_section_next(elf, &section);) {
		Elf_Data *data = strstr(section.name, "debug_info")
					 ? trf_section_data(section.handle)
					 : NULL;
		size_t offset = data ? (uintptr_t)address - (uintptr_t)data->d_buf : 0;

		if (data && offset < data->d_size)
			return data->d_size - offset;
	}
	return 0;
}

bool trf_entries_start(struct trf_entries *entries, Dwarf_Die *unit)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
	size_t header_size = dwarf_cuoffset(unit);
	const uint8_t *start = (const uint8_t *)unit->addr - header_size;
	struct trf_reader rest = {.data = start,
				  .size = size_from(elf, start),
				  .is_big_endian = trf_elf_is_big_endian(elf)};
	uint64_t size = trf_read_uint(&rest, 4);
	Dwarf_Half version;

	size = size == UINT32_MAX ? trf_read_uint(&rest, 8) : size;
	if (dwarf_cu_info(unit->cu, &version, NULL, NULL, NULL, NULL, &entries->address_size,
			  &entries->offset_size) != 0)
		return false;
	entries->reference_size = version == 2 ? entries->address_size : entries->offset_size;
	entries->unit = trf_reader_at(rest, 0, rest.offset + TRF_MIN(size, trf_reader_left(&rest)));
	entries->die = *unit;
	trf_read_bytes(&entries->unit, header_size);
	if (!arrive(entries))
		return false;
	entries->depth = UINT32_MAX;
	return entries->kind.has_children;
}

bool trf_entries_next(struct trf_entries *entries, bool descends)
{
	uint32_t deepest = entries->depth + descends;

	do {
		bool has_children = entries->kind.has_children;

		if (!leave(entries, has_children && entries->depth + 1 > deepest) && has_children)
			entries->depth++;
		if (!arrive(entries))
			return false;
	} while (entries->depth > deepest);
	return true;
}

void trf_entries_free(struct trf_entries *entries)
{
	trf_map_free(&entries->by_code);
	free(entries->abbreviations.items);
	free(entries->forms.items);
}

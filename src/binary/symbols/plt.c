/*
 * Naming x86 PLT entries. Their order differs between linkers, so each one is decoded to find the
 * GOT slot that it jumps through, and the slot's relocation names the target.
 */
#include "base/sort.h"
#include "binary/symbols/candidates.h"

#include "base/reader.h"
#include "binary/elf/section.h"

struct entry {
	uint64_t slot; /* 0 if unknown. */
	uint64_t vaddr, size;
	const char *name;
	uint64_t resolver;
	bool is_lazy_half; /* With IBT, what an entry of .plt.sec first jumps to. */
};

struct relocations {
	Elf_Data *data, *symbols;
	struct trf_string_table names;
};

struct plt {
	const struct trf_binary *binary;
	uint64_t got; /* What %ebx holds in position-independent i386 code. */
	struct relocations lazy;
	TRF_VECTOR(struct entry) entries;
};

static struct relocations open_relocations(Elf *elf, const struct trf_section *section)
{
	struct relocations table = {.data = trf_section_data(section->handle)};
	Elf_Scn *symbols = elf_getscn(elf, section->header.sh_link);
	GElf_Shdr header;

	if (gelf_getshdr(symbols, &header)) {
		table.symbols = trf_section_data(symbols);
		table.names = trf_string_table(elf, header.sh_link);
	}
	return table;
}

static struct entry decode(const struct plt *plt, struct trf_reader code, uint64_t vaddr)
{
	bool is_i386 = plt->binary->is_32_bit;
	struct entry entry = {.vaddr = vaddr, .size = TRF_MIN(code.size, 16)};

	trf_read_if(&code, is_i386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa"); /* endbr */
	if (trf_read_if(&code, "\x41\xbb")) /* mold's mov $n,%r11d */
		trf_read_le(&code, 4);
	trf_read_if(&code, "\xf2"); /* bnd */

	if (trf_read_if(&code, "\xff\x25")) { /* jmp *slot, or jmp *slot(%rip) */
		int32_t operand = (int32_t)trf_read_le(&code, 4);

		entry.slot = is_i386 ? (uint32_t)operand : vaddr + code.offset + operand;
	} else if (is_i386 && trf_read_if(&code, "\xff\xa3")) { /* jmp *slot(%ebx) */
		entry.slot = (uint32_t)(plt->got + trf_read_le(&code, 4));
	} else if (trf_read_if(&code, "\x68")) { /* push $relocation */
		uint32_t index = trf_read_le(&code, 4) / (is_i386 ? sizeof(Elf32_Rel) : 1);
		GElf_Rela relocation;

		entry.is_lazy_half = true;
		if (index <= INT32_MAX &&
		    trf_section_relocation(plt->lazy.data, (int)index, &relocation))
			entry.slot = relocation.r_offset;
	}

	/* sh_entsize is often wrong, but a short entry shows by the nop that pads it to 8 bytes. */
	if ((trf_read_if(&code, "\x66\x90") || trf_read_if(&code, "\x90")) && code.offset == 8)
		entry.size = 8;
	return entry;
}

static bool is_plt(const struct trf_section *section)
{
	static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt"};

	for (size_t i = 0; i < TRF_COUNT(names); i++) {
		if (strcmp(section->name, names[i]) == 0)
			return section->header.sh_type == SHT_PROGBITS;
	}
	return false;
}

static bool decode_section(struct plt *plt, const GElf_Shdr *header)
{
	size_t size = 0;
	const uint8_t *bytes = trf_binary_bytes(plt->binary, header->sh_addr, &size);

	size = TRF_MIN(size, TRF_MIN(header->sh_size, UINT64_MAX - header->sh_addr));
	for (size_t offset = 0; offset < size; offset += TRF_LAST(&plt->entries)->size) {
		struct trf_reader code = {.data = bytes + offset, .size = size - offset};

		if (!TRF_PUSH(&plt->entries, decode(plt, code, header->sh_addr + offset)))
			return false;
	}
	return true;
}

static bool decode_sections(struct plt *plt)
{
	Elf *elf = plt->binary->elf;
	struct trf_section section;

	if (trf_section_by_name(elf, ".got.plt", &section) ||
	    trf_section_by_name(elf, ".got", &section))
		plt->got = section.header.sh_addr;
	if (trf_section_by_name(elf, plt->binary->is_32_bit ? ".rel.plt" : ".rela.plt", &section))
		plt->lazy = open_relocations(elf, &section);
	for (section.handle = NULL; trf_section_next(elf, &section);) {
		if (is_plt(&section) && !decode_section(plt, &section.header))
			return false;
	}
	return TRF_SORT_BY_KEY(&plt->entries);
}

static void set_target(const struct plt *plt, const struct relocations *table,
		       const GElf_Rela *relocation, struct entry *entry)
{
	unsigned indirect = plt->binary->is_32_bit ? R_386_IRELATIVE : R_X86_64_IRELATIVE;
	GElf_Sym symbol;

	if (GELF_R_TYPE(relocation->r_info) != indirect) {
		if (gelf_getsym(table->symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
			entry->name = trf_string_table_at(table->names, symbol.st_name);
	} else if (table->data->d_type == ELF_T_RELA) {
		entry->resolver = relocation->r_addend;
	} else {
		struct trf_reader slot = {0};

		slot.data = trf_binary_bytes(plt->binary, entry->slot, &slot.size);
		entry->resolver = trf_read_le(&slot, 4);
	}
}

static void apply_relocations(struct plt *plt, const struct trf_section *section)
{
	struct relocations table = open_relocations(plt->binary->elf, section);
	GElf_Rela relocation;

	for (int i = 0; trf_section_relocation(table.data, i, &relocation); i++) {
		/* Most are relative ones, which name nothing. i386 gives them the same number. */
		if (GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE || relocation.r_offset == 0)
			continue;

		size_t count = TRF_COUNT_UP_TO(&plt->entries, slot, relocation.r_offset);
		while (count > 0 && plt->entries.items[--count].slot == relocation.r_offset)
			set_target(plt, &table, &relocation, &plt->entries.items[count]);
	}
}

/* The entry of .plt.sec that shares a slot with a lazy half, and so is its neighbour. */
static const struct entry *other_half(const struct plt *plt, size_t index)
{
	const struct entry *entries = plt->entries.items;

	if (!entries[index].is_lazy_half || entries[index].slot == 0)
		return NULL;
	if (index + 1 < plt->entries.count && entries[index + 1].slot == entries[index].slot)
		return &entries[index + 1];
	return index > 0 && entries[index - 1].slot == entries[index].slot ? &entries[index - 1]
									   : NULL;
}

static bool add_entry(struct trf_candidates *candidates, const struct plt *plt, size_t index)
{
	const struct entry *entry = &plt->entries.items[index], *owner = other_half(plt, index);
	struct trf_candidate stub = {
		.vaddr = entry->vaddr,
		.end = entry->vaddr + entry->size,
		.name = entry->name,
		.kind = entry->name ? TRF_SYMBOL_STUB : TRF_SYMBOL_UNNAMED,
		.is_sized = true,
	};

	if (owner && !TRF_PUSH(&candidates->copies,
			       (struct trf_copy){entry->vaddr, owner->vaddr, .is_fragment = true}))
		return false;
	if (entry->resolver && !TRF_PUSH(&candidates->resolvers,
					 (struct trf_symbol_link){entry->vaddr, entry->resolver}))
		return false;
	return TRF_PUSH(&candidates->symbols, stub);
}

bool trf_candidates_add_plt(struct trf_candidates *candidates, const struct trf_binary *binary)
{
	struct plt plt = {.binary = binary};

	if (binary->machine != EM_X86_64 && binary->machine != EM_386)
		return true;

	bool ok = decode_sections(&plt);
	for (struct trf_section section = {0}; ok && trf_section_next(binary->elf, &section);) {
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    section.header.sh_flags & SHF_ALLOC)
			apply_relocations(&plt, &section);
	}
	for (size_t i = 0; ok && i < plt.entries.count; i++)
		ok = add_entry(candidates, &plt, i);
	free(plt.entries.items);
	return ok;
}

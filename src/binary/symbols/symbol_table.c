/* Reading .symtab and .dynsym. */
#include "binary/elf/section.h"
#include "binary/symbols/candidates.h"

#include <string.h>

enum { VERSION_HIDDEN = 0x8000 };

struct place {
	uint64_t vaddr, size; /* The size is 0 if the section takes up no addresses. */
	bool executable;
};

struct table {
	Elf_Data *symbols, *versions;
	struct trf_string_table names;
	TRF_VECTOR(struct place) sections;
};

static bool read_sections(struct table *table, Elf *elf)
{
	if (!TRF_PUSH(&table->sections, (struct place){0}))
		return false;
	for (struct trf_section section = {0}; trf_section_next(elf, &section);) {
		const GElf_Shdr *header = &section.header;
		struct place place = {.vaddr = header->sh_addr,
				      .executable = header->sh_flags & SHF_EXECINSTR};

		if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
			place.size = TRF_MIN(header->sh_size, UINT64_MAX - header->sh_addr);
		if (!TRF_PUSH(&table->sections, place))
			return false;
	}
	return true;
}

/* Assemblers' own labels, and the marks that Arm and RISC-V put between code and data. */
static bool is_internal_label(const char *name)
{
	return name[0] == '$' || (name[0] == '.' && name[1] == 'L');
}

static bool describe(const struct table *table, const GElf_Sym *symbol,
		     struct trf_candidate *candidate)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC, is_label = type == STT_NOTYPE;
	const char *name = trf_string_table_at(table->names, symbol->st_name);

	if (!name || !(is_function || is_label || type == STT_OBJECT) ||
	    symbol->st_shndx >= TRF_MIN(table->sections.count, SHN_LORESERVE))
		return false;

	/* This also drops the likes of _etext, which lie just past their section. */
	const struct place *section = &table->sections.items[symbol->st_shndx];
	uint64_t offset = symbol->st_value - section->vaddr;
	if (offset >= section->size || (is_label && is_internal_label(name)))
		return false;

	uint64_t room = section->size - offset;
	bool is_code = is_function || (is_label && section->executable);
	*candidate = (struct trf_candidate){
		.vaddr = symbol->st_value,
		.end = symbol->st_value + (symbol->st_size ? TRF_MIN(symbol->st_size, room) : room),
		.name = name,
		.kind = is_code ? TRF_SYMBOL_FUNCTION : TRF_SYMBOL_OBJECT,
		.binding = GELF_ST_BIND(symbol->st_info),
		.is_sized = symbol->st_size > 0,
		.is_label = is_label,
	};
	return true;
}

/* GNU ld lists the globals that it made local under a file without a name. LTO makes one up. */
static bool is_source_file(const char *name)
{
	return name && *name && strcmp(name, "<artificial>") != 0 && strcmp(name, "ld-temp.o") != 0;
}

static bool add_symbols(struct trf_candidates *candidates, const struct table *table)
{
	uint32_t file = 0;
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(table->symbols, i, &symbol); i++) {
		struct trf_candidate candidate;
		GElf_Versym version;

		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
			const char *name = trf_string_table_at(table->names, symbol.st_name);

			if (!TRF_PUSH(&candidates->files, name))
				return false;
			file = is_source_file(name) ? candidates->files.count : 0;
		}
		if (!describe(table, &symbol, &candidate))
			continue;
		if (candidate.binding == STB_LOCAL)
			candidate.file = file;
		candidate.is_static =
			candidate.file && GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
		if (table->versions && gelf_getversym(table->versions, i, &version))
			candidate.is_old_version = (version & VERSION_HIDDEN) != 0;
		if (!TRF_PUSH(&candidates->symbols, candidate))
			return false;
	}
	return true;
}

bool trf_candidates_add_table(struct trf_candidates *candidates, Elf *elf, uint32_t type)
{
	struct trf_section section;
	struct table table = {0};

	if (!trf_section_by_type(elf, type, &section))
		return true;
	table.symbols = trf_section_data(section.handle);
	if (!table.symbols)
		return true;
	table.names = trf_string_table(elf, section.header.sh_link);
	if (type == SHT_DYNSYM && trf_section_by_type(elf, SHT_GNU_versym, &section))
		table.versions = trf_section_data(section.handle);

	size_t most = candidates->symbols.count + table.symbols->d_size / sizeof(Elf32_Sym);
	bool ok = TRF_RESERVE(&candidates->symbols, most) && read_sections(&table, elf) &&
		  add_symbols(candidates, &table);
	free(table.sections.items);
	return ok;
}

#include "binary/elf/relocatable.h"

#include "binary/elf/section.h"

#include <string.h>
#include <sys/mman.h>

static bool is_loaded(const GElf_Shdr *header)
{
	return header->sh_flags & SHF_ALLOC && header->sh_size &&
	       (header->sh_type == SHT_PROGBITS || header->sh_type == SHT_NOBITS ||
		header->sh_type == SHT_X86_64_UNWIND);
}

static bool add_segment(struct trf_binary *binary, const GElf_Shdr *header)
{
	uint64_t offset = TRF_MIN(header->sh_offset, binary->file.size);
	uint64_t size = header->sh_type == SHT_NOBITS ? 0 : header->sh_size;

	return TRF_PUSH(&binary->segments,
			(struct trf_load_segment){
				header->sh_addr, offset, TRF_MIN(size, binary->file.size - offset),
				header->sh_flags & SHF_EXECINSTR, header->sh_flags & SHF_WRITE});
}

static bool place_sections(struct trf_binary *binary, uint64_t load_address)
{
	uint64_t next = load_address;

	for (struct trf_section section = {0}; trf_section_next(binary->elf, &section);) {
		GElf_Shdr *header = &section.header;

		if (is_loaded(header)) {
			next += -next & (TRF_MAX(header->sh_addralign, 1) - 1);
			header->sh_addr = next - load_address;
			next += header->sh_size;
			if (!add_segment(binary, header))
				return false;
		}
		if (!strncmp(section.name, ".debug_", 7) || !strcmp(section.name, ".eh_frame"))
			header->sh_type = SHT_NOBITS;
		gelf_update_shdr(section.handle, header);
	}
	return true;
}

static void move_symbols(Elf *elf)
{
	struct trf_section table;
	Elf_Data *data = trf_section_by_type(elf, SHT_SYMTAB, &table)
				 ? trf_section_data(table.handle)
				 : NULL;
	GElf_Shdr section;
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		if (gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section)) {
			symbol.st_value += section.sh_addr;
			gelf_update_sym(data, i, &symbol);
		}
	}
}

bool trf_relocatable_lay_out(struct trf_binary *binary, uint64_t load_address)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(binary->elf, &header) || header.e_type != ET_REL)
		return true;
	/* The mapping is private, so the file itself never changes. */
	if (mprotect((void *)binary->file.data, binary->file.size, PROT_READ | PROT_WRITE) != 0 ||
	    !place_sections(binary, load_address))
		return false;
	move_symbols(binary->elf);
	header.e_type = ET_DYN;
	gelf_update_ehdr(binary->elf, &header);
	return true;
}

#include "binary/elf/section.h"

#include <string.h>

bool trf_section_next(Elf *elf, struct trf_section *section)
{
	size_t names;

	section->handle = elf_nextscn(elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = NULL;
	if (elf_getshdrstrndx(elf, &names) == 0)
		section->name = elf_strptr(elf, names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

bool trf_section_by_name(Elf *elf, const char *name, struct trf_section *section)
{
	for (section->handle = NULL; trf_section_next(elf, section);) {
		if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
			return true;
	}
	return false;
}

bool trf_section_by_type(Elf *elf, uint32_t type, struct trf_section *section)
{
	for (section->handle = NULL; trf_section_next(elf, section);) {
		if (section->header.sh_type == type)
			return true;
	}
	return false;
}

struct trf_reader trf_section_bytes(const struct trf_binary *binary, const char *name)
{
	struct trf_reader file = {.data = binary->file.data, .size = binary->file.size};
	struct trf_section section;

	if (!binary->elf || !trf_section_by_name(binary->elf, name, &section))
		return (struct trf_reader){.overrun = true};
	file.is_big_endian = trf_elf_is_big_endian(binary->elf);
	return trf_reader_at(file, section.header.sh_offset, section.header.sh_size);
}

Elf_Data *trf_section_data(Elf_Scn *handle)
{
	Elf_Data *data = elf_getdata(handle, NULL);

	return data && data->d_buf ? data : NULL;
}

bool trf_section_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data && data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
	return true;
}

struct trf_string_table trf_string_table(Elf *elf, size_t section_index)
{
	Elf_Data *data = trf_section_data(elf_getscn(elf, section_index));
	const char *last = data ? memrchr(data->d_buf, '\0', data->d_size) : NULL;

	if (!last)
		return (struct trf_string_table){0};
	return (struct trf_string_table){data->d_buf, last + 1 - (const char *)data->d_buf};
}

bool trf_elf_is_linked(Elf *elf)
{
	GElf_Ehdr header;

	return elf && gelf_getehdr(elf, &header) && header.e_type != ET_REL;
}

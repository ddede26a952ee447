/* Checked access to ELF sections. Whatever is absent or damaged reads as NULL. */
#ifndef TRF_BINARY_ELF_SECTION_H
#define TRF_BINARY_ELF_SECTION_H

#include "base/reader.h"
#include "binary/elf/binary.h"

#include <gelf.h>
#include <stdbool.h>
#include <stddef.h>

struct trf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name; /* "" if it has none. */
};

struct trf_string_table {
	const char *text;
	size_t size; /* Up to and including the last NUL. */
};

/* Steps to the next section, or from a zeroed @p section to the first. False at the end. */
bool trf_section_next(Elf *elf, struct trf_section *section);

/* These find the first such section. By name, it must have contents in the file. */
bool trf_section_by_name(Elf *elf, const char *name, struct trf_section *section);
bool trf_section_by_type(Elf *elf, uint32_t type, struct trf_section *section);

/* As the file has them, in its byte order. Empty for flat code too. */
struct trf_reader trf_section_bytes(const struct trf_binary *binary, const char *name);

static inline bool trf_elf_is_big_endian(Elf *elf)
{
	return elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
}

/* NULL for a section without contents. */
Elf_Data *trf_section_data(Elf_Scn *handle);

/* From a section of either kind, with an addend of 0 if it has none. @p data may be NULL. */
bool trf_section_relocation(Elf_Data *data, int index, GElf_Rela *relocation);

struct trf_string_table trf_string_table(Elf *elf, size_t section_index);

/* NULL for offset 0, which means no name. */
static inline const char *trf_string_table_at(struct trf_string_table table, size_t offset)
{
	return offset > 0 && offset < table.size ? table.text + offset : NULL;
}

/* Whether @p elf, which may be NULL, has been linked, so that its addresses are final. */
bool trf_elf_is_linked(Elf *elf);

#endif

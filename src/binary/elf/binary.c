#include "binary/elf/binary.h"

#include "base/error.h"
#include "base/reader.h"
#include "base/sort.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>

static enum trf_status damaged(const struct trf_binary *binary, struct trf_error *error)
{
	return trf_fail(error, TRF_ERROR_INPUT, "%s: the ELF headers are damaged or cut short",
			binary->file.path);
}

static enum trf_status read_segments(struct trf_binary *binary, struct trf_error *error)
{
	size_t count;

	if (elf_getphdrnum(binary->elf, &count) != 0)
		return damaged(binary, error);
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(binary->elf, (int)i, &header))
			return damaged(binary, error);
		if (header.p_type != PT_LOAD)
			continue;

		uint64_t offset = TRF_MIN(header.p_offset, binary->file.size);
		struct trf_load_segment segment = {
			.vaddr = header.p_vaddr,
			.file_offset = offset,
			.size = TRF_MIN(header.p_filesz, binary->file.size - offset),
			.executable = header.p_flags & PF_X,
			.writable = header.p_flags & PF_W,
		};
		if (!TRF_PUSH(&binary->segments, segment))
			return trf_no_memory(error);
	}
	return TRF_SORT_BY_KEY(&binary->segments) ? TRF_OK : trf_no_memory(error);
}

static enum trf_status read_headers(struct trf_binary *binary, struct trf_error *error)
{
	const struct trf_file *file = &binary->file;
	GElf_Ehdr header;
	const void *id;

	if (file->size < SELFMAG || memcmp(file->data, ELFMAG, SELFMAG) != 0) {
		struct trf_load_segment whole = {.size = file->size, .executable = true};

		return TRF_PUSH(&binary->segments, whole) ? TRF_OK : trf_no_memory(error);
	}
	elf_version(EV_CURRENT);
	binary->elf = elf_memory((char *)file->data, file->size);
	if (!binary->elf || !gelf_getehdr(binary->elf, &header))
		return damaged(binary, error);
	binary->machine = header.e_machine;
	binary->is_32_bit = header.e_machine == EM_386;
	binary->is_relocatable = header.e_type != ET_EXEC;

	ssize_t id_size = dwelf_elf_gnu_build_id(binary->elf, &id);
	if (id_size > 0 && id_size <= TRF_BUILD_ID_MAX) {
		memcpy(binary->build_id.bytes, id, id_size);
		binary->build_id.size = id_size;
	}
	return read_segments(binary, error);
}

static enum trf_status read_or_close(struct trf_binary *binary, struct trf_error *error)
{
	enum trf_status status = read_headers(binary, error);

	if (status != TRF_OK)
		trf_binary_close(binary);
	return status;
}

enum trf_status trf_binary_open(const char *path, struct trf_binary *binary,
				struct trf_error *error)
{
	*binary = (struct trf_binary){0};
	TRF_TRY(trf_file_open(path, &binary->file, error));
	return read_or_close(binary, error);
}

enum trf_status trf_binary_copy(const char *name, const void *bytes, size_t size,
				struct trf_binary *binary, struct trf_error *error)
{
	*binary = (struct trf_binary){0};
	TRF_TRY(trf_file_copy(name, bytes, size, &binary->file, error));
	return read_or_close(binary, error);
}

void trf_binary_close(struct trf_binary *binary)
{
	elf_end(binary->elf);
	free(binary->segments.items);
	trf_file_close(&binary->file);
	*binary = (struct trf_binary){0};
}

bool trf_binary_vaddr(const struct trf_binary *binary, uint64_t file_offset, uint64_t *vaddr)
{
	TRF_EACH(segment, &binary->segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*vaddr = segment->vaddr + (file_offset - segment->file_offset);
			return true;
		}
	}
	return false;
}

const uint8_t *trf_binary_bytes(const struct trf_binary *binary, uint64_t vaddr, size_t *size)
{
	TRF_EACH(segment, &binary->segments) {
		uint64_t offset = vaddr - segment->vaddr;

		if (offset < segment->size) {
			*size = segment->size - offset;
			return binary->file.data + segment->file_offset + offset;
		}
	}
	return NULL;
}

/* Linkers give DT_DEBUG only to programs, and did so before there was a flag for PIE. */
static bool has_tag_of_program(const struct trf_binary *binary, uint64_t dynamic_vaddr)
{
	size_t word_size = gelf_getclass(binary->elf) == ELFCLASS64 ? 8 : 4;
	size_t size = 0;
	const uint8_t *bytes = trf_binary_bytes(binary, dynamic_vaddr, &size);
	struct trf_reader reader = {.data = bytes, .size = size};

	for (uint64_t tag; (tag = trf_read_le(&reader, word_size));) {
		uint64_t value = trf_read_le(&reader, word_size);

		if (tag == DT_DEBUG || (tag == DT_FLAGS_1 && value & DF_1_PIE))
			return true;
	}
	return false;
}

bool trf_binary_is_program(const struct trf_binary *binary)
{
	GElf_Ehdr header;
	GElf_Phdr segment;

	if (!binary->elf || !gelf_getehdr(binary->elf, &header))
		return false;
	for (int i = 0; header.e_type == ET_DYN && gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_DYNAMIC)
			return has_tag_of_program(binary, segment.p_vaddr);
	return header.e_type == ET_EXEC;
}

bool trf_build_id_equal(const struct trf_build_id *a, const struct trf_build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

struct trf_build_id_text trf_build_id_text(const struct trf_build_id *id)
{
	struct trf_build_id_text text = {""};

	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

bool trf_is_code(const struct trf_binary *binary, uint64_t vaddr)
{
	TRF_EACH(segment, &binary->segments) {
		/* The ELF header can share a segment with the code. */
		if (segment->executable && vaddr - segment->vaddr < segment->size)
			return vaddr != segment->vaddr || segment->file_offset != 0;
	}
	return false;
}

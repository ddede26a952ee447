#include "binary/space/patch.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* How far an instruction reaches beyond its first byte. */
enum { REACH = 14, NO_BYTE = -1 };

static int byte_at(const struct trf_patches *patches, uint64_t vaddr)
{
	uint32_t changed = trf_map_get(&patches->changed, vaddr);
	size_t size;

	if (changed)
		return (int)changed - 1;

	const uint8_t *byte = trf_binary_bytes(&patches->module->binary, vaddr, &size);
	return byte ? *byte : NO_BYTE;
}

static size_t copies_offset(const struct trf_patches *patches)
{
	size_t page = getpagesize();

	return (patches->module->binary.file.size + page - 1) / page * page;
}

bool trf_patches_differ(const struct trf_patches *patches, uint64_t address, const uint8_t *bytes,
			size_t size)
{
	for (size_t i = 0; i < size; i++) {
		int byte = byte_at(patches, address - patches->slide + i);

		if (byte != NO_BYTE && byte != bytes[i])
			return true;
	}
	return false;
}

bool trf_patches_write(struct trf_patches *patches, uint64_t tsc, uint64_t address,
		       const uint8_t *bytes, size_t size)
{
	uint64_t vaddr = address - patches->slide, before = 0;

	if (!size)
		return true;
	for (size_t i = 0; i < size; i++)
		if (!trf_map_set(&patches->changed, vaddr + i, bytes[i] + 1U))
			return false;
	while (before < REACH && byte_at(patches, vaddr - before - 1) != NO_BYTE)
		before++;

	struct trf_load_segment segment = {
		.vaddr = vaddr - before,
		.file_offset = copies_offset(patches) + patches->copies.count,
		.size = before + size,
		.executable = true,
	};
	for (uint64_t i = 0; i < segment.size + REACH; i++)
		if (!TRF_PUSH(&patches->copies, (uint8_t)byte_at(patches, segment.vaddr + i)))
			return false;
	return TRF_PUSH(&patches->segments, segment) &&
	       trf_space_map(patches->space, tsc, address - before, segment.size, patches->module,
			     segment.file_offset);
}

/* Moves the file's pages instead of copying them: a vmlinux can be a gigabyte. */
static bool extend_file(struct trf_patches *patches)
{
	struct trf_binary *binary = &patches->module->binary;
	size_t offset = copies_offset(patches), size = offset + patches->copies.count;
	char *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED)
		return false;
	if (mremap((void *)binary->file.data, offset, offset, MREMAP_MAYMOVE | MREMAP_FIXED,
		   room) == MAP_FAILED) {
		munmap(room, size);
		return false;
	}
	memcpy(room + offset, patches->copies.items, patches->copies.count);
	binary->file.data = (const uint8_t *)room;
	binary->file.size = size;
	elf_end(binary->elf);
	return (binary->elf = elf_memory(room, size));
}

bool trf_patches_finish(struct trf_patches *patches)
{
	if (patches->copies.count && !extend_file(patches))
		return false;
	/* At the end, out of order, so that a search by vaddr still finds the file's own bytes. */
	TRF_EACH(segment, &patches->segments)
		if (!TRF_PUSH(&patches->module->binary.segments, *segment))
			return false;
	return true;
}

void trf_patches_free(struct trf_patches *patches)
{
	trf_map_free(&patches->changed);
	free(patches->copies.items);
	free(patches->segments.items);
}

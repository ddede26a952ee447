#include "images.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct images {
	struct trf_mapping_info *items;
	size_t count;
	const struct trf_mapping_info *program, *loader;
};

static const char *file_name(const struct trf_mapping_info *image)
{
	const char *slash = strrchr(image->path, '/');

	return slash ? slash + 1 : image->path;
}

static bool is_named(const struct trf_mapping_info *image, const char *pattern)
{
	return fnmatch(pattern, file_name(image), 0) == 0;
}

static bool is_library(const struct trf_mapping_info *image)
{
	return is_named(image, "*.so") || is_named(image, "*.so[. ]*") || *file_name(image) == '[';
}

/* Generated code has no file that gdb could read, and the kernel is no part of the process. */
static bool is_binary(const struct trf_mapping_info *mapping)
{
	return mapping->has_bytes && mapping->local_path && mapping->path &&
	       (int64_t)mapping->start >= 0 && !is_named(mapping, "jit-*.dump");
}

/* Recordings do not say which file is the program. It is the lowest not named like a library. */
static enum trf_status list_images(struct place place, struct images *images)
{
	struct trf_thread *thread = place.track->thread;
	size_t count;

	*images = (struct images){0};
	TRY(trf_thread_mappings(thread, place.id, NULL, 0, &count, NULL));
	images->items = calloc(count + 1, sizeof(*images->items));
	if (!images->items)
		return TRF_ERROR_MEMORY;

	enum trf_status status =
		trf_thread_mappings(thread, place.id, images->items, count, &count, NULL);
	for (size_t i = 0; status == TRF_OK && i < count; i++) {
		struct trf_mapping_info *image = &images->items[images->count];

		*image = images->items[i];
		if (!is_binary(image) ||
		    (images->count && image[-1].load_bias == image->load_bias &&
		     !strcmp(image[-1].local_path, image->local_path)))
			continue;
		images->count++;
		if (!is_library(image) && !images->program)
			images->program = image;
		else if (is_named(image, "ld-*"))
			images->loader = image;
	}
	return status;
}

enum trf_status mark_images(struct place place, struct image_marks *marks)
{
	struct images images;
	enum trf_status status = list_images(place, &images);

	*marks = (struct image_marks){0};
	for (size_t i = 0; i < images.count; i++) {
		uint64_t mark = images.items[i].load_bias;

		for (const char *letter = images.items[i].local_path; *letter; letter++)
			mark = mark * 1000003 + (uint8_t)*letter;
		marks->all = marks->all * 31 + mark;
		if (&images.items[i] == images.program)
			marks->program = mark;
	}
	free(images.items);
	return status;
}

struct elf_facts {
	uint64_t entry, dynamic; /* Where they were in the process. */
};

static bool read_elf(const struct trf_mapping_info *image, struct elf_facts *facts)
{
	int file = open(image->local_path, O_RDONLY | O_CLOEXEC);
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	*facts = (struct elf_facts){0};
	if (file < 0)
		return false;

	bool is_elf = read(file, &header, sizeof(header)) == sizeof(header) &&
		      !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
		      header.e_ident[EI_CLASS] == ELFCLASS64;
	if (is_elf)
		facts->entry = header.e_entry + image->load_bias;
	for (size_t i = 0; is_elf && i < header.e_phnum; i++) {
		if (pread(file, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + i * sizeof(segment))) != sizeof(segment))
			break;
		if (segment.p_type == PT_DYNAMIC)
			facts->dynamic = segment.p_vaddr + image->load_bias;
	}
	close(file);
	return is_elf;
}

enum trf_status write_program(struct place place, FILE *stream)
{
	struct images images;
	struct elf_facts facts;
	enum trf_status status = list_images(place, &images);

	if (images.program && read_elf(images.program, &facts))
		fputs(images.program->local_path, stream);
	free(images.items);
	return status;
}

void write_xml_text(const char *text, FILE *stream)
{
	for (; *text; text++)
		if ((uint8_t)*text < ' ')
			fputc('?', stream);
		else if (strchr("<>&\"'", *text))
			fprintf(stream, "&#%d;", *text);
		else
			fputc(*text, stream);
}

enum trf_status write_libraries(struct place place, bool with_loader, FILE *stream)
{
	struct images images;
	struct elf_facts facts;
	enum trf_status status = list_images(place, &images);

	fputs("<library-list-svr4 version=\"1.0\">", stream);
	for (size_t i = 0; i < images.count; i++) {
		const struct trf_mapping_info *image = &images.items[i];

		if (image == images.program || (image == images.loader && !with_loader) ||
		    !read_elf(image, &facts))
			continue;
		fputs("<library name=\"", stream);
		write_xml_text(image->local_path, stream);

		/* The loader's own record of it is not in a trace, and 0 says so. */
		fprintf(stream,
			"\" lm=\"0x0\" lmid=\"0x0\" l_addr=\"0x%" PRIx64 "\" l_ld=\"0x%" PRIx64
			"\"/>",
			image->load_bias, facts.dynamic);
	}
	fputs("</library-list-svr4>", stream);
	free(images.items);
	return status;
}

/* From these two entries gdb learns where the program and its loader are. */
enum trf_status write_auxiliary_vector(struct place place, FILE *stream)
{
	struct images images;
	struct elf_facts facts;
	enum trf_status status = list_images(place, &images);

	if (images.program && read_elf(images.program, &facts))
		fwrite((uint64_t[]){AT_ENTRY, facts.entry}, sizeof(uint64_t), 2, stream);
	if (images.loader)
		fwrite((uint64_t[]){AT_BASE, images.loader->load_bias}, sizeof(uint64_t), 2,
		       stream);
	fwrite((uint64_t[]){AT_NULL, 0}, sizeof(uint64_t), 2, stream);
	free(images.items);
	return status;
}

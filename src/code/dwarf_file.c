#include "code/dwarf_file.h"

#include "base/pages.h"
#include "code/debug_file.h"
#include "code/section.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <setjmp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* No deflate stream unpacks to more than this many times its size. */
enum { MOST_DEFLATION = 1032 };

/* Set only while a guard runs. libdw's handler takes no argument that could carry it. */
static _Thread_local jmp_buf *escape;

__attribute__((noreturn)) static void abandon_work(void)
{
	longjmp(*escape, 1);
}

bool trf_dwarf_guard(bool (*work)(void *context), void *context)
{
	jmp_buf here, *outer = escape;

	if (setjmp(here)) {
		escape = outer;
		return false;
	}
	escape = &here;
	bool ok = work(context);
	escape = outer;
	return ok;
}

/*
 * libdw inflates every section that it knows at once, so those that we never read are hidden from
 * it. So is the link to the dwz file, which it would follow without checking the build id.
 */
static bool is_unused(const char *name)
{
	static const char *const prefixes[] = {".debug_loc", ".debug_mac", ".debug_pub",
					       ".debug_aranges", ".gnu_debugaltlink"};

	for (size_t i = 0; i < TRF_COUNT(prefixes); i++)
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

/* Three times as fast as libdw's zlib. Whatever does not work here is left to that. */
static void inflate_section(struct trf_dwarf_file *file, Elf *elf, struct trf_section *section)
{
	size_t header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *raw = elf_rawdata(section->handle, NULL),
		 *data = trf_section_data(section->handle);
	GElf_Chdr header;

	if (!raw || !data || !gelf_getchdr(section->handle, &header) ||
	    header.ch_type != ELFCOMPRESS_ZLIB || header.ch_size / MOST_DEFLATION > raw->d_size)
		return;

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	void *bytes = malloc(header.ch_size);
	if (bytes)
		trf_pages_prefer_huge(bytes, header.ch_size);
	if (inflater && bytes &&
	    libdeflate_zlib_decompress(inflater, (char *)raw->d_buf + header_size,
				       raw->d_size - header_size, bytes, header.ch_size,
				       NULL) == LIBDEFLATE_SUCCESS &&
	    TRF_PUSH(&file->inflated, bytes)) {
		raw->d_buf = data->d_buf = bytes;
		raw->d_size = data->d_size = section->header.sh_size = header.ch_size;
		raw->d_type = data->d_type = ELF_T_BYTE;
		section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	} else {
		free(bytes);
	}
	libdeflate_free_decompressor(inflater);
}

static void prepare_sections(struct trf_dwarf_file *file, Elf *elf)
{
	for (struct trf_section section = {0}; trf_section_next(elf, &section);) {
		if (is_unused(section.name))
			section.header.sh_type = SHT_NOBITS;
		else if (section.header.sh_flags & SHF_COMPRESSED)
			inflate_section(file, elf, &section);
		gelf_update_shdr(section.handle, &section.header);
	}
}

/* Inflating rewrites section headers, so the binary's own read-only handle will not do. */
static Dwarf *begin(struct trf_dwarf_file *owner, const struct trf_file *file, Elf **elf)
{
	int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	Dwarf *dwarf = NULL;
	struct stat facts;

	if (descriptor < 0)
		return NULL;
	errno = 0;
	if (fstat(descriptor, &facts) == 0 && facts.st_dev == file->device &&
	    facts.st_ino == file->inode)
		*elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (*elf) {
		prepare_sections(owner, *elf);
		errno = 0; /* libdw passes over a section that it has no room to inflate. */
		dwarf = dwarf_begin_elf(*elf, DWARF_C_READ, NULL);
		elf_cntl(*elf, ELF_C_FDDONE);
	}
	owner->lacks_memory |= errno == ENOMEM;
	close(descriptor);
	if (dwarf)
		dwarf_new_oom_handler(dwarf, abandon_work);
	return dwarf;
}

bool trf_dwarf_file_open(const struct trf_binary *binary, struct trf_dwarf_file *file)
{
	struct trf_section section;
	struct trf_binary shared;

	*file = (struct trf_dwarf_file){0};
	if (!trf_elf_is_linked(binary->elf) ||
	    !(trf_section_by_name(binary->elf, ".debug_info", &section) ||
	      trf_section_by_name(binary->elf, ".zdebug_info", &section)))
		return false;
	file->dwarf = begin(file, &binary->file, &file->elf);
	if (file->dwarf && trf_debug_file_open_shared(binary, &shared)) {
		file->shared_dwarf = begin(file, &shared.file, &file->shared_elf);
		dwarf_setalt(file->dwarf, file->shared_dwarf);
		trf_binary_close(&shared);
	} else if (file->dwarf) {
		file->lacks_memory |= errno == ENOMEM;
	}

	bool is_open = file->dwarf, lacks_memory = file->lacks_memory;
	if (!is_open || lacks_memory)
		trf_dwarf_file_close(file);
	if (lacks_memory)
		abandon_work();
	return is_open;
}

void trf_dwarf_file_close(struct trf_dwarf_file *file)
{
	dwarf_end(file->dwarf);
	dwarf_end(file->shared_dwarf);
	elf_end(file->elf);
	elf_end(file->shared_elf);
	TRF_EACH(bytes, &file->inflated)
		free(*bytes);
	free(file->inflated.items);
	*file = (struct trf_dwarf_file){0};
}

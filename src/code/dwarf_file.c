#include "code/dwarf_file.h"

#include "code/debug_link.h"
#include "code/section.h"

#include <fcntl.h>
#include <setjmp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
static void hide_unused_sections(Elf *elf)
{
	static const char *const prefixes[] = {".debug_loc", ".debug_mac", ".debug_pub",
					       ".debug_aranges", ".gnu_debugaltlink"};

	for (struct trf_section section = {0}; trf_section_next(elf, &section);) {
		for (size_t i = 0; i < TRF_COUNT(prefixes); i++) {
			if (strncmp(section.name, prefixes[i], strlen(prefixes[i])) == 0) {
				section.header.sh_type = SHT_NOBITS;
				gelf_update_shdr(section.handle, &section.header);
			}
		}
	}
}

/* Inflating rewrites section headers, so the binary's own read-only handle will not do. */
static Dwarf *begin(const struct trf_file *file, Elf **elf)
{
	int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	Dwarf *dwarf = NULL;
	struct stat facts;

	if (descriptor < 0)
		return NULL;
	if (fstat(descriptor, &facts) == 0 && facts.st_dev == file->device &&
	    facts.st_ino == file->inode)
		*elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (*elf) {
		hide_unused_sections(*elf);
		dwarf = dwarf_begin_elf(*elf, DWARF_C_READ, NULL);
		elf_cntl(*elf, ELF_C_FDDONE);
	}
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
	file->dwarf = begin(&binary->file, &file->elf);
	if (!file->dwarf) {
		trf_dwarf_file_close(file);
		return false;
	}
	if (trf_debug_file_open_shared(binary, &shared)) {
		file->shared_dwarf = begin(&shared.file, &file->shared_elf);
		dwarf_setalt(file->dwarf, file->shared_dwarf);
		trf_binary_close(&shared);
	}
	return true;
}

void trf_dwarf_file_close(struct trf_dwarf_file *file)
{
	dwarf_end(file->dwarf);
	dwarf_end(file->shared_dwarf);
	elf_end(file->elf);
	elf_end(file->shared_elf);
	*file = (struct trf_dwarf_file){0};
}

#include "binary/elf/kernel_image.h"

#include "binary/symbols/names.h"

#include <dirent.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>

bool trf_kernel_fits_kallsyms(const char *path, const struct trf_kernel_anchor *anchor)
{
	return anchor->address && trf_kallsyms_address(path, anchor->symbol) == anchor->address;
}

/* The copies are in folders named by date. The latest that fits is taken. */
bool trf_kernel_find_cached_kcore(char folder[PATH_MAX], const struct trf_build_id *id,
				  const struct trf_kernel_anchor *anchor)
{
	char dates[PATH_MAX], latest[NAME_MAX + 1] = "";

	if (!id->size || !trf_cache_path(dates, "[kernel.kcore]/%s", trf_build_id_text(id).hex))
		return false;

	DIR *listing = opendir(dates);
	if (!listing)
		return false;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (strcmp(entry->d_name, latest) > 0 &&
		    snprintf(folder, PATH_MAX, "%s/%s/kallsyms", dates, entry->d_name) < PATH_MAX &&
		    trf_kernel_fits_kallsyms(folder, anchor))
			snprintf(latest, sizeof(latest), "%s", entry->d_name);
	closedir(listing);
	return *latest && snprintf(folder, PATH_MAX, "%s/%s", dates, latest) < PATH_MAX;
}

bool trf_kernel_is_kcore(const struct trf_binary *binary)
{
	GElf_Ehdr header;

	return binary->elf && gelf_getehdr(binary->elf, &header) && header.e_type == ET_CORE;
}

bool trf_kernel_slide(const struct trf_binary *binary, const struct trf_kernel_anchor *anchor,
		      uint64_t *slide)
{
	struct trf_candidates table = {0};

	*slide = 0;
	if (trf_kernel_is_kcore(binary) || !anchor->address)
		return true;

	/* Without symbols: the anchor is _text or _stext, and both start the code. */
	TRF_EACH(segment, &binary->segments) {
		if (segment->executable) {
			*slide = anchor->address - segment->vaddr;
			break;
		}
	}

	bool ok = trf_candidates_add_table(&table, binary->elf, SHT_SYMTAB);
	TRF_EACH(symbol, &table.symbols)
		if (!strcmp(symbol->name, anchor->symbol))
			*slide = anchor->address - symbol->vaddr;
	trf_candidates_free(&table);
	return ok;
}

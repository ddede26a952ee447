#include "hardware/entries.h"

#include "base/error.h"
#include "call_entries.h"
#include "collector/maps.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct searched_file {
	dev_t device;
	ino_t inode;
	struct entries offsets;
};

enum trf_status entry_finder_init(struct entry_finder *finder, const struct watched_list *watches,
				  struct trf_error *error)
{
	for (unsigned i = 0; i < watches->count; i++) {
		finder->names[finder->count] = watches->all[i].name;
		TRF_TRY(trf_wanted_init(&finder->wanted[finder->count++], watches->all[i].name,
					NULL, error));
	}
	return TRF_OK;
}

void entry_finder_free(struct entry_finder *finder)
{
	for (unsigned i = 0; i < finder->count; i++)
		trf_wanted_free(&finder->wanted[i]);
	free(finder->files.items);
}

static void add_entry(struct entries *entries, uint64_t address)
{
	if (entries->count < MAX_ENTRIES)
		entries->addresses[entries->count] = address;
	entries->count++;
}

static bool is_wanted(struct entry_finder *finder, const char *name, const char *image)
{
	bool is_found = false;

	for (unsigned i = 0; i < finder->count; i++)
		if (trf_wanted_matches(&finder->wanted[i], name, image))
			is_found = finder->has_matched[i] = true;
	return is_found;
}

static struct entries search_file(struct entry_finder *finder, const char *path, const char *image)
{
	struct trf_modules modules = {0};
	struct trf_module *module;
	struct entries offsets = {0};
	struct trf_symbols *symbols = trf_modules_open(&modules, path, &module, NULL) == TRF_OK
					      ? trf_module_symbols(module)
					      : NULL;

	for (uint32_t i = 0; symbols && i < trf_symbols_count(symbols); i++) {
		struct call_entry entry = call_entry_at(module, i);

		if (entry.name && strstr(entry.name, "_dl_debug_state"))
			offsets.loader = entry.file_offset;
		if (entry.name && is_wanted(finder, entry.name, image)) {
			add_entry(&offsets, entry.file_offset);
			offsets.has_go |= is_go_function(module, entry.name);
		}
	}
	trf_modules_free(&modules);
	return offsets;
}

static struct entries offsets_in(struct entry_finder *finder, pid_t tid, const char *path)
{
	char theirs[PATH_MAX + 32];
	struct stat file, ours;

	snprintf(theirs, sizeof(theirs), "/proc/%d/root%s", tid, path);
	if (stat(theirs, &file) || !S_ISREG(file.st_mode))
		return (struct entries){0};
	TRF_EACH(known, &finder->files)
		if (known->device == file.st_dev && known->inode == file.st_ino)
			return known->offsets;

	/* Separate debug files are found by the plain path, which a container's file lacks. */
	bool is_ours =
		!stat(path, &ours) && ours.st_dev == file.st_dev && ours.st_ino == file.st_ino;
	struct searched_file searched = {
		file.st_dev, file.st_ino,
		search_file(finder, is_ours ? path : theirs, trf_path_name(path))};
	(void)TRF_PUSH(&finder->files, searched); /* Failing that, it is searched again. */
	return searched.offsets;
}

static void search_mapping(struct entry_finder *finder, pid_t tid, const struct maps_line *line,
			   struct entries *entries)
{
	uint64_t start = line->range.start, size = line->range.end - start;
	uint64_t offset = line->range.offset;

	if (*line->path != '/' || !(line->range.flags & RANGE_EXECUTABLE))
		return;

	struct entries found = offsets_in(finder, tid, line->path);
	for (unsigned i = 0; i < TRF_MIN(found.count, MAX_ENTRIES); i++)
		if (found.addresses[i] - offset < size)
			add_entry(entries, start + found.addresses[i] - offset);
	entries->count += found.count - TRF_MIN(found.count, MAX_ENTRIES);
	entries->has_go |= found.has_go;
	if (found.loader && found.loader - offset < size)
		entries->loader = start + found.loader - offset;
}

struct entries find_entries(struct entry_finder *finder, pid_t tid)
{
	struct entries entries = {0};
	maps_lines lines;

	maps_read(tid, &lines); /* A thread that has ended has none. */
	TRF_EACH(line, &lines)
		search_mapping(finder, tid, line, &entries);
	maps_free(&lines);
	return entries;
}

/* The places are those of GDB's manual, under "Separate Debug Files". */
#include "binary/elf/debug_file.h"

#include "base/reader.h"
#include "binary/elf/mini_debug.h"
#include "binary/elf/section.h"
#include "binary/elf/stores.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
	const struct trf_binary *origin;
	struct trf_build_id build_id;
	const char *link; /* NULL until the search turns to .gnu_debuglink. */
	GElf_Word checksum;
	struct trf_binary *found;
	bool is_supplement; /* The build id is the checksum of DWARF 5's .debug_sup. */
	bool lacks_memory;
	struct trf_problem passed_over;
};

/* A version, whether this is the shared file, and else its path; then a checksum. */
static const char *read_supplement(const struct trf_binary *binary, struct trf_build_id *id)
{
	struct trf_reader link = trf_section_bytes(binary, ".debug_sup");

	trf_read_bytes(&link, 3);

	const char *path = trf_read_string(&link);
	struct trf_reader sum = trf_reader_take(&link, trf_read_leb128(&link, false));
	if (link.overrun || sum.size > TRF_BUILD_ID_MAX)
		return NULL;
	*id = (struct trf_build_id){.size = sum.size};
	memcpy(id->bytes, sum.data, sum.size);
	return path;
}

static bool matches(const struct search *search, const struct trf_binary *other)
{
	const struct trf_file *file = &other->file;
	struct trf_build_id sum;

	if (!other->elf)
		return false;
	if (search->is_supplement)
		return read_supplement(other, &sum) && trf_build_id_equal(&search->build_id, &sum);

	/* Comparing build ids, where both have one, saves a checksum of the whole file. */
	if (search->build_id.size && other->build_id.size)
		return trf_build_id_equal(&search->build_id, &other->build_id);
	return search->link && crc32_z(0, file->data, file->size) == search->checksum;
}

__attribute__((format(printf, 2, 3))) static bool try_path(struct search *search,
							   const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length < 0 || length >= PATH_MAX)
		return false;

	enum trf_status status = trf_binary_open(path, search->found, NULL);
	const struct trf_file *origin = &search->origin->file, *file = &search->found->file;
	bool is_other = status == TRF_OK &&
			(file->device != origin->device || file->inode != origin->inode);

	search->lacks_memory |= status == TRF_ERROR_MEMORY;
	if (is_other && matches(search, search->found))
		return true;
	if (is_other || status == TRF_ERROR_INPUT)
		trf_problem_note(&search->passed_over, "%s is damaged, or from another build",
				 path);
	trf_binary_close(search->found);
	return false;
}

static bool try_build_id(struct search *search, const char *root)
{
	struct trf_build_id_text id = trf_build_id_text(&search->build_id);

	return search->build_id.size > 1 &&
	       try_path(search, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, id.hex,
			id.hex + 2);
}

/* Without a final slash, so the root is "". */
static bool real_folder(const char *path, char folder[PATH_MAX])
{
	if (!realpath(path, folder))
		return false;
	folder[trf_path_name(folder) - folder - 1] = '\0';
	return true;
}

/* What @p folder is called on the system that @p sysroot is a copy of. */
static const char *strip_sysroot(const char *folder, const char *sysroot)
{
	char root[PATH_MAX];

	if (!sysroot || !realpath(sysroot, root))
		return folder;

	size_t length = strlen(root);
	if (strncmp(folder, root, length) != 0 || (folder[length] && folder[length] != '/'))
		return folder;
	return folder + length;
}

static bool try_link(struct search *search, const char *sysroot)
{
	const char *link = dwelf_elf_gnu_debuglink(search->origin->elf, &search->checksum);
	char folder[PATH_MAX];

	if (!link || !real_folder(search->origin->file.path, folder))
		return false;
	search->link = link;

	const char *installed = strip_sysroot(folder, sysroot);
	return try_path(search, "%s/%s", folder, link) ||
	       try_path(search, "%s/.debug/%s", folder, link) ||
	       (sysroot && try_path(search, "%s" DEBUG_ROOT "%s/%s", sysroot, installed, link)) ||
	       try_path(search, DEBUG_ROOT "%s/%s", installed, link);
}

static bool try_stores(struct search *search)
{
	struct trf_section own;
	char path[PATH_MAX];

	if (trf_cache_entry(path, &search->build_id, "/debug") && try_path(search, "%s", path))
		return true;
	return !trf_section_by_name(search->origin->elf, ".debug_info", &own) &&
	       trf_debuginfod_fetch(path, &search->build_id, true) && try_path(search, "%s", path);
}

bool trf_debug_file_open(const struct trf_binary *binary, const char *sysroot,
			 struct trf_binary *debug, struct trf_problem *problem)
{
	struct search search = {.origin = binary, .build_id = binary->build_id, .found = debug};

	*debug = (struct trf_binary){0};

	bool is_found = binary->elf &&
			((sysroot && try_build_id(&search, sysroot)) || try_build_id(&search, "") ||
			 try_link(&search, sysroot) || try_stores(&search));
	if (!is_found && !search.lacks_memory) {
		enum trf_status status = trf_mini_debug_open(binary, debug, problem);

		is_found = status == TRF_OK;
		search.lacks_memory = status == TRF_ERROR_MEMORY;
		if (*search.passed_over.text && !trf_section_bytes(binary, ".debug_info").size)
			trf_problem_note(problem, "%s", search.passed_over.text);
	}
	errno = search.lacks_memory ? ENOMEM : ENOENT;
	return is_found;
}

/* The section holds a path and then a build id. */
static const char *read_shared_link(const struct trf_binary *debug, struct trf_build_id *id)
{
	struct trf_reader link = trf_section_bytes(debug, ".gnu_debugaltlink");
	const char *path = trf_read_string(&link);
	if (link.overrun || trf_reader_left(&link) > TRF_BUILD_ID_MAX)
		return NULL;
	id->size = trf_reader_left(&link);
	memcpy(id->bytes, link.data + link.offset, id->size);
	return path;
}

static bool try_shared(struct search *search, const char *path)
{
	char folder[PATH_MAX];

	if (!real_folder(search->origin->file.path, folder))
		return false;
	if (path[0] == '/' ? try_path(search, "%s", path) : try_path(search, "%s/%s", folder, path))
		return true;

	/* A debug file that came from a sysroot has its shared file there too. */
	char *sysroot_end = strstr(folder, DEBUG_ROOT);
	if (sysroot_end) {
		*sysroot_end = '\0';
		if (try_path(search, "%s/%s", folder, path) || try_build_id(search, folder))
			return true;
	}
	return try_build_id(search, "");
}

bool trf_debug_file_open_shared(const struct trf_binary *debug, struct trf_binary *shared,
				struct trf_problem *problem)
{
	struct search search = {.origin = debug, .found = shared};
	const char *path = read_shared_link(debug, &search.build_id);

	*shared = (struct trf_binary){0};
	if (!path)
		search.is_supplement = (path = read_supplement(debug, &search.build_id));

	bool is_found = path && try_shared(&search, path);
	if (path && !is_found && *search.passed_over.text)
		trf_problem_note(problem, "%s", search.passed_over.text);
	else if (path && !is_found)
		trf_problem_note(problem, "%s, which dwz split off, was not found", path);
	errno = search.lacks_memory ? ENOMEM : ENOENT;
	return is_found;
}

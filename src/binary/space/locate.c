#include "binary/space/locate.h"

#include "base/error.h"
#include "base/reader.h"
#include "binary/symbols/running_kernel.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { SHORTEST_ID = 8 };

struct search {
	struct trf_module *module;
	enum trf_module_state state;
	struct trf_error problem;
	bool checks_inode, checks_system;
};

static bool is_kernel(const struct trf_module *module)
{
	return !strcmp(module->path, TRF_KERNEL_NAME);
}

static bool is_vdso(const struct trf_module *module)
{
	return !strncmp(module->path, "[vdso", 5);
}

enum trf_status trf_locate_check_machine(const struct trf_module *module, struct trf_error *error)
{
	const struct trf_binary *binary = &module->binary;

	if (!binary->file.size)
		return trf_fail(error, TRF_ERROR_INPUT, "%s: the file is empty", binary->file.path);
	if (binary->elf && !module->all->takes_any_machine && binary->machine != EM_X86_64 &&
	    binary->machine != EM_386)
		return trf_fail(error, TRF_ERROR_INPUT, "%s: not an x86 binary", binary->file.path);
	return TRF_OK;
}

static enum trf_status check(const struct search *search, struct trf_error *error)
{
	const struct trf_module *module = search->module;
	const struct trf_binary *binary = &module->binary;

	TRF_TRY(trf_locate_check_machine(module, error));
	if (!binary->elf)
		return trf_fail(error, TRF_ERROR_INPUT, "%s: not an ELF file", binary->file.path);
	if (is_kernel(module) && trf_kernel_is_kcore(binary))
		return TRF_OK; /* It has no build id. */
	if (module->build_id.size && !trf_build_id_equal(&module->build_id, &binary->build_id))
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s: its build id is %s, but the binary that ran had %s", binary->file.path,
			binary->build_id.size ? trf_build_id_text(&binary->build_id).hex : "absent",
			trf_build_id_text(&module->build_id).hex);
	/* An overlay file system may keep its layer's number in the high bits. */
	if (search->checks_inode && (uint32_t)module->inode != (uint32_t)binary->file.inode)
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s: the recording has no build id for it, and its inode is not that of the file that ran; if it is a copy of that, give %s",
			binary->file.path, TRF_WORDS(module->all->wording, TRF_REMEDY_OWN_ROOT));
	/* FreeBSD's logs have no build ids, and another system has a /bin/sh too. */
	if (search->checks_system && elf_getident(binary->elf, NULL)[EI_OSABI] != ELFOSABI_FREEBSD)
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s: this machine's file is not marked as FreeBSD's; name the recording machine's files with %s",
			binary->file.path, TRF_WORDS(module->all->wording, TRF_REMEDY_SYSROOT));
	return TRF_OK;
}

/* The first wrong file is the most useful thing to report; failing that, the first absent one. */
static bool try_file(struct search *search, const char *path, const void *bytes, size_t size)
{
	struct trf_module *module = search->module;
	struct trf_error problem;
	enum trf_status status =
		bytes ? trf_binary_copy(path, bytes, size, &module->binary, &problem)
		      : trf_binary_open(path, &module->binary, &problem);

	if (status == TRF_OK)
		status = check(search, &problem);
	if (status == TRF_OK)
		return true;
	trf_binary_close(&module->binary);
	if (status == TRF_ERROR_MEMORY)
		module->all->lacks_memory = true;

	enum trf_module_state state =
		status == TRF_ERROR_INPUT ? TRF_MODULE_WRONG : TRF_MODULE_MISSING;
	if (state > search->state) {
		search->state = state;
		search->problem = problem;
	}
	return false;
}

static bool try_path(struct search *search, const char *path)
{
	return try_file(search, path, NULL, 0);
}

static bool try_supplied(struct search *search, const struct trf_module *supplied)
{
	const struct trf_file *file = &supplied->binary.file;

	return try_file(search, file->path, file->inode ? NULL : file->data, file->size);
}

/* The length of the path without what the kernel adds to that of a deleted file. */
static int undeleted_length(const char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path), mark_length = strlen(mark);
	bool is_marked = length > mark_length && !strcmp(path + length - mark_length, mark);

	return (int)(length - (is_marked ? mark_length : 0));
}

static bool has_name(const char *path, const char *name)
{
	const char *own = trf_path_name(path);

	return !strcmp(own, name) ||
	       ((int)strlen(name) == undeleted_length(own) && !strncmp(own, name, strlen(name)));
}

bool trf_locate_stands_in(const struct trf_module *supplied, const struct trf_module *module)
{
	const char *name = trf_path_name(supplied->path);

	return (module->build_id.size &&
		trf_build_id_equal(&module->build_id, &supplied->binary.build_id)) ||
	       has_name(module->path, name) || (module->copy && has_name(module->copy, name)) ||
	       (is_kernel(module) && (strstr(name, "vmlinux") || !strcmp(name, "kcore"))) ||
	       (is_vdso(module) && strstr(name, "vdso"));
}

/* Where the recording says. A deleted file's path may hold another by now, so it needs an id. */
static bool try_named(struct search *search)
{
	const struct trf_module *module = search->module;
	const char *sysroot = module->all->sysroot;
	int length = module->build_id.size ? undeleted_length(module->path) : PATH_MAX;
	bool is_file = *module->path != '[';
	char path[2 * PATH_MAX];

	if (sysroot && is_file) {
		snprintf(path, sizeof(path), "%s%s%.*s", sysroot, *module->path == '/' ? "" : "/",
			 length, module->path);
		if (try_path(search, path))
			return true;
	}
	if (module->copy && try_path(search, module->copy))
		return true;
	/* The file was said to be elsewhere: only a build id can vouch for this one. */
	if (!is_file || ((sysroot || module->copy) && !module->build_id.size))
		return false;
	snprintf(path, sizeof(path), "%.*s", length, module->path);
	search->checks_inode = module->inode && !module->build_id.size;
	search->checks_system = module->all->is_freebsd;
	return try_path(search, path);
}

/* That a guess fails is not worth reporting. */
static bool try_guess(const struct search *search, const char *path, const void *bytes, size_t size)
{
	struct search guess = {.module = search->module};

	return try_file(&guess, path, bytes, size);
}

static bool try_own_vdso(const struct search *search)
{
	size_t size;
	const void *vdso = trf_running_vdso(&size);

	return vdso && try_guess(search, search->module->path, vdso, size);
}

static bool try_vmlinux(const struct search *search, const char *root)
{
	/* What comes before and after the release. */
	static const char *const places[][2] = {
		{"/boot/vmlinux-", ""},
		{"/usr/lib/debug/boot/vmlinux-", ""},
		{"/lib/modules/", "/build/vmlinux"},
		{"/usr/lib/debug/lib/modules/", "/vmlinux"},
	};
	char path[2 * PATH_MAX];

	for (size_t i = 0; root && i < TRF_COUNT(places); i++) {
		snprintf(path, sizeof(path), "%s%s%s%s", root, places[i][0],
			 search->module->all->kernel_release, places[i][1]);
		if (try_guess(search, path, NULL, 0))
			return true;
	}
	return false;
}

static bool try_by_id(const struct search *search, const struct trf_build_id *id)
{
	const char *const leaves[] = {is_vdso(search->module) ? "/vdso" : "/elf", ""};
	char path[PATH_MAX];

	for (size_t i = 0; i < TRF_COUNT(leaves); i++)
		if (trf_cache_entry(path, id, leaves[i]) && try_guess(search, path, NULL, 0))
			return true;
	return trf_debuginfod_fetch(path, id, false) && try_guess(search, path, NULL, 0);
}

static bool try_all(struct search *search)
{
	const struct trf_module *module = search->module;
	struct trf_build_id id = module->build_id;

	TRF_EACH(supplied, &module->all->supplied)
		if (trf_locate_stands_in(*supplied, module) && try_supplied(search, *supplied))
			return true;
	if (try_named(search))
		return true;
	if (!id.size)
		return false;
	if ((is_vdso(module) && try_own_vdso(search)) ||
	    (is_kernel(module) &&
	     (try_vmlinux(search, module->all->sysroot) || try_vmlinux(search, ""))) ||
	    try_by_id(search, &id))
		return true;

	/* Before 5.11, perf padded a 16-byte or 8-byte id with zeros. */
	while (id.size > SHORTEST_ID && !trf_load_le(id.bytes + id.size - 4, 4))
		id.size -= 4;
	return id.size < module->build_id.size && try_by_id(search, &id);
}

enum trf_module_state trf_locate(struct trf_module *module)
{
	struct search search = {.module = module};

	if (try_all(&search))
		return TRF_MODULE_READY;
	if (is_vdso(module))
		module->remedy = TRF_REMEDY_VDSO;
	if (search.state != TRF_MODULE_UNTRIED) {
		module->problem = strdup(search.problem.message);
		return search.state;
	}
	module->problem =
		strdup(module->build_id.size ? "no copy with this build id was found"
					     : "the recording has no build id to find a copy by");
	return TRF_MODULE_MISSING;
}

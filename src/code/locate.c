#include "code/locate.h"

#include "base/error.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

struct search {
	struct trf_module *module;
	enum trf_module_state state;
	struct trf_error problem;
};

enum trf_status trf_locate_check_machine(const struct trf_binary *binary, struct trf_error *error)
{
	if (!binary->file.size)
		return trf_fail(error, TRF_ERROR_INPUT, "%s: the file is empty", binary->file.path);
	if (binary->elf && binary->machine != EM_X86_64 && binary->machine != EM_386)
		return trf_fail(error, TRF_ERROR_INPUT, "%s: not an x86 binary", binary->file.path);
	return TRF_OK;
}

static enum trf_status check(const struct trf_module *module, struct trf_error *error)
{
	const struct trf_binary *binary = &module->binary;

	TRF_TRY(trf_locate_check_machine(binary, error));
	if (!binary->elf)
		return trf_fail(error, TRF_ERROR_INPUT, "%s: not an ELF file", binary->file.path);
	if (module->build_id.size && !trf_build_id_equal(&module->build_id, &binary->build_id))
		return trf_fail(
			error, TRF_ERROR_INPUT,
			"%s: its build id is %s, but the binary that ran had %s", binary->file.path,
			binary->build_id.size ? trf_build_id_text(&binary->build_id).hex : "absent",
			trf_build_id_text(&module->build_id).hex);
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
		status = check(module, &problem);
	if (status == TRF_OK)
		return true;
	trf_binary_close(&module->binary);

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

bool trf_locate_stands_in(const struct trf_module *supplied, const struct trf_module *module)
{
	const char *name = trf_path_name(supplied->path);

	return (module->build_id.size &&
		trf_build_id_equal(&module->build_id, &supplied->binary.build_id)) ||
	       !strcmp(name, trf_path_name(module->path)) ||
	       (module->copy && !strcmp(name, trf_path_name(module->copy)));
}

static bool try_all(struct search *search)
{
	const struct trf_module *module = search->module;
	const char *sysroot = module->all->sysroot;
	char path[2 * PATH_MAX];

	TRF_EACH(supplied, &module->all->supplied)
		if (trf_locate_stands_in(*supplied, module) && try_supplied(search, *supplied))
			return true;
	if (sysroot) {
		snprintf(path, sizeof(path), "%s/%s", sysroot,
			 module->path + (*module->path == '/'));
		if (try_path(search, path))
			return true;
	}
	if (module->copy && try_path(search, module->copy))
		return true;
	/* The file was said to be elsewhere: only a build id can vouch for this one. */
	if ((sysroot || module->copy) && !module->build_id.size)
		return false;
	return try_path(search, module->path);
}

enum trf_module_state trf_locate(struct trf_module *module)
{
	struct search search = {.module = module};

	if (try_all(&search))
		return TRF_MODULE_READY;
	module->problem = strdup(search.problem.message);
	return search.state;
}

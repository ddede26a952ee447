#include "binary/space/module.h"

#include "base/error.h"
#include "binary/elf/debug_file.h"
#include "binary/space/image_names.h"
#include "binary/space/locate.h"

#include <errno.h>
#include <string.h>

/* Reading ahead may be in vain, and closing waits for it, so there is only so much of it. */
enum { MOST_READS_AHEAD = 8, MOST_BYTES_AHEAD = 8 << 20 };

static void free_module(struct trf_module *module)
{
	trf_lines_close(module->lines);
	trf_symbols_free(module->symbols);
	trf_binary_close(&module->debug);
	trf_binary_close(&module->binary);
	pthread_mutex_destroy(&module->lock);
	trf_names_free(&module->names);
	free(module->call_sites.items);
	free(module->debug_problem);
	free(module->problem);
	free(module->copy);
	free(module->name);
	free(module->path);
	free(module);
}

void trf_modules_free(struct trf_modules *all)
{
	TRF_EACH(module, &all->modules)
		free_module(*module);
	free(all->modules.items);
	free(all->images.items);
	free(all->placements.items);
	free(all->supplied.items);
	free(all->sysroot);
	trf_map_free(&all->module_index);
	trf_map_free(&all->image_index);
}

static struct trf_module *add_module(struct trf_modules *all, const char *path, const char *copy)
{
	struct trf_module *module = calloc(1, sizeof(*module));

	if (!module)
		return NULL;
	module->all = all;
	module->path = strdup(path);
	module->name = strdup(trf_path_name(path));
	module->copy = copy ? strdup(copy) : NULL;
	pthread_mutex_init(&module->lock, NULL);
	if (module->path && module->name && (module->copy || !copy) &&
	    TRF_PUSH(&all->modules, module))
		return module;
	free_module(module);
	return NULL;
}

static bool is_module(const struct trf_module *module, const char *path, const char *copy,
		      const struct trf_build_id *build_id)
{
	return !strcmp(module->path, path) && trf_build_id_equal(&module->build_id, build_id) &&
	       !strcmp(module->copy ? module->copy : "", copy ? copy : "");
}

struct trf_module *trf_modules_get(struct trf_modules *all, const char *path, const char *copy,
				   const struct trf_build_id *build_id)
{
	uint64_t key = trf_hash_text(path, trf_hash_bytes(build_id->bytes, 8, 0));
	uint32_t found = TRF_MAP_FIND(&all->module_index, key, i,
				      is_module(all->modules.items[i], path, copy, build_id));

	if (found)
		return all->modules.items[found - 1];

	struct trf_module *module = add_module(all, path, copy);
	if (!module || !trf_map_set(&all->module_index, key, all->modules.count))
		return NULL;
	module->build_id = *build_id;
	return module;
}

struct trf_module *trf_modules_get_absent(struct trf_modules *all, const char *path,
					  const struct trf_build_id *build_id, const char *problem,
					  enum trf_remedy_kind remedy)
{
	struct trf_module *module = trf_modules_get(all, path, NULL, build_id);

	if (!module || module->state != TRF_MODULE_UNTRIED)
		return module;
	module->state = TRF_MODULE_MISSING;
	module->remedy = remedy;
	module->problem = strdup(problem);
	return module->problem ? module : NULL;
}

enum trf_status trf_modules_open(struct trf_modules *all, const char *path,
				 struct trf_module **module, struct trf_error *error)
{
	struct trf_binary binary;

	*module = NULL;
	TRF_TRY(trf_binary_open(path, &binary, error));
	*module = add_module(all, path, NULL);
	if (!*module) {
		trf_binary_close(&binary);
		return trf_no_memory(error);
	}
	(*module)->binary = binary;
	(*module)->state = TRF_MODULE_READY;
	return TRF_OK;
}

enum trf_status trf_modules_supply(struct trf_modules *all, const char *path, const void *bytes,
				   size_t size, struct trf_module **module, struct trf_error *error)
{
	*module = add_module(all, path, NULL);
	if (!*module)
		return trf_no_memory(error);
	(*module)->is_supplied = true;
	TRF_TRY(bytes ? trf_binary_copy(path, bytes, size, &(*module)->binary, error)
		      : trf_binary_open(path, &(*module)->binary, error));
	(*module)->state = TRF_MODULE_READY;
	return TRF_PUSH(&all->supplied, *module) ? TRF_OK : trf_no_memory(error);
}

bool trf_modules_tell_apart(struct trf_modules *all)
{
	trf_image_names images = {0};
	bool ok = true;

	/* Supplied files are left out, as they mostly stand in for modules of the same name. */
	TRF_EACH(module, &all->modules)
		if (!(*module)->is_supplied)
			ok = ok && TRF_PUSH(&images, (struct trf_image_name){(*module)->path,
									     &(*module)->build_id,
									     &(*module)->name});
	ok = ok && trf_image_names_settle(&images);
	free(images.items);
	return ok;
}

bool trf_modules_image(struct trf_modules *all, struct trf_image image, uint32_t *index)
{
	const uint64_t fields[] = {(uintptr_t)image.module, image.file_offset, image.size,
				   image.instance};
	uint64_t key = trf_hash_bytes(fields, sizeof(fields), 0);
	const struct trf_image *known = all->images.items;
	uint32_t found = TRF_MAP_FIND(
		&all->image_index, key, i,
		known[i].module == image.module && known[i].file_offset == image.file_offset &&
			known[i].size == image.size && known[i].instance == image.instance);

	*index = found ? found - 1 : all->images.count;
	return found || TRF_MAP_PUSH(&all->image_index, key, &all->images, image);
}

const struct trf_binary *trf_module_binary(struct trf_module *module)
{
	if (module->state == TRF_MODULE_UNTRIED) {
		pthread_mutex_lock(&module->lock);
		if (module->state == TRF_MODULE_UNTRIED)
			module->state = trf_locate(module);
		pthread_mutex_unlock(&module->lock);
	}
	return module->state == TRF_MODULE_READY ? &module->binary : NULL;
}

/* False if memory ran out. */
static bool look_for_debug_file(struct trf_module *module)
{
	if (!module->debug_problem &&
	    !(module->debug_problem = calloc(1, sizeof(struct trf_problem))))
		return false;
	return module->debug_tried = module->debug_tried ||
				     trf_debug_file_open(&module->binary, module->all->sysroot,
							 &module->debug, module->debug_problem) ||
				     errno != ENOMEM;
}

/* These two are called under the module's lock. */
static struct trf_lines *open_lines(struct trf_module *module)
{
	if (!module->lines && look_for_debug_file(module))
		module->lines = trf_lines_open(&module->binary, &module->debug, module->all->pool,
					       module->debug_problem);
	return module->lines;
}

static void read_lines_ahead(struct trf_module *module)
{
	struct trf_modules *all = module->all;

	if (all->reads_ahead < MOST_READS_AHEAD && open_lines(module) &&
	    trf_worker_count(all->pool, 2) > 1)
		all->reads_ahead += trf_lines_read_ahead(module->lines, MOST_BYTES_AHEAD);
}

void trf_module_expect_lines(struct trf_module *module)
{
	pthread_mutex_lock(&module->lock);
	read_lines_ahead(module);
	pthread_mutex_unlock(&module->lock);
}

void trf_modules_expect_lines(struct trf_modules *all)
{
	if (atomic_exchange(&all->expects_lines, true))
		return;
	TRF_EACH(module, &all->modules)
		if ((*module)->symbols)
			trf_module_expect_lines(*module);
}

struct trf_symbols *trf_module_symbols(struct trf_module *module)
{
	if (module->symbols)
		return module->symbols;
	pthread_mutex_lock(&module->lock);
	if (!module->symbols && look_for_debug_file(module)) {
		if (module->all->expects_lines)
			read_lines_ahead(module);

		struct trf_symbols *symbols = trf_symbols_load(
			&module->binary, &module->debug, &module->names, module->debug_problem);

		if (symbols)
			module->first_function = atomic_fetch_add(&module->all->function_count,
								  trf_symbols_count(symbols) + 1);
		module->symbols = symbols;
	}
	pthread_mutex_unlock(&module->lock);
	return module->symbols;
}

struct trf_lines *trf_module_lines(struct trf_module *module)
{
	pthread_mutex_lock(&module->lock);
	struct trf_lines *source = open_lines(module);
	pthread_mutex_unlock(&module->lock);
	return source;
}

uint64_t trf_module_landing_pad(struct trf_module *module, uint64_t vaddr)
{
	const trf_call_sites *sites = &module->call_sites;

	pthread_mutex_lock(&module->lock);
	if (!module->call_sites_tried && module->binary.elf &&
	    !trf_eh_frame_call_sites(&module->binary, &module->call_sites))
		module->all->lacks_memory = true;
	module->call_sites_tried = true;
	pthread_mutex_unlock(&module->lock);

	size_t count = TRF_COUNT_UP_TO(sites, vaddr, vaddr);
	return count && vaddr < sites->items[count - 1].end ? sites->items[count - 1].landing_pad
							    : 0;
}

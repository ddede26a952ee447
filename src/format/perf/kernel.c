#include "format/perf/kernel.h"

#include "binary/space/patch.h"
#include "binary/symbols/running_kernel.h"
#include "format/perf/file/feature.h"

#include <stdio.h>
#include <unistd.h>

enum { KSYMBOL_UNREGISTER = 1 };

static const uint64_t UPPER_HALF = (uint64_t)1 << 63;

/* A .ko file would mislead: its calls get their targets only when it is loaded. */
static bool add_module(struct trf_perf_kernel *kernel, struct trf_perf_kernel_change change,
		       const char *path, const struct trf_build_id *id)
{
	change.module = trf_modules_get_absent(
		&kernel->machine->trace->modules, path, id,
		"only a copy of kcore, made while this kernel code was loaded, holds it as it ran",
		TRF_REMEDY_KERNEL_MODULE);
	return change.module && TRF_PUSH(&kernel->changes, change);
}

static bool take_mmap(struct trf_perf_kernel *kernel, struct trf_perf_record *record,
		      uint64_t ticks)
{
	struct trf_perf_mmap map = trf_perf_mmap_read(record);
	bool is_image = !strncmp(map.path, TRF_KERNEL_NAME, strlen(TRF_KERNEL_NAME));

	if (record->body.overrun || !map.is_kernel || !map.is_code)
		return true;
	if (!map.build_id.size)
		map.build_id = trf_perf_listed_build_id(kernel->machine->header,
							is_image ? TRF_KERNEL_NAME : map.path);
	if (!is_image)
		return add_module(kernel,
				  (struct trf_perf_kernel_change){
					  .ticks = ticks, .start = map.start, .size = map.size},
				  map.path, &map.build_id);

	/* The anchor's name follows the kernel's, and its address takes the place of the offset. */
	snprintf(kernel->anchor.symbol, sizeof(kernel->anchor.symbol), "%s",
		 map.path + strlen(TRF_KERNEL_NAME));
	kernel->anchor.address = map.file_offset;
	kernel->build_id = map.build_id;

	/* Old versions of perf, and those that may not see addresses, start it at 0. */
	uint64_t end = map.start + TRF_MIN(map.size, UINT64_MAX - map.start);
	kernel->start = map.start ? map.start : map.file_offset ? map.file_offset : UPPER_HALF;
	kernel->size = (end > kernel->start ? end : UINT64_MAX) - kernel->start;
	return true;
}

static bool take_symbol(struct trf_perf_kernel *kernel, struct trf_reader *body, uint64_t ticks)
{
	struct trf_perf_kernel_change change = {.ticks = ticks, .start = trf_read_uint(body, 8)};

	change.size = trf_read_uint(body, 4);
	trf_read_bytes(body, 2); /* The type. */

	bool is_gone = trf_read_uint(body, 2) & KSYMBOL_UNREGISTER;
	const char *name = trf_read_string(body);
	return body->overrun || is_gone || !change.size ||
	       (trf_names_add(&kernel->generated, change.start, change.size, name, strlen(name)) &&
		add_module(kernel, change, "[kernel.generated]", &(struct trf_build_id){0}));
}

static bool take_poke(struct trf_perf_kernel *kernel, struct trf_reader *body, uint64_t ticks)
{
	struct trf_perf_kernel_change change = {.ticks = ticks,
						.start = trf_read_uint(body, 8),
						.bytes_offset = kernel->poked.count};

	change.old_size = trf_read_uint(body, 2);
	change.size = trf_read_uint(body, 2);

	size_t size = change.old_size + change.size;
	const uint8_t *bytes = trf_read_bytes(body, size);
	if (!bytes || !size)
		return true;
	if (!TRF_RESERVE(&kernel->poked, kernel->poked.count + size))
		return false;
	memcpy(kernel->poked.items + kernel->poked.count, bytes, size);
	kernel->poked.count += size;
	return TRF_PUSH(&kernel->changes, change);
}

bool trf_perf_kernel_take(struct trf_perf_kernel *kernel, struct trf_perf_record *record,
			  const struct trf_perf_origin *origin)
{
	uint64_t ticks = trf_perf_machine_ticks(kernel->machine, origin->time_ns);

	if (trf_perf_is_guest(record))
		return true;
	if (record->type == TRF_PERF_MMAP || record->type == TRF_PERF_MMAP2)
		return take_mmap(kernel, record, ticks);
	if (record->type == TRF_PERF_KSYMBOL)
		return take_symbol(kernel, &record->body, ticks);
	return record->type != TRF_PERF_TEXT_POKE || take_poke(kernel, &record->body, ticks);
}

struct kernel_files {
	char kcore[PATH_MAX + 16], kallsyms[PATH_MAX + 16]; /* Empty if there is none. */
};

static void find_files(const struct trf_perf_kernel *kernel, struct kernel_files *files)
{
	const char *recording = kernel->machine->trace->path;
	char folder[PATH_MAX];

	*files->kcore = *files->kallsyms = '\0';
	trf_path_beside(folder, sizeof(folder), recording, "kcore_dir");
	if ((!strcmp(trf_path_name(recording), "data") && access(folder, F_OK) == 0) ||
	    trf_kernel_find_cached_kcore(folder, &kernel->build_id, &kernel->anchor)) {
		snprintf(files->kcore, sizeof(files->kcore), "%s/kcore", folder);
		snprintf(files->kallsyms, sizeof(files->kallsyms), "%s/kallsyms", folder);
	} else if (!trf_cache_entry(files->kallsyms, &kernel->build_id, "/kallsyms") ||
		   !trf_kernel_fits_kallsyms(files->kallsyms, &kernel->anchor)) {
		bool is_running = trf_kernel_is_running(kernel->machine->header->release,
							&kernel->build_id, &kernel->anchor);

		strcpy(files->kallsyms, is_running ? TRF_RUNNING_KALLSYMS : "");
	}
}

static bool name_code(const struct trf_perf_kernel *kernel, struct trf_module *module,
		      const struct kernel_files *files, uint64_t slide)
{
	bool has_own_names = module->binary.elf && !trf_kernel_is_kcore(&module->binary);

	TRF_EACH(name, &kernel->generated.all) {
		const char *text = kernel->generated.text.items + name->text_offset;

		if (!trf_names_add(&module->names, name->vaddr - slide, name->size, text,
				   strlen(text)))
			return false;
	}
	return has_own_names || !*files->kallsyms ||
	       trf_names_set_list(&module->names, files->kallsyms, TRF_LIST_KALLSYMS, 0);
}

/* The image may have been copied after a poke, or, like vmlinux, before the kernel started. */
static bool undo_pokes(const struct trf_perf_kernel *kernel, struct trf_patches *patches)
{
	for (size_t i = kernel->changes.count; i--;) {
		const struct trf_perf_kernel_change *poke = &kernel->changes.items[i];
		const uint8_t *old = poke->module ? NULL : kernel->poked.items + poke->bytes_offset;

		if (old && trf_patches_differ(patches, poke->start, old, poke->old_size) &&
		    !trf_patches_write(patches, 0, poke->start, old, poke->old_size))
			return false;
	}
	return true;
}

static bool map_absent(struct trf_space *space, const struct trf_perf_kernel_change *change)
{
	return trf_space_map(space, change->ticks, change->start, change->size, change->module,
			     change->start);
}

/* The image covers what was there at the start, and is stale for whatever is loaded later. */
static bool map_changes(const struct trf_perf_kernel *kernel, struct trf_patches *patches)
{
	struct trf_module *module = patches->module;
	bool has_image = module->binary.elf, ok = true;

	TRF_EACH(change, &kernel->changes)
		if (change->module && !has_image)
			change->module->named_by = module;
	if (!has_image)
		ok = trf_space_map(patches->space, 0, kernel->start, kernel->size, module,
				   kernel->start);
	TRF_EACH(change, &kernel->changes)
		if (change->module && !change->ticks)
			ok = ok && map_absent(patches->space, change);
	TRF_EACH(segment, &module->binary.segments)
		if (segment->executable)
			ok = ok && trf_space_map(patches->space, 0, segment->vaddr + patches->slide,
						 segment->size, module, segment->file_offset);
	ok = ok && (!has_image || undo_pokes(kernel, patches));
	TRF_EACH(change, &kernel->changes) {
		if (change->module && change->ticks)
			ok = ok && map_absent(patches->space, change);
		else if (!change->module && has_image)
			ok = ok && trf_patches_write(patches, change->ticks, change->start,
						     kernel->poked.items + change->bytes_offset +
							     change->old_size,
						     change->size);
	}
	return ok && trf_patches_finish(patches);
}

static struct trf_module *open_kernel(const struct trf_perf_kernel *kernel,
				      const struct kernel_files *files, bool needs_code)
{
	struct trf_modules *all = &kernel->machine->trace->modules;

	if (!needs_code)
		return trf_modules_get_absent(all, TRF_KERNEL_NAME, &kernel->build_id,
					      "the kernel was not traced", TRF_REMEDY_KERNEL_IMAGE);
	snprintf(all->kernel_release, sizeof(all->kernel_release), "%s",
		 kernel->machine->header->release);

	struct trf_module *module = trf_modules_get(
		all, TRF_KERNEL_NAME, *files->kcore ? files->kcore : NULL, &kernel->build_id);
	if (module && !trf_module_binary(module))
		module->remedy = TRF_REMEDY_KERNEL_IMAGE;
	return module;
}

bool trf_perf_kernel_finish(struct trf_perf_kernel *kernel, bool needs_code)
{
	struct trf_trace *trace = kernel->machine->trace;
	struct kernel_files files;

	if (!kernel->size)
		return true;
	find_files(kernel, &files);

	struct trf_patches patches = {.space = trf_trace_add_space(trace),
				      .module = open_kernel(kernel, &files, needs_code)};
	if (!patches.space || !patches.module)
		return false;
	/* The kernel is searched last, so that the user's own files come first. */
	patches.space->shared = NULL;
	trace->shared_space.shared = patches.space;

	const struct trf_binary *image = &patches.module->binary;
	bool ok = (!image->elf || trf_kernel_slide(image, &kernel->anchor, &patches.slide)) &&
		  name_code(kernel, patches.module, &files, patches.slide) &&
		  map_changes(kernel, &patches);
	trf_patches_free(&patches);
	return ok;
}

void trf_perf_kernel_free(struct trf_perf_kernel *kernel)
{
	free(kernel->changes.items);
	free(kernel->poked.items);
	trf_names_free(&kernel->generated);
}

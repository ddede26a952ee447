#include "format/hwpmc/processes.h"

#include "format/hwpmc/placement.h"

#include <stdio.h>
#include <unistd.h>

enum { DEFAULT_PAGE_SHIFT = 12, MAX_PAGE_SHIFT = 16 };

void trf_pmc_processes_free(struct trf_pmc_processes *processes)
{
	TRF_EACH(process, &processes->all) {
		trf_space_free(&(*process)->space);
		free((*process)->changes.items);
		free(*process);
	}
	free(processes->all.items);
	trf_map_free(&processes->index);
}

struct trf_pmc_process *trf_pmc_process(struct trf_pmc_processes *processes, int32_t pid)
{
	uint32_t found = trf_map_get(&processes->index, (uint32_t)pid);

	if (found)
		return processes->all.items[found - 1];

	struct trf_pmc_process *process = calloc(1, sizeof(*process));
	if (!process || !TRF_PUSH(&processes->all, process)) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	return trf_map_set(&processes->index, (uint32_t)pid, processes->all.count) ? process : NULL;
}

/*
 * Old logs give the kernel's files bare names. The kernel's folder is tried under the sysroot
 * first. Outside it, the user vouches for that folder's files, which so count as copies.
 */
static struct trf_module *kernel_module(struct trf_pmc_processes *processes, const char *logged)
{
	struct trf_modules *modules = &processes->trace->modules;
	const char *root = modules->sysroot ? modules->sysroot : "", *name = trf_path_name(logged);
	const char *folders[] = {processes->trace->kernel_dir,
				 name == logged ? "/boot/kernel" : NULL,
				 name == logged ? "/boot/modules" : NULL};
	const struct trf_build_id none = {0};
	char path[8192];

	for (size_t i = 0; i < TRF_COUNT(folders); i++) {
		if (!folders[i] || (i == 1 && folders[0]))
			continue;
		snprintf(path, sizeof(path), "%s%s%s/%s", root,
			 *root && *folders[i] != '/' ? "/" : "", folders[i], name);
		if ((*root || i > 0) && access(path, F_OK) == 0)
			return trf_modules_get(modules, path + strlen(root), NULL, &none);
		snprintf(path, sizeof(path), "%s/%s", folders[i], name);
		if (i == 0 && access(path, F_OK) == 0)
			return trf_modules_get(modules, path, path, &none);
	}
	snprintf(path, sizeof(path), "%s/%s", folders[0] ? folders[0] : "/boot/kernel", name);
	return trf_modules_get(modules, name == logged ? path : logged, NULL, &none);
}

static struct trf_module *find_module(struct trf_pmc_processes *processes, int32_t pid,
				      const char *path)
{
	if (pid != TRF_PMC_KERNEL_PID)
		return trf_modules_get(&processes->trace->modules, path, NULL,
				       &(struct trf_build_id){0});

	struct trf_module *module = kernel_module(processes, path);
	if (module)
		module->remedy = TRF_REMEDY_KERNEL_FOLDER;
	return module;
}

bool trf_pmc_note_change(struct trf_pmc_processes *processes, const struct trf_pmc_record *record,
			 const struct trf_pmc_fields *fields)
{
	const uint64_t *values = fields->values;
	uint64_t shift = values[TRF_PMC_PAGE_SHIFT];
	struct trf_pmc_process *process = trf_pmc_process(processes, (int32_t)values[TRF_PMC_PID]);
	struct trf_pmc_change change = {
		.time = record->time,
		.order = ++processes->edition,
		.type = record->type,
		.start = values[TRF_PMC_START] | values[TRF_PMC_ENTRY] | values[TRF_PMC_BASE],
		.end = values[TRF_PMC_END] | values[TRF_PMC_DYN],
		.page_size = 1 << (shift > DEFAULT_PAGE_SHIFT && shift <= MAX_PAGE_SHIFT
					   ? shift
					   : DEFAULT_PAGE_SHIFT),
	};

	if (process && record->type == TRF_PMC_PROCFORK) {
		change.parent = process;
		process = trf_pmc_process(processes, (int32_t)values[TRF_PMC_CHILD]);
		if (process && !*process->name)
			memmove(process->name, change.parent->name, sizeof(process->name));
	} else if (process && record->type != TRF_PMC_MAP_OUT) {
		change.module = find_module(processes, process->pid, fields->text);
		if (!change.module)
			return false;
		if (record->type == TRF_PMC_PROCEXEC || !*process->name)
			snprintf(process->name, sizeof(process->name), "%.63s",
				 trf_path_name(fields->text));
	}
	if (process)
		process->is_sorted = false;
	return process && TRF_PUSH(&process->changes, change);
}

static int by_time(const void *left, const void *right)
{
	const struct trf_pmc_change *a = left, *b = right;

	return a->time != b->time ? TRF_ORDER(a->time, b->time) : TRF_ORDER(a->order, b->order);
}

static void sort_changes(struct trf_pmc_process *process)
{
	if (!process->is_sorted)
		TRF_SORT(&process->changes, by_time);
	process->is_sorted = true;
}

static bool apply(struct trf_pmc_processes *processes, struct trf_pmc_process *process,
		  const struct trf_pmc_change *change, uint64_t time)
{
	struct trf_pmc_placement placement = {processes->trace, &process->space, time};

	if (change->type == TRF_PMC_MAP_OUT)
		return change->start >= change->end ||
		       trf_space_unmap(&process->space, time, change->start, change->end);
	if (change->type == TRF_PMC_PROCEXEC)
		return trf_pmc_place_program(&placement, processes->dialect->generation,
					     change->module, change->start, change->end);
	if (process->pid == TRF_PMC_KERNEL_PID)
		return trf_pmc_place_kernel(&placement, change->module, change->start);
	return trf_pmc_place_library(&placement, change->module, change->start, change->page_size);
}

/* A child starts with all that its ancestors did, back to the last exec. */
static bool inherit(struct trf_pmc_processes *processes, struct trf_pmc_process *child,
		    const struct trf_pmc_change *fork)
{
	TRF_VECTOR(const struct trf_pmc_change *) heritage = {0}; /* The latest first. */
	bool has_memory = true;

	for (const struct trf_pmc_change *next = fork, *last; (last = next);) {
		struct trf_pmc_process *parent = last->parent;

		next = NULL;
		sort_changes(parent);
		for (size_t i = TRF_COUNT_UP_TO(&parent->changes, time, last->time);
		     has_memory && !next && i--;) {
			const struct trf_pmc_change *change = &parent->changes.items[i];

			if (by_time(change, last) >= 0)
				continue;
			if (change->type == TRF_PMC_PROCFORK)
				next = change;
			else
				has_memory = TRF_PUSH(&heritage, change);
			if (change->type == TRF_PMC_PROCEXEC)
				break;
		}
	}
	while (has_memory && heritage.count)
		has_memory = apply(processes, child, heritage.items[--heritage.count], fork->time);
	free(heritage.items);
	return has_memory;
}

const struct trf_space *trf_pmc_space(struct trf_pmc_processes *processes,
				      struct trf_pmc_process *process)
{
	struct trf_space *space = &process->space;

	if (process->built_at == processes->edition + 1)
		return space;
	trf_space_free(space);
	*space = (struct trf_space){.modules = &processes->trace->modules};
	sort_changes(process);
	TRF_EACH(change, &process->changes) {
		bool is_fork = change->type == TRF_PMC_PROCFORK;

		if ((is_fork || change->type == TRF_PMC_PROCEXEC) &&
		    !trf_space_exec(space, change->time))
			return NULL;
		if (!(is_fork ? inherit(processes, process, change)
			      : apply(processes, process, change, change->time)))
			return NULL;
	}
	space->shared = &processes->trace->shared_space;
	process->built_at = processes->edition + 1;
	return trf_space_seal(space) ? space : NULL;
}

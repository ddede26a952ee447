#include "format/perf/jit/generated.h"

#include "format/perf/file/emulation.h"
#include "format/perf/jit/load_names.h"
#include "source/text.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { PATH_ROOM = 2 * PATH_MAX };

struct source {
	bool inherits;		   /* Its process has generated code from before its fork. */
	struct trf_module *module; /* The jitdump as flat code. NULL if the process has none. */
	struct trf_jitdump dump;
};

static bool is_beside(const char *file, const char *name, char path[PATH_ROOM])
{
	return access(trf_path_beside(path, PATH_ROOM, file, name), R_OK) == 0;
}

/* A file of the traced machine: beside the recording, under the sysroot, or where it was. */
static bool find(const struct trf_trace *trace, const char *original, char path[PATH_ROOM])
{
	const char *sysroot = trace->modules.sysroot;

	if (is_beside(trace->path, trf_path_name(original), path))
		return true;
	snprintf(path, PATH_ROOM, "%s%s", sysroot ? sysroot : "", original);
	return *original == '/' && access(path, R_OK) == 0;
}

/* The recorder's folder of jitdumps moves with its recording. */
static bool find_jitdump(const struct trf_trace *trace, const char *original, char path[PATH_ROOM])
{
	const char *name = trf_path_name(original);
	const char *slash = name > original ? memrchr(original, '/', name - 1 - original) : NULL;

	return (slash && is_beside(trace->path, slash + 1, path)) || find(trace, original, path);
}

/* Where the recorder keeps a copy beside the jitdump, one in /tmp is another process's. */
static bool find_map_file(const struct trf_perf_machine *machine, const struct trf_module *jitdump,
			  int32_t pid, char path[PATH_ROOM])
{
	char original[32];

	snprintf(original, sizeof(original), "/tmp/perf-%d.map", pid);

	const char *name = trf_path_name(original);
	bool is_kept = trf_perf_emulation_keeps_maps(machine->header->cpu_description);
	return (jitdump && is_beside(jitdump->path, name, path)) ||
	       find(machine->trace, is_kept ? name : original, path);
}

static bool open_source(struct trf_trace *trace, const struct trf_perf_process *process,
			struct source *source)
{
	char name[32], path[PATH_ROOM];
	struct trf_error problem;

	snprintf(name, sizeof(name), "jit-%d.dump", process->pid);
	if (!process->jitdump && !process->anonymous)
		return true;
	if (!find_jitdump(trace, process->jitdump ? process->jitdump : name, path))
		return !process->jitdump ||
		       trf_trace_warn(trace, "the jitdump %s is missing; put it beside %s",
				      process->jitdump, trace->path);

	enum trf_status status = trf_modules_open(&trace->modules, path, &source->module, &problem);
	if (status == TRF_OK)
		status = trf_jitdump_read(&source->module->binary.file, &source->dump, &problem);
	return status == TRF_OK ||
	       (status != TRF_ERROR_MEMORY &&
		trf_trace_warn(trace, "%s; the generated code from there on is missing",
			       problem.message));
}

static uint64_t ticks_of(const struct trf_perf_machine *machine, const struct trf_jitdump *dump,
			 uint64_t time)
{
	if (!dump->counts_tsc)
		return trf_perf_machine_ticks(machine, time);
	if (machine->clock == TRF_PERF_CLOCK_TSC)
		return time;
	return trf_perf_machine_ticks(machine, trf_tsc_to_ns(&machine->trace->timebase, time));
}

static bool shares_clock(const struct trf_perf_machine *machine, const struct trf_jitdump *dump)
{
	if (machine->clock == TRF_PERF_CLOCK_NONE)
		return false;
	return dump->counts_tsc ==
	       !trf_perf_header_has_flags(machine->header, TRF_PERF_USE_CLOCKID);
}

static bool map_loads(const struct trf_perf_machine *machine, struct trf_space *layer,
		      const struct source *source, uint64_t until)
{
	TRF_EACH(load, &source->dump.loads) {
		uint64_t ticks = ticks_of(machine, &source->dump, load->time);

		if (ticks > until)
			break;
		if (!trf_space_map(layer, ticks, load->address, load->size, source->module,
				   load->file_offset))
			return false;
	}
	return true;
}

/* What each ancestor had generated when it forked, the oldest first. */
static bool inherit_loads(struct trf_perf_machine *machine, struct trf_space *layer,
			  const struct source *sources, size_t index)
{
	const struct trf_perf_process *processes = machine->processes.items;
	TRF_VECTOR(size_t) heirs = {0};
	bool ok = true;

	for (; ok && sources[index].inherits; index = processes[index].parent - 1)
		ok = TRF_PUSH(&heirs, index);
	while (ok && heirs.count) {
		const struct trf_perf_process *heir = &processes[heirs.items[--heirs.count]];

		ok = map_loads(machine, layer, &sources[heir->parent - 1],
			       trf_perf_machine_ticks(machine, heir->born_ns));
	}
	free(heirs.items);
	return ok;
}

/*
 * The code goes in a space of its own behind the process's, where it shows through the anonymous
 * mappings however often they are made again, as runtimes that flip protections do.
 */
static bool add_layer(struct trf_perf_machine *machine, const struct source *sources, size_t index)
{
	const struct trf_perf_process *process = &machine->processes.items[index];
	const struct source *own = &sources[index];
	struct trf_space *layer = trf_trace_add_space(machine->trace);
	uint64_t announced = trf_perf_machine_ticks(machine, process->jitdump_ns);
	uint64_t end =
		process->jitdump ? trf_space_next_exec(process->space, announced) : UINT64_MAX;

	if (!layer || !inherit_loads(machine, layer, sources, index))
		return false;
	process->space->shared = layer;
	layer->is_layer = true;

	size_t changes = layer->changes.count;
	if (!map_loads(machine, layer, own, UINT64_MAX))
		return false;
	if (layer->changes.count > changes && !shares_clock(machine, &own->dump) &&
	    !trf_trace_warn(
		    machine->trace,
		    "%s reuses addresses, and its clock is not the recording's, so code may be taken for what ran there before or after; with Intel PT, set JITDUMP_USE_ARCH_TIMESTAMP=1 for the runtime, and otherwise record with -k 1",
		    own->module->path))
		return false;
	return end == UINT64_MAX || trf_space_exec(layer, end);
}

static bool overlaps_anonymous(const struct trf_perf_process *process,
			       const struct trf_mapping *supplied)
{
	TRF_EACH(mapping, &process->space->mappings)
		if (process->space->modules->images.items[mapping->image].module ==
			    process->anonymous &&
		    mapping->start < supplied->end && supplied->start < mapping->end)
			return true;
	return false;
}

/* A runtime that is killed may leave half a line. The names are read only when they are needed. */
static bool check_map_file(struct trf_trace *trace, const char *path)
{
	struct trf_file file;
	enum trf_status status = trf_trace_add_file(trace, path, &file, NULL);

	if (status != TRF_OK)
		return status != TRF_ERROR_MEMORY;
	if (file.size && !trf_is_perf_map(&file))
		return trf_trace_warn(
			trace,
			"%s names no code: it must be UTF-8 or ASCII, with lines of START SIZE NAME",
			path);
	return trf_text_warn_if_cut(trace, &file);
}

/* The names also go to flat code that the user has put in the process's anonymous memory. */
static bool name_anonymous(struct trf_trace *trace, const struct trf_perf_process *process,
			   const char *path)
{
	TRF_EACH(mapping, &trace->shared_space.mappings) {
		const struct trf_image *image = &trace->modules.images.items[mapping->image];

		if (!image->module->binary.elf && overlaps_anonymous(process, mapping) &&
		    !trf_names_set_list(&image->module->names, path, TRF_LIST_PERF_MAP,
					mapping->start - image->file_offset))
			return false;
	}
	return trf_names_set_list(&process->anonymous->names, path, TRF_LIST_PERF_MAP, 0);
}

/* A runtime's own jitdump may lie beside a recording that has the recorder's. It has the names. */
static bool name_by_runtime(struct trf_trace *trace, const struct trf_perf_process *process,
			    const struct source *source)
{
	struct trf_jitdump runtimes = {0};
	struct trf_file file;
	char path[PATH_ROOM];
	enum trf_status status = TRF_OK;

	if (trace->is_emulated &&
	    is_beside(trace->path, trf_path_name(source->module->path), path) &&
	    (status = trf_trace_add_file(trace, path, &file, NULL)) == TRF_OK &&
	    file.inode != source->module->binary.file.inode)
		status = trf_jitdump_read(&file, &runtimes, NULL);
	/* An earlier process may have had the same pid. */
	if (runtimes.loads.count && !runtimes.counts_tsc &&
	    TRF_LAST(&runtimes.loads)->time < process->jitdump_ns)
		runtimes.loads.count = 0;

	bool ok = status != TRF_ERROR_MEMORY &&
		  trf_name_loads(source->module, &source->dump, NULL, &runtimes);
	free(runtimes.loads.items);
	return ok;
}

/* A child that wrote no map of its own runs the code of the parent that it is a copy of. */
static bool add_names(const struct trf_perf_machine *machine, const struct source *sources,
		      size_t index)
{
	const struct trf_perf_process *processes = machine->processes.items,
				      *process = &processes[index];
	const struct source *source = &sources[index];
	struct trf_trace *trace = machine->trace;
	char path[PATH_ROOM];

	if (!process->anonymous && !source->module)
		return true;

	bool has_map = find_map_file(machine, source->module, process->pid, path);
	if (!has_map && process->parent && trf_space_next_exec(process->space, 0) == UINT64_MAX)
		has_map = find_map_file(machine, source->module, processes[process->parent - 1].pid,
					path);
	if (has_map && !(check_map_file(trace, path) &&
			 (!process->anonymous || name_anonymous(trace, process, path))))
		return false;
	if (!source->module)
		return true;
	return has_map ? trf_name_loads(source->module, &source->dump, path,
					&(struct trf_jitdump){0})
		       : name_by_runtime(trace, process, source);
}

bool trf_perf_add_generated_code(struct trf_perf_machine *machine)
{
	size_t count = machine->processes.count;
	struct source *sources = calloc(count + 1, sizeof(*sources));
	bool ok = sources;

	for (size_t i = 0; ok && i < count; i++) {
		const struct trf_perf_process *process = &machine->processes.items[i];
		const struct source *parent =
			process->parent ? &sources[process->parent - 1] : NULL;

		sources[i].inherits = parent && (parent->inherits || parent->dump.loads.count) &&
				      /* An emulator's dump has the code after an exec too. */
				      (machine->trace->is_emulated ||
				       trf_space_next_exec(process->space, 0) == UINT64_MAX);

		ok = open_source(machine->trace, process, &sources[i]) &&
		     add_names(machine, sources, i);
		if (ok && (sources[i].inherits || sources[i].dump.loads.count))
			ok = add_layer(machine, sources, i);
	}
	for (size_t i = 0; sources && i < count; i++)
		free(sources[i].dump.loads.items);
	free(sources);
	return ok;
}

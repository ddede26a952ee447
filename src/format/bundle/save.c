/* Saving a PT trace as an LLDB bundle: `trace save`. */
#include "base/options.h"
#include "format/bundle/folder.h"
#include "format/bundle/save_buffers.h"
#include "format/bundle/save_settings.h"
#include "source/pt/source.h"

#include <tracefold/write.h>

/* A module at a load address. */
struct load {
	struct trf_module *module;
	uint64_t address;
	bool is_clashing; /* Other code was at one of its addresses at another time. */
};

struct saver {
	struct trf_trace *trace;
	bool compact;
	struct trf_folder folder;
	struct trf_json_out json;
	TRF_VECTOR(struct load) loads;
	struct trf_map copies; /* By module: its number, or 1 if it is under its own path. */
	struct trf_map pids;   /* 1 + each one's place among the processes. It also has the tids. */
	struct trf_map saved_pids; /* Of the programs of processes that are split. */
	TRF_VECTOR(const struct trf_thread *) processes; /* The first thread of each. */
	struct trf_programs programs;
	struct trf_error *error;
};

static const struct trf_exec_cut NO_CUT;

static enum trf_status save_buffer(struct saver *saver, const struct trf_schedule *schedule,
				   const struct trf_exec_cut *from, const struct trf_exec_cut *to,
				   const char *name)
{
	struct trf_out out;

	TRF_TRY(trf_folder_create(&saver->folder, name, &out, saver->error));
	trf_out_pt_buffer(&out, saver->trace, schedule, from, to);
	trf_json_put_string(&saver->json, "iptTrace", name);
	return trf_folder_close_file(&out, saver->error);
}

static enum trf_status save_switches(struct saver *saver, const struct trf_schedule *schedule,
				     const char *name)
{
	struct trf_out out;

	TRF_TRY(trf_folder_create(&saver->folder, name, &out, saver->error));
	trf_out_switches(&out, &saver->programs, schedule, saver->compact);
	trf_json_put_string(&saver->json, "contextSwitchTrace", name);
	return trf_folder_close_file(&out, saver->error);
}

static bool has_own_thread(const struct trf_schedule *schedule)
{
	TRF_EACH(execution, &schedule->executions)
		if (execution->thread < TRF_THREAD_FOREIGN)
			return true;
	return false;
}

static enum trf_status save_cpus(struct saver *saver)
{
	char name[64];

	trf_json_begin(&saver->json, "cpus", '[');
	TRF_EACH(schedule, &saver->trace->schedules) {
		if (saver->compact && !has_own_thread(*schedule))
			continue;
		trf_json_begin(&saver->json, NULL, '{');
		snprintf(name, sizeof(name), "cpus/%u.perf_context_switch_trace", (*schedule)->cpu);
		TRF_TRY(save_switches(saver, *schedule, name));
		trf_json_put_number(&saver->json, "id", (*schedule)->cpu);
		snprintf(name, sizeof(name), "cpus/%u.intelpt_trace", (*schedule)->cpu);
		TRF_TRY(save_buffer(saver, *schedule, &NO_CUT, &NO_CUT, name));
		trf_json_end(&saver->json, '}');
	}
	trf_json_end(&saver->json, ']');
	return TRF_OK;
}

static enum trf_status save_thread(struct saver *saver, const struct trf_thread *thread,
				   int64_t tid, const struct trf_exec_cut *from,
				   const struct trf_exec_cut *to)
{
	const struct trf_schedule *own = NULL;
	char name[64];

	trf_json_begin(&saver->json, NULL, '{');
	if (!trf_trace_is_per_cpu(saver->trace)) {
		TRF_EACH(schedule, &saver->trace->schedules)
			if ((*schedule)->executions.items->thread == thread->number)
				own = *schedule;
		snprintf(name, sizeof(name), "threads/%" PRId64 ".intelpt_trace", tid);
		if (!trf_folder_has_room(&saver->folder, name))
			snprintf(name, sizeof(name), "threads/%" PRId64 "-%u.intelpt_trace", tid,
				 thread->number);
		TRF_TRY(save_buffer(saver, own, from, to, name));
	}
	trf_json_put_number(&saver->json, "tid", (uint32_t)tid);
	trf_json_end(&saver->json, '}');
	return TRF_OK;
}

/* False for code that is not an ELF file's segment, which a bundle has no way to name. */
static bool load_of(const struct trf_trace *trace, const struct trf_mapping *mapping,
		    struct load *load)
{
	const struct trf_image *image = &trace->modules.images.items[mapping->image];
	const struct trf_binary *binary = &image->module->binary;

	*load = (struct load){.module = image->module};
	TRF_EACH(segment, &binary->segments) {
		if (binary->elf && segment->executable &&
		    segment->file_offset < image->file_offset + image->size &&
		    image->file_offset < segment->file_offset + segment->size) {
			load->address = mapping->start - image->file_offset + segment->file_offset -
					(segment->vaddr - binary->segments.items->vaddr);
			return true;
		}
	}
	return false;
}

static bool was_used(const struct trf_trace *trace, const struct trf_mapping *mapping)
{
	return trace->modules.images.items[mapping->image].module->state == TRF_MODULE_READY;
}

static bool is_of_program(const struct trf_mapping *mapping, const struct trf_program_part *program)
{
	return mapping->born_tsc < program->to_tsc && mapping->died_tsc > program->from_tsc;
}

struct claim {
	const struct trf_trace *trace;
	const struct trf_program_part *program;
	const struct load *load;
};

static bool clashes(const struct trf_mapping *other, const void *context)
{
	const struct claim *claim = context;
	const struct trf_trace *trace = claim->trace;
	struct load rival;

	return is_of_program(other, claim->program) &&
	       (was_used(trace, other) ||
		trace->modules.images.items[other->image].module->missing_gaps) &&
	       (!load_of(trace, other, &rival) || rival.module != claim->load->module ||
		rival.address != claim->load->address);
}

static bool note_load(struct saver *saver, const struct trf_space *space,
		      const struct trf_program_part *program, const struct trf_mapping *mapping)
{
	struct load load;

	if (!was_used(saver->trace, mapping) || !is_of_program(mapping, program))
		return true;
	if (load_of(saver->trace, mapping, &load))
		load.is_clashing = trf_space_has_overlap(
			space, (struct trf_vaddr_range){mapping->start, mapping->end}, clashes,
			&(struct claim){saver->trace, program, &load});
	else
		load.is_clashing = true;
	TRF_EACH(known, &saver->loads) {
		if (known->module == load.module && known->address == load.address) {
			known->is_clashing |= load.is_clashing;
			return true;
		}
	}
	return TRF_PUSH(&saver->loads, load);
}

static enum trf_status save_binary(struct saver *saver, const struct trf_module *module)
{
	const char *path = module->path + strspn(module->path, "/");
	uint32_t number = trf_map_get(&saver->copies, (uintptr_t)module);
	bool is_new = !number;
	char name[PATH_MAX];
	struct trf_out out;

	snprintf(name, sizeof(name), "modules/%s", path);
	if (is_new)
		number = *trf_path_name(path) && trf_folder_has_room(&saver->folder, name)
				 ? 1
				 : 2 + saver->copies.count;
	if (number > 1)
		snprintf(name, sizeof(name), "other-modules/%u/%s", number,
			 *trf_path_name(path) && !strstr(trf_path_name(path), "..")
				 ? trf_path_name(path)
				 : "binary");
	trf_json_put_string(&saver->json, "file", name);
	if (!is_new)
		return TRF_OK;
	if (!trf_map_set(&saver->copies, (uintptr_t)module, number))
		return trf_no_memory(saver->error);
	TRF_TRY(trf_folder_create(&saver->folder, name, &out, saver->error));
	trf_out_bytes(&out, (const char *)module->binary.file.data, module->binary.file.size);
	return trf_folder_close_file(&out, saver->error);
}

static enum trf_status save_module(struct saver *saver, const struct load *load)
{
	const struct trf_build_id *id = &load->module->binary.build_id;
	struct trf_json_out *json = &saver->json;

	trf_json_begin(json, NULL, '{');
	TRF_TRY(save_binary(saver, load->module));
	trf_json_put_format(json, "loadAddress", "\"0x%" PRIx64 "\"", load->address);
	trf_json_put_string(json, "systemPath", load->module->path);
	if (id->size) {
		/* As LLDB prints it: with a dash before bytes 4, 6, 8, 10 and 16. */
		trf_json_key(json, "uuid");
		for (unsigned i = 0; i < id->size; i++)
			trf_out_format(json->out, "%s%02X",
				       !i				 ? "\""
				       : strchr("\4\6\10\12\20", (int)i) ? "-"
									 : "",
				       id->bytes[i]);
		trf_out_char(json->out, '"');
	}
	trf_json_end(json, '}');
	return TRF_OK;
}

static bool list_loads(struct saver *saver, const struct trf_thread *first,
		       const struct trf_program_part *program)
{
	saver->loads.count = 0;
	for (const struct trf_space *space = first->space; space; space = space->shared)
		TRF_EACH(index, &space->by_node)
			if (!note_load(saver, space, program, &space->mappings.items[*index]))
				return false;
	return true;
}

static enum trf_status save_modules(struct saver *saver, const struct trf_thread *first,
				    const struct trf_program_part *program)
{
	if (!list_loads(saver, first, program))
		return trf_no_memory(saver->error);
	trf_json_begin(&saver->json, "modules", '[');
	TRF_EACH(load, &saver->loads) {
		if (!load->is_clashing)
			TRF_TRY(save_module(saver, load));
		else if (
			!trf_trace_warn(
				saver->trace,
				"%s is left out of pid %" PRId64
				", and its code is a gap in the bundle: %s",
				load->module->path, first->pid,
				load->address
					? "other code had its addresses at another time, and a bundle's address map cannot change"
					: "a bundle can only name ELF files"))
			return trf_no_memory(saver->error);
	}
	trf_json_end(&saver->json, ']');
	return TRF_OK;
}

/* Nothing, if the thread ran none of the program. */
static enum trf_status save_part(struct saver *saver, const struct trf_thread *thread,
				 const struct trf_program_part *program)
{
	const trf_program_parts *parts = &saver->programs.threads[thread->number];

	if (!parts->count)
		return save_thread(saver, thread, thread->tid, &NO_CUT, &NO_CUT);
	TRF_EACH(part, parts)
		if (part->pid == program->pid)
			return save_thread(saver, thread, part->tid, &part->start,
					   part == TRF_LAST(parts) ? &NO_CUT : &part[1].start);
	return TRF_OK;
}

/* For a process that is saved whole: the times of the execs that replaced some mapped code. */
static void put_execs(struct trf_json_out *json, const struct trf_space *space)
{
	uint32_t execs = 0, count = 0;

	TRF_EACH(change, &space->changes) {
		if (change->execs > execs && space->mappings.count &&
		    space->mappings.items->born_tsc < change->tsc) {
			if (!count++)
				trf_json_begin(json, "ptExecs", '[');
			trf_json_begin(json, NULL, '{');
			trf_json_put_format(json, "tsc", "\"%" PRIu64 "\"", change->tsc);
			trf_json_end(json, '}');
		}
		execs = change->execs;
	}
	if (count)
		trf_json_end(json, ']');
}

static enum trf_status save_program(struct saver *saver, const struct trf_thread *first,
				    const struct trf_program_part *program)
{
	const struct trf_trace *trace = saver->trace;

	trf_json_begin(&saver->json, NULL, '{');
	TRF_TRY(save_modules(saver, first, program));
	trf_json_put_number(&saver->json, "pid", program->pid);
	if (program->pid != (uint32_t)first->pid)
		trf_json_put_number(&saver->json, "ptBeforeExecOfPid", (uint32_t)first->pid);
	if (!saver->programs.threads[first->number].count)
		put_execs(&saver->json, first->space);
	trf_json_begin(&saver->json, "threads", '[');
	for (size_t i = first->number; i < trace->threads.count; i++)
		if (trace->threads.items[i]->pid == first->pid)
			TRF_TRY(save_part(saver, trace->threads.items[i], program));
	trf_json_end(&saver->json, ']');
	trf_json_put_string(&saver->json, "triple", "x86_64--linux");
	trf_json_end(&saver->json, '}');
	return TRF_OK;
}

static struct trf_program_part all_programs(const struct trf_thread *first)
{
	return (struct trf_program_part){.to_tsc = UINT64_MAX, .pid = first->pid};
}

static enum trf_status save_process(struct saver *saver, const struct trf_thread *first)
{
	const struct trf_trace *trace = saver->trace;
	const struct trf_program_part all = all_programs(first);

	if (!saver->programs.threads[first->number].count)
		return save_program(saver, first, &all);
	for (size_t i = first->number; i < trace->threads.count; i++) {
		if (trace->threads.items[i]->pid != first->pid)
			continue;
		TRF_EACH(part, &saver->programs.threads[i]) {
			if (trf_map_get(&saver->saved_pids, part->pid))
				continue;
			if (!trf_map_set(&saver->saved_pids, part->pid, 1))
				return trf_no_memory(saver->error);
			TRF_TRY(save_program(saver, first, part));
		}
	}
	return TRF_OK;
}

static bool split_if_clashing(struct saver *saver, const struct trf_thread *first)
{
	const struct trf_program_part all = all_programs(first);

	if (!list_loads(saver, first, &all))
		return false;
	TRF_EACH(load, &saver->loads)
		if (load->is_clashing && load->address)
			return trf_programs_split(&saver->programs, first);
	return true;
}

static enum trf_status add_thread(struct saver *saver, const struct trf_thread *thread)
{
	uint32_t process =
		TRF_MAP_INTERN(&saver->pids, (uint32_t)thread->pid, &saver->processes, thread);
	uint64_t key = ~trf_pair(thread->pid, thread->tid);

	if (!process)
		return trf_no_memory(saver->error);
	if (thread->space != saver->processes.items[process - 1]->space ||
	    trf_map_get(&saver->pids, key))
		return trf_fail(saver->error, TRF_ERROR_UNSUPPORTED,
				"%s uses pid %" PRId64
				" or one of its tids twice, which a bundle cannot express",
				saver->trace->path, thread->pid);
	return thread->tid < 0 || trf_map_set(&saver->pids, key, 1) ? TRF_OK
								    : trf_no_memory(saver->error);
}

static enum trf_status plan_processes(struct saver *saver)
{
	TRF_EACH(thread, &saver->trace->threads)
		TRF_TRY(add_thread(saver, *thread));

	bool has_memory = trf_programs_init(&saver->programs);
	TRF_EACH(first, &saver->processes)
		has_memory = has_memory && split_if_clashing(saver, *first);
	if (has_memory && saver->programs.split_count)
		has_memory = trf_trace_warn(
			saver->trace,
			"an exec reuses addresses in %zu of the processes, and a bundle's address map cannot change; what ran before such an exec is a process of its own in the bundle, with a pid from %d on",
			saver->programs.split_count, TRF_FIRST_MADE_UP_ID);
	return has_memory ? TRF_OK : trf_no_memory(saver->error);
}

static enum trf_status save_parts(struct saver *saver)
{
	TRF_TRY(plan_processes(saver));
	trf_json_begin(&saver->json, NULL, '{');
	trf_bundle_put_settings(&saver->json, saver->trace);
	if (trf_trace_is_per_cpu(saver->trace))
		TRF_TRY(save_cpus(saver));
	trf_json_begin(&saver->json, "processes", '[');
	TRF_EACH(first, &saver->processes)
		TRF_TRY(save_process(saver, *first));
	trf_json_end(&saver->json, ']');
	trf_json_end(&saver->json, '}');
	return TRF_OK;
}

static enum trf_status save(struct saver *saver)
{
	struct trf_out out;

	TRF_TRY(trf_folder_create(&saver->folder, "trace.json", &out, saver->error));
	saver->json = (struct trf_json_out){.out = &out, .pretty = true};

	enum trf_status status = save_parts(saver);
	saver->json.out = NULL;
	TRF_TRY(trf_folder_close_file(&out, status == TRF_OK ? saver->error : NULL));
	return status;
}

enum trf_status trf_save_bundle(struct trf_trace *trace, const char *folder, bool compact,
				struct trf_error *error)
{
	struct saver saver = {
		.trace = trace, .compact = compact, .programs.trace = trace, .error = error};

	TRF_REQUIRE(trace && folder, error);
	if (!trace->pt->buffers.count ||
	    (trf_trace_is_per_cpu(trace) && !trace->timebase.multiplier))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s has no %s, so it cannot be a bundle", trace->path,
				trace->pt->buffers.count ? "clock for its context switches"
							 : "Intel PT");
	/* Decoding shows which binaries are needed. */
	TRF_TRY(trf_trace_decode(trace, error));
	saver.folder.progress = (struct trf_stage){&trace->monitor, "saving"};
	TRF_TRY(trf_folder_begin(&saver.folder, folder, error));

	enum trf_status status = trf_folder_end(&saver.folder, save(&saver), error);
	free(saver.loads.items);
	trf_map_free(&saver.copies);
	trf_map_free(&saver.pids);
	trf_map_free(&saver.saved_pids);
	free(saver.processes.items);
	trf_programs_free(&saver.programs);
	return status;
}

#include "format/perf/machine.h"

#include "base/text.h"
#include "binary/symbols/running_kernel.h"
#include "format/perf/file/feature.h"

#include <stdio.h>

uint64_t trf_perf_machine_ticks(const struct trf_perf_machine *machine, uint64_t time_ns)
{
	if (machine->clock == TRF_PERF_CLOCK_TSC)
		return trf_ns_to_tsc(&machine->trace->timebase, time_ns);
	return machine->clock == TRF_PERF_CLOCK_NS ? time_ns : 0;
}

static struct trf_perf_process *add_process(struct trf_perf_machine *machine, int32_t pid,
					    uint64_t time_ns)
{
	struct trf_perf_process process = {
		.pid = pid, .space = trf_trace_add_space(machine->trace), .born_ns = time_ns};

	return process.space && TRF_PUSH(&machine->processes, process) &&
			       trf_map_set(&machine->process_of_pid, (uint32_t)pid,
					   machine->processes.count)
		       ? TRF_LAST(&machine->processes)
		       : NULL;
}

static struct trf_perf_process *process_of(struct trf_perf_machine *machine, int32_t pid)
{
	uint32_t found = trf_map_get(&machine->process_of_pid, (uint32_t)pid);

	return found ? &machine->processes.items[found - 1] : add_process(machine, pid, 0);
}

static struct trf_perf_life *life_at(const struct trf_perf_machine *machine, uint32_t number)
{
	return number && machine->lives.items ? &machine->lives.items[number - 1] : NULL;
}

static struct trf_perf_life *latest_life(const struct trf_perf_machine *machine, int32_t tid)
{
	return life_at(machine, trf_map_get(&machine->life_of_tid, (uint32_t)tid));
}

static struct trf_perf_life *add_life(struct trf_perf_machine *machine, struct trf_perf_task task,
				      uint64_t time_ns)
{
	const struct trf_perf_process *process = process_of(machine, task.pid);
	struct trf_perf_life life = {
		.thread = trf_trace_add_thread(machine->trace, task.pid, task.tid,
					       process ? process->space : NULL),
		.born_ns = time_ns,
		.earlier = trf_map_get(&machine->life_of_tid, (uint32_t)task.tid),
	};

	if (!life.thread || !TRF_PUSH(&machine->lives, life) ||
	    !trf_map_set(&machine->life_of_tid, (uint32_t)task.tid, machine->lives.count))
		return NULL;
	if (!task.tid)
		strcpy(life.thread->name, "swapper");
	return TRF_LAST(&machine->lives);
}

static bool may_be(const struct trf_perf_life *life, struct trf_perf_task task)
{
	return life->thread->pid == task.pid || life->thread->pid == -1 || task.pid == -1 ||
	       task.tid == -1;
}

static struct trf_perf_life *life_of(struct trf_perf_machine *machine, struct trf_perf_task task,
				     uint64_t time_ns)
{
	struct trf_perf_life *found = NULL;

	/* The last that was born by then; failing that, the first. */
	for (struct trf_perf_life *life = latest_life(machine, task.tid);
	     life && (!found || found->born_ns > time_ns); life = life_at(machine, life->earlier))
		if (may_be(life, task))
			found = life;
	if (task.tid == -1)
		task.pid = -1;
	if (!found)
		return add_life(machine, task, time_ns);
	if (found->thread->pid == -1 && task.pid != -1) {
		const struct trf_perf_process *process = process_of(machine, task.pid);

		if (!process)
			return NULL;
		found->thread->pid = task.pid;
		found->thread->space = process->space;
	}
	return found;
}

struct trf_thread *trf_perf_machine_thread(struct trf_perf_machine *machine,
					   struct trf_perf_task task, uint64_t time_ns)
{
	const struct trf_perf_life *life = life_of(machine, task, time_ns);

	return life ? life->thread : NULL;
}

static bool take_comm(struct trf_perf_machine *machine, struct trf_perf_record *record,
		      uint64_t time_ns)
{
	struct trf_perf_task task = trf_perf_task_read(&record->body);
	const char *name = trf_read_string(&record->body);

	if (record->body.overrun)
		return true;

	struct trf_perf_life *life = life_of(machine, task, time_ns);
	if (!life)
		return false;
	snprintf(life->thread->name, sizeof(life->thread->name), "%s", name);
	if (!(record->misc & TRF_PERF_MISC_COMM_EXEC))
		return true;
	life->has_exited = false; /* A thread that execs takes over its leader's tid. */

	/*
	 * perf's command is traced from a moment before its exec record, and the trace may have no
	 * later clock reading for long. No earlier code is known, so the new code holds from the
	 * start.
	 */
	uint64_t ticks = trf_perf_machine_ticks(machine, time_ns);
	bool is_first = !life->was_forked && !life->thread->space->mappings.count;
	return trf_space_exec(life->thread->space, is_first ? TRF_MIN(ticks, 1) : ticks);
}

static bool inherit(struct trf_perf_machine *machine, int32_t pid, int32_t parent_pid)
{
	uint32_t parent = trf_map_get(&machine->process_of_pid, (uint32_t)parent_pid);
	struct trf_perf_process *child = process_of(machine, pid);

	if (!child || !parent || child->space->mappings.count)
		return child;
	child->parent = parent;
	return trf_space_inherit(child->space, machine->processes.items[parent - 1].space);
}

static bool take_fork(struct trf_perf_machine *machine, struct trf_perf_record *record,
		      uint64_t time_ns)
{
	struct trf_perf_task parent, task = trf_perf_fork_read(&record->body, &parent);
	struct trf_perf_life *life = latest_life(machine, task.tid);
	bool is_synthetic = record->misc & TRF_PERF_MISC_FORK_SYNTHETIC;
	bool is_process = task.pid == task.tid && task.pid != parent.pid;

	if (record->body.overrun)
		return true;
	/* perf's scan of /proc may have told of this very thread already. */
	if (!life || life->thread->pid != task.pid || life->has_exited ||
	    (life->was_forked && !is_synthetic)) {
		if (is_process && !is_synthetic && !add_process(machine, task.pid, time_ns))
			return false;
		life = add_life(machine, task, time_ns);
	}
	if (!life)
		return false;
	life->was_forked |= !is_synthetic;

	const struct trf_perf_life *maker = latest_life(machine, parent.tid);
	if (maker && maker != life && !*life->thread->name)
		memcpy(life->thread->name, maker->thread->name, sizeof(life->thread->name));
	return !is_process || is_synthetic || inherit(machine, task.pid, parent.pid);
}

static void take_exit(struct trf_perf_machine *machine, struct trf_reader *body)
{
	struct trf_perf_task parent, task = trf_perf_fork_read(body, &parent);
	struct trf_perf_life *life = latest_life(machine, task.tid);

	if (life && !body->overrun)
		life->has_exited = true;
}

static bool is_anonymous(const char *path)
{
	return !*path || TRF_STARTS_WITH(path, "//anon", "/dev/zero", "/anon_hugepage",
					 "/memfd:", "/SYSV", "[heap]", "[stack", "[anon");
}

/* A runtime announces its jitdump by mapping it. The pid is the one that it sees itself under. */
static bool is_jitdump(const char *path)
{
	const char *name = trf_path_name(path);

	return !strncmp(name, "jit-", 4) &&
	       !strcmp(name + 4 + strspn(name + 4, "0123456789"), ".dump");
}

static struct trf_module *anonymous_module(struct trf_perf_machine *machine,
					   struct trf_perf_process *process)
{
	char name[32];

	snprintf(name, sizeof(name), "[anon-%d]", process->pid);
	if (!process->anonymous)
		process->anonymous = trf_modules_get_absent(
			&machine->trace->modules, name, &(struct trf_build_id){0},
			"the code was generated at run time, and the recording does not hold it",
			TRF_REMEDY_GENERATED_CODE);
	return process->anonymous;
}

static bool take_mmap(struct trf_perf_machine *machine, struct trf_perf_record *record,
		      uint64_t time_ns)
{
	struct trf_perf_mmap map = trf_perf_mmap_read(record);

	if (record->body.overrun || !map.is_code || map.is_kernel || trf_perf_is_guest(record))
		return true;

	struct trf_perf_process *process =
		life_of(machine, map.task, time_ns) ? process_of(machine, map.task.pid) : NULL;
	struct trf_module *module;
	if (!process)
		return false;
	if (is_jitdump(map.path)) {
		free(process->jitdump);
		process->jitdump_ns = time_ns;
		return (process->jitdump = strdup(map.path));
	}
	if (is_anonymous(map.path)) {
		module = anonymous_module(machine, process);
		map.file_offset = map.start;
	} else {
		if (!map.build_id.size)
			map.build_id = trf_perf_listed_build_id(machine->header, map.path);
		/* A pipe lists no build ids. A 32-bit process has another vdso, lower down. */
		if (!map.build_id.size && !strcmp(map.path, "[vdso]") && map.start > UINT32_MAX)
			map.build_id = trf_running_vdso_id(machine->header->release);
		/* Old kernels give the vdso's address as its offset. */
		if (*map.path == '[')
			map.file_offset = 0;
		module = trf_modules_get(&machine->trace->modules, map.path, NULL, &map.build_id);
		if (module && map.inode)
			module->inode = !module->inode || module->inode == map.inode ? map.inode
										     : UINT64_MAX;
	}
	return module && trf_space_map(process->space, trf_perf_machine_ticks(machine, time_ns),
				       map.start, map.size, module, map.file_offset);
}

bool trf_perf_machine_take(struct trf_perf_machine *machine, struct trf_perf_record *record,
			   const struct trf_perf_origin *origin)
{
	switch (record->type) {
	case TRF_PERF_COMM:
		return take_comm(machine, record, origin->time_ns);
	case TRF_PERF_FORK:
		return take_fork(machine, record, origin->time_ns);
	case TRF_PERF_EXIT:
		take_exit(machine, &record->body);
		return true;
	case TRF_PERF_MMAP:
	case TRF_PERF_MMAP2:
		return take_mmap(machine, record, origin->time_ns);
	case TRF_PERF_ITRACE_START: /* A thread's own buffer does not name its process. */
		return origin->tid == -1 ||
		       life_of(machine, (struct trf_perf_task){origin->pid, origin->tid},
			       origin->time_ns);
	default:
		return true;
	}
}

void trf_perf_machine_free(struct trf_perf_machine *machine)
{
	TRF_EACH(process, &machine->processes)
		free(process->jitdump);
	free(machine->processes.items);
	free(machine->lives.items);
	trf_map_free(&machine->process_of_pid);
	trf_map_free(&machine->life_of_tid);
}

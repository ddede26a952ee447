/* Keeping generated code, in a jitdump for each process. */
#include "keep.h"

#include "base/file.h"
#include "output.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct jitdump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct jitdump_load {
	uint32_t kind, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t address, code_address, code_size, index;
};

static const char function_name[] = "[generated]";

static void note_failure(struct keeper *keeper)
{
	if (!keeper->file->failure)
		keeper->file->failure = errno;
}

static void close_jitdump(struct keeper *keeper)
{
	if (keeper->jitdump && fclose(keeper->jitdump))
		note_failure(keeper);
	keeper->jitdump = NULL;
}

/* Each recording has a folder of its own: process ids repeat, and NAME.old needs its code too. */
static bool make_folder(struct keeper *keeper)
{
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "%s" JIT_FOLDER_INFIX "XXXXXX",
		 keeper->file->recording->output);
	if (!mkdtemp(name) || !realpath(name, keeper->jit_folder))
		return false;
	perf_file_add_note(keeper->file, JIT_FOLDER_NOTE "%s", strrchr(name, '-') + 1);
	return true;
}

static bool open_jitdump(struct keeper *keeper, const struct program *program)
{
	struct jitdump_header header = {.magic = 0x4a695444,
					.version = 1,
					.size = sizeof(header),
					.machine = EM_X86_64,
					.pid = program->start.pid,
					.time = program->start.time_ns};
	char path[PATH_MAX + 32];

	close_jitdump(keeper);
	if (!*keeper->jit_folder && !make_folder(keeper))
		return false;
	snprintf(path, sizeof(path), "%s/jit-%d.dump", keeper->jit_folder, header.pid);
	keeper->jitdump = fopen(path, "ae");
	keeper->jitdump_pid = program->start.pid;
	if (!keeper->jitdump)
		return false;

	/* A runtime announces its jitdump by mapping it. No program has code at this address. */
	struct mapping marker = {.address = 0x1000, .size = 0x1000, .path = path};
	if (!program->has_jitdump)
		perf_file_add_mapping(keeper->file, program->start, &marker);
	return ftell(keeper->jitdump) || fwrite(&header, sizeof(header), 1, keeper->jitdump) == 1;
}

static struct program *add_program(struct keeper *keeper, struct task start)
{
	start.tid = start.pid;
	if (TRF_PUSH(&keeper->programs, (struct program){.start = start}) &&
	    trf_map_set(&keeper->programs_by_pid, start.pid, keeper->programs.count))
		return TRF_LAST(&keeper->programs);
	note_failure(keeper);
	return NULL;
}

void keep_start_program(struct keeper *keeper, struct task task)
{
	task.time_ns++;
	add_program(keeper, task);
}

/* A runtime that is asked to lists the names of its code in /tmp, where they do not last. */
static void keep_names(struct keeper *keeper, int32_t pid, time_t since)
{
	char source[32], path[PATH_MAX + 32];
	struct trf_file names;
	struct stat file;

	snprintf(source, sizeof(source), "/tmp/perf-%d.map", pid);
	snprintf(path, sizeof(path), "%s/%s", keeper->jit_folder, trf_path_name(source));
	if (stat(source, &file) || file.st_mtime < since ||
	    trf_file_open(source, &names, NULL) != TRF_OK)
		return;

	FILE *copy = fopen(path, "we");
	if (!copy || (names.size && fwrite(names.data, names.size, 1, copy) != 1))
		note_failure(keeper);
	if (copy && fclose(copy))
		note_failure(keeper);
	trf_file_close(&names);
}

void keep_finish(struct keeper *keeper, time_t since)
{
	close_jitdump(keeper);
	TRF_EACH(program, &keeper->programs)
		if (*keeper->jit_folder)
			keep_names(keeper, program->start.pid, since);
	free(keeper->programs.items);
	trf_map_free(&keeper->programs_by_pid);
}

void keep_generated(struct keeper *keeper, struct task task, uint64_t address, const void *code,
		    size_t size)
{
	if (keeper->file->is_device)
		return;

	uint32_t number = trf_map_get(&keeper->programs_by_pid, task.pid);
	struct program *program =
		number ? &keeper->programs.items[number - 1] : add_program(keeper, task);

	if (!program ||
	    ((!program->has_jitdump || !keeper->jitdump || keeper->jitdump_pid != task.pid) &&
	     !open_jitdump(keeper, program))) {
		note_failure(keeper);
		return;
	}
	program->has_jitdump = true;
	/* Decoders look for generated code only where no file is mapped. */
	perf_file_add_mapping(keeper->file, task,
			      &(struct mapping){address, size, address, .path = "//anon"});

	struct jitdump_load load = {
		.size = sizeof(load) + sizeof(function_name) + size,
		.time = task.time_ns,
		.pid = task.pid,
		.tid = task.tid,
		.address = address,
		.code_address = address,
		.code_size = size,
		.index = keeper->jit_loads++,
	};
	if (fwrite(&load, sizeof(load), 1, keeper->jitdump) != 1 ||
	    fwrite(function_name, sizeof(function_name), 1, keeper->jitdump) != 1 ||
	    fwrite(code, size, 1, keeper->jitdump) != 1)
		note_failure(keeper);
	keeper->jit_bytes += load.size;
}

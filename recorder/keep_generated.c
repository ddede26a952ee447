#include "keep.h"

#include "session.h"

#include <elf.h>
#include <errno.h>
#include <string.h>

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

enum { NOT_ANNOUNCED = 1, ANNOUNCED };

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

	snprintf(name, sizeof(name), "%s.jit-XXXXXX", keeper->file->recording->output);
	return mkdtemp(name) && realpath(name, keeper->jit_folder);
}

static bool open_jitdump(struct keeper *keeper, struct task task)
{
	char path[PATH_MAX + 32];

	close_jitdump(keeper);
	if (!*keeper->jit_folder && !make_folder(keeper))
		return false;
	snprintf(path, sizeof(path), "%s/jit-%d.dump", keeper->jit_folder, task.pid);
	keeper->jitdump = fopen(path, "ae");
	keeper->jitdump_pid = task.pid;
	if (!keeper->jitdump)
		return false;

	/* A runtime announces its jitdump by mapping it. No program has code at this address. */
	struct mapping marker = {.address = 0x1000, .size = 0x1000, .path = path};
	if (trf_map_get(&keeper->announcements, task.pid) != ANNOUNCED)
		perf_file_add_mapping(keeper->file, task, &marker);

	struct jitdump_header header = {.magic = 0x4a695444,
					.version = 1,
					.size = sizeof(header),
					.machine = EM_X86_64,
					.pid = task.pid,
					.time = session_clock()};
	return trf_map_set(&keeper->announcements, task.pid, ANNOUNCED) &&
	       (ftell(keeper->jitdump) || fwrite(&header, sizeof(header), 1, keeper->jitdump) == 1);
}

void keep_start_program(struct keeper *keeper, int32_t pid)
{
	if (!trf_map_get(&keeper->announcements, pid))
		return;
	close_jitdump(keeper);
	if (!trf_map_set(&keeper->announcements, pid, NOT_ANNOUNCED))
		note_failure(keeper);
}

void keep_finish(struct keeper *keeper)
{
	close_jitdump(keeper);
	trf_map_free(&keeper->announcements);
	trf_map_free(&keeper->binaries);
}

void keep_generated(struct keeper *keeper, struct task task, uint64_t address, const void *code,
		    size_t size)
{
	if ((!keeper->jitdump || keeper->jitdump_pid != task.pid) && !open_jitdump(keeper, task)) {
		note_failure(keeper);
		return;
	}

	struct jitdump_load load = {
		.size = sizeof(load) + sizeof(function_name) + size,
		.time = session_clock(),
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

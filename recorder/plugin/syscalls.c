/* The system calls that bear on a recording: of processes, mappings, names and signals. */
#include "plugin.h"

#include "launch.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>

static __thread uint64_t arguments[6];

static bool is_string(const char *text)
{
	for (size_t size;; text += size) {
		size = PAGE - (uintptr_t)text % PAGE;
		if (!is_readable(text + size - sizeof(uint64_t)))
			return false;
		if (memchr(text, 0, size))
			return true;
	}
}

/* The program's list of strings with the host's addresses, to be freed; NULL if it is unsound. */
static char **read_strings(uint64_t address)
{
	const uint64_t *list = guest_memory(address);
	size_t count = 0;

	for (; address; count++) {
		if (!is_readable(&list[count]))
			return NULL;
		if (!list[count])
			break;
		if (!is_string(guest_memory(list[count])))
			return NULL;
	}

	char **strings = calloc(count + 1, sizeof(*strings));
	for (size_t i = 0; strings && i < count; i++)
		strings[i] = guest_memory(list[i]);
	return strings;
}

static bool names_own_program(const char *path)
{
	char by_pid[32];

	snprintf(by_pid, sizeof(by_pid), "/proc/%d/exe", process.pid);
	return !strcmp(path, "/proc/self/exe") || !strcmp(path, by_pid);
}

/* Not so after a change of user, root folder or IPC namespace. */
static bool can_reach_session(void)
{
	struct shmid_ds memory;

	return !shmctl(process.session_id, IPC_STAT, &memory) &&
	       (memory.shm_perm.uid == geteuid() || !geteuid()) &&
	       !access(process.session->plugin, R_OK);
}

/* QEMU would run the new program natively. If this returns, it does, or reports the error. */
static void follow_exec(const char *path, uint64_t argv, uint64_t envp)
{
	struct slot *slot = channel_slot();
	struct program program;

	if (!slot)
		return;

	enum program_kind kind =
		program_resolve(names_own_program(path) ? process.program : path, &program);
	char **words = read_strings(argv), **variables = read_strings(envp);
	if (kind == PROGRAM_EMULATED && can_reach_session() && words && variables) {
		slot->is_in_exec = true;
		program_launch(&program, words, variables, process.session, process.session_id);
		slot->is_in_exec = false;
	}
	if (kind != PROGRAM_INVALID && words && variables) {
		snprintf(slot->request.data, REQUEST_BYTES, "%s", path);
		channel_request(REQUEST_UNTRACED);
	}
	free(words);
	free(variables);
}

static void follow_exec_at(int folder, const char *name, uint64_t argv, uint64_t envp)
{
	char path[PATH_MAX];

	if (!is_string(name))
		return;
	if (folder == AT_FDCWD || *name == '/')
		follow_exec(name, argv, envp);
	else if (snprintf(path, sizeof(path), "/proc/self/fd/%d%s%s", folder, *name ? "/" : "",
			  name) < (int)sizeof(path))
		follow_exec(path, argv, envp);
}

void syscall_on_entry(qemu_id id, unsigned cpu, int64_t number, uint64_t a1, uint64_t a2,
		      uint64_t a3, uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8)
{
	(void)id, (void)cpu, (void)a7, (void)a8;
	memcpy(arguments, (uint64_t[]){a1, a2, a3, a4, a5, a6}, sizeof(arguments));
	flow_on_syscall();
	if (number == SYS_execve)
		follow_exec_at(AT_FDCWD, guest_memory(a1), a2, a3);
	else if (number == SYS_execveat)
		follow_exec_at(a1, guest_memory(a2), a3, a4);
	else if (number == SYS_munmap || number == SYS_mremap)
		code_forget(a1, a2); /* Now, before another thread can map something there. */
	else if (number == SYS_rt_sigaction && a1 < NSIG && a2 && is_readable(guest_memory(a2)))
		memcpy(&process.signal_handlers[a1], guest_memory(a2), sizeof(uint64_t));
}

static void after_fork(int64_t result)
{
	if (result > 0) {
		channel_await_child(result);
	} else if (getpid() != process.pid) {
		flow_after_fork();
		channel_after_fork();
	}
}

static void after_mmap(uint64_t address)
{
	uint64_t size = arguments[1], flags = arguments[3];

	code_forget(address, size);
	if (arguments[2] & PROT_EXEC && !(flags & MAP_ANONYMOUS))
		code_expect(address, size, (int)arguments[4], arguments[5], !(flags & MAP_SHARED));
}

static void report_name(void)
{
	struct slot *slot = channel_slot();

	if (slot && !prctl(PR_GET_NAME, slot->request.data))
		channel_request(REQUEST_RENAME);
}

void syscall_on_return(qemu_id id, unsigned cpu, int64_t number, int64_t result)
{
	(void)id, (void)cpu;
	if (result < 0)
		return;
	if (number == SYS_fork || number == SYS_vfork ||
	    (number == SYS_clone && !(arguments[0] & CLONE_THREAD)))
		after_fork(result);
	else if (number == SYS_mmap)
		after_mmap(result);
	else if (number == SYS_mremap)
		code_forget(result, arguments[2]);
	else if (number == SYS_prctl && arguments[0] == PR_SET_NAME)
		report_name();
}

/* The entry points: QEMU loads this library as a plug-in, after the loader has preloaded it. */
#include "plugin.h"

#include "base/map.h"
#include "base/vector.h"
#include "launch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>

struct process process = {.session_id = -1};
int qemu_plugin_version = 1;

static void take_variable(const char *name, char *value, size_t size)
{
	const char *text = getenv(name);

	snprintf(value, size, "%s", text ? text : "");
	unsetenv(name);
}

/* Runs before QEMU copies the environment for the program. */
__attribute__((constructor)) static void restore_environment(void)
{
	char id[16];

	if (qemu_plugin_scoreboard_new)
		qemu_plugin_version = 2;
	take_variable(LAUNCH_SESSION, id, sizeof(id));
	if (!*id)
		return;
	process.session_id = strtol(id, NULL, 10);
	take_variable(LAUNCH_PROGRAM, process.program, sizeof(process.program));
	take_variable(LAUNCH_NAME, process.name, sizeof(process.name));
	unsetenv("LD_PRELOAD");
	unsetenv("LD_LIBRARY_PATH");
	for (char **variable = environ; *variable; variable++)
		if (!strncmp(*variable, LAUNCH_HIDDEN, strlen(LAUNCH_HIDDEN)))
			*variable += strlen(LAUNCH_HIDDEN);
}

/*
 * QEMU 7 tells no plug-in of a fatal signal. It ends by calling kill() on itself, from the thread
 * that took the signal; the program's own calls do not come this way.
 */
EXPORTED int kill(pid_t pid, int sig)
{
	if (process.session && sig && pid == process.pid)
		flow_on_fatal_signal(sig);
	return syscall(SYS_kill, pid, sig);
}

/* The kernel reads a signal set before it rejects the operation. */
bool is_readable(const void *word)
{
	return word && syscall(SYS_rt_sigprocmask, -1, word, NULL, 8) && errno != EFAULT;
}

static void add_instruction(struct block *block, size_t size)
{
	block->hash = block->hash * HASH_PRIME + block->next;
	block->hash_scale *= HASH_PRIME;
	block->sizes[block->count++] = size;
	block->next += size;
}

static void describe_block(struct block *block, const struct qemu_block *translated, size_t count)
{
	struct trf_x86_instruction last;
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		size = qemu_plugin_insn_size(qemu_plugin_tb_get_insn(translated, i));
		if (i + 1 < count)
			add_instruction(block, size);
	}
	/*
	 * QEMU lists the first bytes of an instruction that is invalid or runs in the next block.
	 */
	if (trf_x86_decode(guest_memory(block->next), size, TRF_X86_64, &last)) {
		add_instruction(block, size);
		block->flow = last.flow;
		block->target = block->next + last.displacement;
	}
}

/* A decoder looks up the code that a call returns to as early as the call. */
static size_t return_point_size(const struct block *block)
{
	struct trf_x86_instruction next;
	size_t rest_of_page = -block->next % PAGE;

	if (block->flow != TRF_X86_CALL && block->flow != TRF_X86_INDIRECT_CALL)
		return 0;
	return rest_of_page && trf_x86_decode(guest_memory(block->next), rest_of_page, TRF_X86_64,
					      &next)
		       ? next.size
		       : 0;
}

/*
 * A thread refers to its last block after QEMU has dropped it, so none is freed; but code that is
 * translated again gets the same one. QEMU translates in one thread at a time.
 */
static struct block *intern(struct block *block)
{
	static TRF_VECTOR(struct block *) blocks;
	static struct trf_map numbers;
	size_t size = sizeof(*block) + block->count;
	uint64_t key = trf_hash_bytes(block, size, 0);
	uint32_t number = trf_map_get(&numbers, key);
	struct block *known = number ? blocks.items[number - 1] : NULL;

	if (known && known->count == block->count && !memcmp(known, block, size)) {
		free(block);
		return known;
	}
	if (!TRF_PUSH(&blocks, block) || !trf_map_set(&numbers, key, blocks.count))
		abort();
	return block;
}

static void on_translate(qemu_id id, struct qemu_block *translated)
{
	size_t count = qemu_plugin_tb_n_insns(translated);
	const struct qemu_instruction *first = qemu_plugin_tb_get_insn(translated, 0);
	uintptr_t host_address = (uintptr_t)qemu_plugin_insn_haddr(first);
	struct block *block = calloc(1, sizeof(*block) + count);

	(void)id;
	if (!block)
		abort(); /* As QEMU does. */
	block->first = block->next = qemu_plugin_insn_vaddr(first);
	block->hash_scale = 1;
	if ((int64_t)block->first >= 0) { /* The vsyscall page has no instructions. */
		if (host_address)
			process.guest_base = host_address - block->first;
		describe_block(block, translated, count);

		/* A decoder may lose track of generated code, so returns to it are spelled out. */
		size_t size = block->next - block->first + return_point_size(block);
		block->link = code_report(block->first, size) ? UINT64_MAX : block->next;
	}
	qemu_plugin_register_vcpu_tb_exec_cb(
		translated, process.session->counts ? flow_on_counted_block : flow_on_block, 0,
		intern(block));
}

int qemu_plugin_install(qemu_id id, const void *info, int argc, char **argv)
{
	void *session = shmat(process.session_id, NULL, 0);

	(void)info, (void)argc, (void)argv;
	if ((intptr_t)session == -1)
		return 0; /* The recording has ended, and the program goes on. */
	process.session = session;
	process.pid = getpid();
	prctl(PR_SET_NAME, process.name);
	code_install();
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	qemu_plugin_register_vcpu_syscall_cb(id, syscall_on_entry);
	qemu_plugin_register_vcpu_syscall_ret_cb(id, syscall_on_return);
	return 0;
}

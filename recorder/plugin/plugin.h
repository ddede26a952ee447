/* What the parts of the plug-in share. There is one copy in each recorded process. */
#ifndef TRF_RECORDER_PLUGIN_H
#define TRF_RECORDER_PLUGIN_H

#include "code/x86.h"
#include "qemu.h"
#include "session.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

/* Instructions that QEMU translated together. Only the last can branch. */
struct block {
	uint64_t first, next, target;
	uint64_t link; /* What a call pushes on the CPU's stack of returns. */
	enum trf_x86_flow flow;
	uint32_t count;
	uint64_t hash, hash_scale; /* Its whole effect on a thread's hash. */
	uint8_t sizes[];
};

#define HASH_PRIME UINT64_C(1099511628211)

enum { PAGE = 4096 };

struct process {
	struct session *session;
	int session_id;
	pid_t pid;
	char program[PATH_MAX], name[THREAD_NAME_BYTES];
	uintptr_t guest_base;	  /* The host's address for the program's address 0. */
	atomic_uint code_version; /* Rises when the collector learns of more code. */
	uint64_t signal_handlers[NSIG];
};

extern struct process process;

static inline void *guest_memory(uint64_t address)
{
	return (void *)(process.guest_base + address); /* NOLINT(performance-no-int-to-ptr) */
}

bool is_readable(const void *word);

/* channel.c: the calling thread's slot, or NULL if it is not being recorded. */
struct slot *channel_slot(void);
void channel_after_fork(void);
void channel_await_child(pid_t child);

/* Waits until the request in the slot is served. False if the collector is gone. */
bool channel_request(enum request_kind kind);

/* code.c: tells the collector where the bytes at @p address come from, unless it knows. */
void code_install(void);
bool code_report(uint64_t address, size_t size); /* True for generated code. */
void code_forget(uint64_t address, uint64_t size);

/* A file's code was just mapped. To look it up later would mean reading the list of all mappings.
 */
void code_expect(uint64_t address, uint64_t size, int descriptor, uint64_t offset, bool is_private);

/* flow.c: the calling thread's packets. */
qemu_run_callback flow_on_block, flow_on_counted_block;
void flow_on_syscall(void);
void flow_on_fatal_signal(int signal);
void flow_after_fork(void);

/* syscalls.c */
qemu_syscall_callback syscall_on_entry;
qemu_return_callback syscall_on_return;

#pragma GCC visibility pop

#endif

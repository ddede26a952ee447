/*
 * Carrying the runtime through exec. The kernel starts the real program, and ptrace holds it just
 * long enough to load the runtime before its first instruction.
 */
#include "collector.h"

#include "image.h"
#include "runtime/layout.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CODE_SEGMENT_64 = 0x33, LOADER_WORDS = 32 };

bool follow_exec(pid_t tid)
{
	return !ptrace(PTRACE_SEIZE, tid, 0L, (long)PTRACE_O_TRACEEXEC);
}

static int event_of(int wait_status)
{
	return wait_status >> 16;
}

/* Waits for a stop. A death is left for whoever waits for the command. */
static bool await_stop(pid_t tid, int *wait_status)
{
	siginfo_t info;

	return !waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL) &&
	       info.si_code == CLD_TRAPPED && waitpid(tid, wait_status, __WALL) == tid;
}

void follow_cancel(pid_t tid)
{
	int status;

	if (!ptrace(PTRACE_INTERRUPT, tid, 0L, 0L) && await_stop(tid, &status))
		ptrace(PTRACE_DETACH, tid, 0L, event_of(status) ? 0L : (long)WSTOPSIG(status));
}

bool follow_pass_stop(pid_t tid, int wait_status)
{
	long signal = WSTOPSIG(wait_status);

	if (event_of(wait_status) == PTRACE_EVENT_EXEC)
		return false;
	if (event_of(wait_status) != PTRACE_EVENT_STOP)
		ptrace(PTRACE_CONT, tid, 0L, signal);
	else
		ptrace(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, tid, 0L, 0L);
	return true;
}

bool follow_release(pid_t pid)
{
	return !ptrace(PTRACE_DETACH, pid, 0L, 0L);
}

/* Afterwards @p words are what the program had there. */
static bool exchange_code(pid_t pid, uint64_t address, long *words, size_t count)
{
	for (size_t i = 0; i < count; i++, address += sizeof(long)) {
		errno = 0;

		long old = ptrace(PTRACE_PEEKTEXT, pid, address, 0L);
		if (errno || ptrace(PTRACE_POKETEXT, pid, address, words[i]))
			return false;
		words[i] = old;
	}
	return true;
}

/* Only SIGSTOP and a stray SIGTRAP can come first. The program gets the former once it is let go.
 */
static bool run_to_trap(pid_t pid, struct user_regs_struct *registers, uint64_t trap_end)
{
	bool must_stop = false;
	int status;

	if (ptrace(PTRACE_SETREGS, pid, 0L, registers))
		return false;
	do {
		if (ptrace(PTRACE_CONT, pid, 0L, 0L) || !await_stop(pid, &status) ||
		    ptrace(PTRACE_GETREGS, pid, 0L, registers))
			return false;
		must_stop |= WSTOPSIG(status) == SIGSTOP;
	} while (registers->rip != trap_end && (WSTOPSIG(status) == SIGSTOP || event_of(status)));
	if (must_stop)
		kill(pid, SIGSTOP);
	return registers->rip == trap_end;
}

/* The loader borrows the start of the page that has the program's first instruction. */
static bool load_runtime(const struct collector *collector, pid_t pid,
			 struct user_regs_struct *registers)
{
	long words[LOADER_WORDS] = {0};
	uint64_t page = registers->rip / PAGE * PAGE,
		 image_bytes = runtime_image_end - runtime_image;
	size_t code_bytes = loader_end - loader;

	memcpy(words, loader, code_bytes);

	int path_bytes = snprintf((char *)words + code_bytes, sizeof(words) - code_bytes,
				  "/proc/%d/fd/%d", getpid(), collector->session_file);
	size_t count = (code_bytes + path_bytes) / sizeof(long) + 1;
	registers->rip = page;
	memcpy(&registers->r12, runtime_image, sizeof(registers->r12));
	registers->r13 = image_bytes;
	registers->r14 = IMAGE_OFFSET;
	if (!exchange_code(pid, page, words, count))
		return false;

	bool has_run = run_to_trap(pid, registers, page + code_bytes);
	return exchange_code(pid, page, words, count) && has_run && registers->r13 == image_bytes &&
	       !(registers->rbp % PAGE);
}

/* Ends the process's old threads. Returns its main thread, if @p is_followed and it was there. */
static struct member *end_old_program(struct collector *collector, pid_t pid, bool is_followed)
{
	struct member *heir = NULL;
	uint32_t index = 0;

	for (struct member *member;
	     (member = collector_next(collector, &collector->session->taken, &index));) {
		struct slot *slot = member->slot;

		if (slot->pid != pid)
			continue;
		pthread_mutex_lock(&member->lock);
		if (slot->pid == pid && slot->tid == pid && !slot->has_ended && is_followed) {
			member_drain(collector, member);
			slot->count = member->last.count;
			slot->hash = member->last.hash;
			heir = member;
		} else if (slot->pid == pid) {
			member_end(collector, member);
		}
		pthread_mutex_unlock(&member->lock);
	}
	return heir;
}

bool follow_enter(struct collector *collector, pid_t pid, enum unrecorded_reason *reason)
{
	const uint64_t all_but_trap = ~(UINT64_C(1) << (SIGTRAP - 1)), all = UINT64_MAX;
	struct user_regs_struct start = {0}, loaded;
	uint64_t mask = 0;

	ptrace(PTRACE_GETREGS, pid, 0L, &start);
	ptrace(PTRACE_GETSIGMASK, pid, sizeof(mask), &mask);
	ptrace(PTRACE_SETSIGMASK, pid, sizeof(mask), &all_but_trap);
	start.rax = 0;
	loaded = start;
	*reason = start.cs == CODE_SEGMENT_64 ? UNRECORDED_NO_ENTRY : UNRECORDED_32_BIT;

	bool is_loaded = start.cs == CODE_SEGMENT_64 && load_runtime(collector, pid, &loaded);
	const struct member *heir = end_old_program(collector, pid, is_loaded);
	uint32_t index = heir ? heir->index : 0;
	if (is_loaded && !heir && !slot_claim(collector->session, &index)) {
		*reason = UNRECORDED_MEMORY;
		is_loaded = false;
	}
	if (is_loaded) { /* The arguments of start_program(). */
		start.rdi = loaded.rbp;
		start.rsi = start.rip;
		start.rdx = start.rsp;
		start.rcx = mask;
		start.r8 = index;
		start.rip = loaded.rbx + IMAGE_ENTRY;
	}
	ptrace(PTRACE_SETREGS, pid, 0L, &start);
	ptrace(PTRACE_SETSIGMASK, pid, sizeof(mask), is_loaded ? &all : &mask);
	return is_loaded;
}

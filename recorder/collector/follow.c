/*
 * Carrying the runtime through exec. The kernel starts the real program, and ptrace holds it just
 * long enough to load the runtime before its first instruction.
 */
#include "collector.h"

#include "command.h"
#include "image.h"
#include "padding.h"
#include "runtime/layout.h"
#include "shared/arrival.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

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

bool follow_release(pid_t pid)
{
	return !ptrace(PTRACE_DETACH, pid, 0L, 0L);
}

/* Only SIGSTOP and a stray SIGURG can come first. The program gets them once it is let go. */
static bool run_to_trap(pid_t pid, struct user_regs_struct *registers, uint64_t trap_end)
{
	const uint64_t all_but_trap = ~(UINT64_C(1) << (SIGURG - 1));
	bool must_stop = false, has_stray = false;
	int status;

	if (ptrace(PTRACE_SETREGS, pid, 0L, registers) ||
	    ptrace(PTRACE_SETSIGMASK, pid, sizeof(all_but_trap), &all_but_trap))
		return false;
	do {
		if (ptrace(PTRACE_CONT, pid, 0L, 0L) || !await_stop(pid, &status) ||
		    ptrace(PTRACE_GETREGS, pid, 0L, registers))
			return false;
		must_stop |= WSTOPSIG(status) == SIGSTOP;
		has_stray |= WSTOPSIG(status) == SIGURG && registers->rip != trap_end;
	} while (registers->rip != trap_end &&
		 (WSTOPSIG(status) == SIGSTOP || WSTOPSIG(status) == SIGURG || event_of(status)));
	if (must_stop)
		kill(pid, SIGSTOP);
	if (has_stray)
		kill(pid, SIGURG);
	return registers->rip == trap_end;
}

/* With no padding to be had, the loader borrows the page of the program's first instruction. */
static bool load_runtime(const struct collector *collector, pid_t pid, uint64_t mask,
			 struct user_regs_struct *registers, struct borrowed *borrowed)
{
	const struct farewell farewell = {.mask = mask, .rip = registers->rip};
	uint64_t room = padding_find(pid), image_bytes = runtime_image_end - runtime_image;
	size_t code_bytes = loader_end - loader, path_offset = code_bytes + sizeof(farewell);
	char code[PADDING_BYTES] = "";

	memcpy(code, loader, code_bytes);
	memcpy(code + code_bytes, &farewell, sizeof(farewell));
	snprintf(code + path_offset, sizeof(code) - path_offset, "/proc/%d/fd/%d", getpid(),
		 collector->session_file);
	registers->rip = room ? room : registers->rip / PAGE * PAGE;
	memcpy(&registers->r12, runtime_image, sizeof(registers->r12));
	registers->r13 = image_bytes;
	registers->r14 = IMAGE_OFFSET;
	return padding_borrow(borrowed, pid, registers->rip, code) &&
	       run_to_trap(pid, registers, registers->rip + (loader_trap - loader)) &&
	       registers->r13 == image_bytes && !(registers->rbp % PAGE);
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
	const uint64_t all = UINT64_MAX;
	struct borrowed borrowed = {0};
	struct user_regs_struct start = {0}, loaded;
	uint64_t mask = 0;

	ptrace(PTRACE_GETREGS, pid, 0L, &start);
	ptrace(PTRACE_GETSIGMASK, pid, sizeof(mask), &mask);
	start.rax = 0;
	loaded = start;
	*reason = start.cs == CODE_SEGMENT_64 ? UNRECORDED_NO_ENTRY : UNRECORDED_32_BIT;

	bool is_loaded = start.cs == CODE_SEGMENT_64 &&
			 load_runtime(collector, pid, mask, &loaded, &borrowed);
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
	/* In this order, the process can go on whenever the collector dies. */
	ptrace(PTRACE_SETSIGMASK, pid, sizeof(mask), is_loaded ? &all : &mask);
	ptrace(PTRACE_SETREGS, pid, 0L, &start);
	padding_give_back(&borrowed);
	return is_loaded;
}

static void enter_program(struct collector *collector, pid_t pid)
{
	char link[32], path[PATH_MAX] = "";
	enum unrecorded_reason reason;
	bool is_entered = follow_enter(collector, pid, &reason);

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	if (!is_entered && readlink(link, path, sizeof(path) - 1) < 0)
		snprintf(path, sizeof(path), "process %d", pid);
	if (follow_release(pid) && !is_entered) {
		pthread_mutex_lock(&collector->lock);
		warn_unrecorded(collector, path, reason);
		pthread_mutex_unlock(&collector->lock);
	}
}

bool follow_take_events(struct collector *collector, pid_t command, int *wait_status)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
		if (WIFSTOPPED(status) && !pass_stop(pid, status))
			enter_program(collector, pid);
		if (!WIFSTOPPED(status) && pid == command) {
			*wait_status = status;
			return true;
		}
	}
	return false;
}

#include "hardware/breakpoints.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
	CONTROL_REGISTER = 7,
	FOLLOWING = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
		    PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT,
};

struct followed_thread {
	pid_t tid;
	struct entries entries;
	uint64_t return_address, return_slot; /* Of the outermost call that is under way, or 0. */
};

static struct followed_thread *find_thread(struct breakpoints *all, pid_t tid)
{
	TRF_EACH(thread, &all->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

static struct followed_thread *add_thread(struct breakpoints *all, pid_t tid)
{
	return TRF_PUSH(&all->threads, (struct followed_thread){.tid = tid})
		       ? TRF_LAST(&all->threads)
		       : NULL;
}

static void forget(struct breakpoints *all, pid_t tid)
{
	struct followed_thread *thread = find_thread(all, tid);

	if (thread)
		*thread = all->threads.items[--all->threads.count];
}

static bool set_register(pid_t tid, unsigned number, uint64_t value)
{
	return !ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, u_debugreg[number]), value);
}

static bool arm(const struct followed_thread *thread)
{
	const uint64_t addresses[] = {thread->entries.addresses[0], thread->entries.addresses[1],
				      thread->entries.loader, thread->return_address};
	uint64_t enabled = 0;

	for (unsigned i = 0; i < TRF_COUNT(addresses); i++) {
		if (addresses[i] && !set_register(thread->tid, i, addresses[i]))
			return false;
		enabled |= (uint64_t)(addresses[i] != 0) << 2 * i;
	}
	return set_register(thread->tid, CONTROL_REGISTER, enabled);
}

/* Only a stopped thread's registers can be set. */
static void interrupt_others(struct breakpoints *all, pid_t tid)
{
	TRF_EACH(thread, &all->threads)
		if (thread->tid != tid)
			ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

static enum trf_status check_count(struct entries entries, struct trf_error *error)
{
	if (entries.has_go)
		return trf_fail(
			error, TRF_ERROR_UNSUPPORTED,
			"a breakpoint cannot follow a call of Go's, which moves between stacks and threads");
	return entries.count <= MAX_ENTRIES
		       ? TRF_OK
		       : trf_fail(error, TRF_ERROR_UNSUPPORTED,
				  "--trigger matches %u functions, and the CPU can watch only %d",
				  entries.count, MAX_ENTRIES);
}

enum trf_status breakpoints_adopt(struct breakpoints *all, pid_t pid, struct trf_error *error)
{
	struct followed_thread *thread = add_thread(all, pid);

	if (!thread)
		return trf_no_memory(error);
	thread->entries = find_entries(&all->finder, pid);
	TRF_TRY(check_count(thread->entries, error));
	if (ptrace(PTRACE_SETOPTIONS, pid, 0, (long)FOLLOWING) || !arm(thread))
		return trf_fail(error, TRF_ERROR_UNSUPPORTED, "cannot set a breakpoint: %m");
	return TRF_OK;
}

/* Returns how many were new. One that a followed thread has made is refused, and comes anyway. */
static size_t seize_threads(struct breakpoints *all, pid_t pid)
{
	size_t before = all->threads.count;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		pid_t tid = strtol(entry->d_name, NULL, 10);

		if (tid && !find_thread(all, tid) && add_thread(all, tid) &&
		    ptrace(PTRACE_SEIZE, tid, 0, (long)FOLLOWING))
			forget(all, tid);
	}
	if (folder)
		closedir(folder);
	return all->threads.count - before;
}

enum trf_status breakpoints_attach(struct breakpoints *all, pid_t pid, struct trf_error *error)
{
	/* Reading the symbols now keeps the threads' first stops short. */
	TRF_TRY(check_count(find_entries(&all->finder, pid), error));
	if (!add_thread(all, pid) || ptrace(PTRACE_SEIZE, pid, 0, (long)FOLLOWING)) {
		forget(all, pid);
		return trf_fail(error, TRF_ERROR_IO,
				"cannot set a breakpoint in process %d with ptrace: %m", pid);
	}
	while (seize_threads(all, pid))
		;
	interrupt_others(all, 0);
	return TRF_OK;
}

static uint64_t peek(pid_t tid, uint64_t address)
{
	return ptrace(PTRACE_PEEKDATA, tid, address, 0);
}

static bool take_hit(struct breakpoints *all, struct followed_thread *thread)
{
	struct entries before = thread->entries;
	struct user_regs_struct now;

	if (ptrace(PTRACE_GETREGS, thread->tid, 0, &now))
		return false;

	/* A call that longjmp or an exception has ended has lost its place on the stack. */
	bool is_pending = thread->return_address &&
			  peek(thread->tid, thread->return_slot) == thread->return_address;
	if (is_pending && now.rip == thread->return_address && now.rsp > thread->return_slot) {
		thread->return_address = 0;
		return true;
	}
	if (now.rip == before.loader) {
		thread->entries = find_entries(&all->finder, thread->tid);
		if (memcmp(before.addresses, thread->entries.addresses, sizeof(before.addresses)) !=
		    0)
			interrupt_others(all, thread->tid);
	}

	bool is_inside = is_pending && now.rsp < thread->return_slot;
	if (!is_inside && (now.rip == before.addresses[0] || now.rip == before.addresses[1])) {
		thread->return_slot = now.rsp;
		thread->return_address = peek(thread->tid, now.rsp);
	}
	return false;
}

static bool is_hit(const siginfo_t *info)
{
	return info->si_signo == SIGTRAP && info->si_code == TRAP_HWBKPT;
}

static bool has_queued_hit(pid_t tid)
{
	struct __ptrace_peeksiginfo_args next = {.nr = 1};
	siginfo_t info;

	for (; ptrace(PTRACE_PEEKSIGINFO, tid, &next, &info) == 1; next.off++)
		if (is_hit(&info))
			return true;
	return false;
}

static void detach(struct breakpoints *all, pid_t tid, long signal)
{
	set_register(tid, CONTROL_REGISTER, 0);
	ptrace(PTRACE_DETACH, tid, 0, signal);
	forget(all, tid);
}

static void go_on(struct breakpoints *all, pid_t tid, long signal, bool stays_stopped)
{
	const struct followed_thread *thread = find_thread(all, tid);

	/* A breakpoint's signal would kill a thread that is no longer followed. */
	if (all->is_releasing && thread && has_queued_hit(tid)) {
		ptrace(PTRACE_CONT, tid, 0, signal);
	} else if (all->is_releasing || !thread) {
		all->has_missed |= !all->is_releasing;
		detach(all, tid, signal);
	} else {
		all->has_missed |=
			(!arm(thread) && errno != ESRCH) || thread->entries.count > MAX_ENTRIES;
		ptrace(stays_stopped ? PTRACE_LISTEN : PTRACE_CONT, tid, 0, signal);
	}
}

void breakpoints_resume(struct breakpoints *all, pid_t tid)
{
	go_on(all, tid, 0, false);
}

bool breakpoints_take(struct breakpoints *all, pid_t tid, int wait_status)
{
	int event = wait_status >> 16, signal = WSTOPSIG(wait_status);
	unsigned long former_tid;
	siginfo_t info;

	if (!WIFSTOPPED(wait_status) || event == PTRACE_EVENT_EXIT) {
		detach(all, tid, 0);
		return false;
	}
	/* A thread that execs takes over its leader's id, and starts afresh. */
	if (event == PTRACE_EVENT_EXEC && !ptrace(PTRACE_GETEVENTMSG, tid, 0, &former_tid)) {
		forget(all, former_tid);
		forget(all, tid);
	}

	struct followed_thread *thread = find_thread(all, tid);
	if (!thread)
		thread = add_thread(all, tid);
	if (thread && !all->is_releasing &&
	    (event == PTRACE_EVENT_EXEC || event == PTRACE_EVENT_STOP))
		thread->entries = find_entries(&all->finder, tid);
	if (!event && !ptrace(PTRACE_GETSIGINFO, tid, 0, &info) && is_hit(&info)) {
		if (thread && !all->is_releasing && take_hit(all, thread))
			return true;
		signal = 0;
	}
	go_on(all, tid, event ? 0 : signal, event == PTRACE_EVENT_STOP && signal != SIGTRAP);
	return false;
}

void breakpoints_release(struct breakpoints *all)
{
	all->is_releasing = true;
	interrupt_others(all, 0);
}

void breakpoints_free(struct breakpoints *all)
{
	entry_finder_free(&all->finder);
	free(all->threads.items);
}

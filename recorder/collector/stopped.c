#include "stopped.h"

#include "runtime/layout.h"
#include "target.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the kernel has a system call return while it decides whether to make it again. */
enum {
	RESTART_IF_ASKED = -512,
	RESTART_ALWAYS = -513,
	RESTART_IF_UNHANDLED = -514,
	RESTART_SLEEP = -516
};

enum { GET_RSEQ_CONFIGURATION = 0x420f, CALL_STOP = SIGTRAP | 0x80, PATIENCE_SECONDS = 2 };

/* These fail with EINTR after any stop, and have then done nothing. Sockets do with a timeout. */
static bool fails_at_stop(uint64_t number)
{
	static const uint16_t numbers[] = {
		SYS_epoll_wait, SYS_epoll_pwait,  EPOLL_PWAIT2,	 SYS_rt_sigtimedwait, SYS_semop,
		SYS_semtimedop, SYS_io_getevents, IO_PGETEVENTS, IO_URING_ENTER,      SYS_accept,
		SYS_accept4,	SYS_connect,	  SYS_read,	 SYS_readv,	      SYS_recvfrom,
		SYS_recvmsg,	SYS_recvmmsg,	  SYS_write,	 SYS_writev,	      SYS_sendto,
		SYS_sendmsg,	SYS_sendmmsg,	  SYS_sendfile,	 SYS_splice};

	for (size_t i = 0; i < TRF_COUNT(numbers); i++)
		if (numbers[i] == number)
			return true;
	return false;
}

/* The code for restarting the thread's system call, or 0. */
static long restart_code(const struct user_regs_struct *registers)
{
	long result = (long)registers->rax;

	return (long)registers->orig_rax >= 0 && result <= RESTART_IF_ASKED &&
			       result >= RESTART_SLEEP
		       ? result
		       : 0;
}

/*
 * The kernel would abort a critical section on the way back, but not once the thread is elsewhere.
 */
static bool leave_critical_section(struct stopped_thread *thread)
{
	struct {
		struct rseq_area area;
		uint64_t flags;
	} configuration = {0};
	struct {
		uint64_t version, start, size, abort;
	} section;
	uint64_t address = 0;

	ptrace((enum __ptrace_request)GET_RSEQ_CONFIGURATION, thread->tid, sizeof(configuration),
	       &configuration);
	thread->rseq = configuration.area;
	if (!thread->rseq.address ||
	    !target_read(thread->tid, thread->rseq.address + 8, &address, sizeof(address)) ||
	    !address || !target_read(thread->tid, address, &section, sizeof(section)) ||
	    thread->registers.rip - section.start >= section.size)
		return false;
	thread->registers.rip = section.abort;
	return true;
}

static bool settle(struct stopped_thread *thread)
{
	struct user_regs_struct *registers = &thread->registers;

	if (ptrace(PTRACE_GETREGS, thread->tid, 0L, registers))
		return false;
	if ((long)registers->rax == -EINTR && fails_at_stop(registers->orig_rax)) {
		registers->rax = RESTART_IF_UNHANDLED;
		ptrace(PTRACE_SETREGS, thread->tid, 0L, registers);
	}
	if (leave_critical_section(thread))
		ptrace(PTRACE_SETREGS, thread->tid, 0L, registers);
	return true;
}

static void on_alarm(int signal)
{
	(void)signal;
}

static bool await_any_stop(pid_t tid, int *status)
{
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
	alarm(PATIENCE_SECONDS);

	bool has_news = waitpid(tid, status, __WALL) == tid;
	alarm(0);
	if (has_news && !WIFSTOPPED(*status))
		errno = ESRCH;
	return has_news && WIFSTOPPED(*status);
}

/*
 * A signal that comes first is passed on. Its stop uses up the interrupt, which is asked for again.
 */
static bool await_interrupt(pid_t tid)
{
	int status;

	while (await_any_stop(tid, &status)) {
		if (status >> 16 == PTRACE_EVENT_STOP)
			return true;
		ptrace(PTRACE_INTERRUPT, tid, 0L, 0L);
		ptrace(PTRACE_CONT, tid, 0L, (long)WSTOPSIG(status));
	}
	return false;
}

/* Without the option, a stop at a system call would become a SIGTRAP if the recorder died in it. */
static bool seize(pid_t tid)
{
	return !ptrace(PTRACE_SEIZE, tid, 0L, (long)PTRACE_O_TRACESYSGOOD) &&
	       !ptrace(PTRACE_INTERRUPT, tid, 0L, 0L);
}

static bool hold(struct stopped_thread *thread)
{
	return thread->is_held = await_interrupt(thread->tid) && settle(thread);
}

bool stop_thread(pid_t tid, struct stopped_thread *thread)
{
	*thread = (struct stopped_thread){.tid = tid};
	return seize(tid) && hold(thread);
}

static bool is_listed(const stopped_threads *threads, size_t count, pid_t tid)
{
	for (size_t i = 0; i < count; i++)
		if (threads->items[i].tid == tid)
			return true;
	return false;
}

/* Stops the threads that are not in the list yet, and adds them. Returns an errno, or 0. */
static int stop_new_threads(DIR *tasks, stopped_threads *threads)
{
	size_t known = threads->count;
	int cause = 0;

	rewinddir(tasks);
	for (const struct dirent *entry; !cause && (entry = readdir(tasks));) {
		struct stopped_thread thread = {.tid = (pid_t)strtol(entry->d_name, NULL, 10)};

		if (!thread.tid || is_listed(threads, known, thread.tid))
			continue;
		if (!TRF_PUSH(threads, thread))
			cause = ENOMEM;
		else if (!seize(thread.tid))
			cause = errno, threads->count--;
		if (cause && target_has_ended(thread.tid))
			cause = 0;
	}
	for (size_t i = known; i < threads->count; i++)
		if (!hold(&threads->items[i]) && errno == EINTR)
			cause = EINTR;
	return cause;
}

/* The kernel's own workers, as for io_uring, are listed too. They have no registers. */
static void keep_program_threads(stopped_threads *threads)
{
	size_t count = 0;

	TRF_EACH(thread, threads) {
		if (thread->is_held && (thread->registers.rip || thread->registers.rsp))
			threads->items[count++] = *thread;
		else
			release_thread(thread);
	}
	threads->count = count;
}

/* Only a thread that runs can start another, so the list is whole once a look at it adds none. */
bool stop_process(pid_t pid, stopped_threads *threads)
{
	char path[32];

	*threads = (stopped_threads){0};
	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *tasks = opendir(path);
	if (!tasks)
		return false;

	int cause = 0;
	for (size_t known = SIZE_MAX; !cause && known != threads->count;) {
		known = threads->count;
		cause = stop_new_threads(tasks, threads);
	}
	closedir(tasks);
	keep_program_threads(threads);
	if (!cause && threads->count)
		return true;
	release_process(threads);
	errno = cause ? cause : ESRCH;
	return false;
}

/* All signals are blocked but SIGSTOP, which takes effect when the thread is let go. */
bool step_to_call(pid_t tid, struct user_regs_struct *registers)
{
	int status = 0;

	for (long signal = 0; WSTOPSIG(status) != CALL_STOP;
	     signal = status >> 16 ? 0 : WSTOPSIG(status))
		if (ptrace(PTRACE_SYSCALL, tid, 0L, signal) || !await_any_stop(tid, &status))
			return false;
	return !ptrace(PTRACE_GETREGS, tid, 0L, registers);
}

bool restore_thread(const struct stopped_thread *thread)
{
	return !ptrace(PTRACE_INTERRUPT, thread->tid, 0L, 0L) &&
	       !ptrace(PTRACE_CONT, thread->tid, 0L, 0L) && await_interrupt(thread->tid) &&
	       !ptrace(PTRACE_SETREGS, thread->tid, 0L, &thread->registers);
}

void release_thread(struct stopped_thread *thread)
{
	if (thread->is_held)
		ptrace(PTRACE_DETACH, thread->tid, 0L, 0L);
	thread->is_held = false;
}

void release_process(stopped_threads *threads)
{
	TRF_EACH(thread, threads)
		release_thread(thread);
	free(threads->items);
	*threads = (stopped_threads){0};
}

struct arrival arrival_of(const struct stopped_thread *thread)
{
	const struct user_regs_struct *own = &thread->registers;
	long code = restart_code(own);
	struct arrival arrival = {.registers = {own->r8, own->r9, own->r10, own->r11, own->r12,
						own->r13, own->r14, own->r15, own->rdi, own->rsi,
						own->rbp, own->rbx, own->rdx, own->rax, own->rcx,
						own->rsp, own->rip, own->eflags},
				  .rseq = thread->rseq};

	ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof(arrival.mask), &arrival.mask);
	if (!code)
		return arrival;
	arrival.registers[REG_RIP] -= SYSCALL_BYTES;
	arrival.registers[REG_RAX] = code == RESTART_SLEEP ? SYS_restart_syscall : own->orig_rax;
	if (code != RESTART_ALWAYS)
		arrival.interruption =
			code == RESTART_IF_ASKED ? INTERRUPTS_UNLESS_RESTARTING : INTERRUPTS_ALWAYS;
	return arrival;
}

void rouse_thread(const struct stopped_thread *thread)
{
	struct user_regs_struct registers = thread->registers;
	long code = restart_code(&registers);
	uint64_t signature;

	if (!code || !registers.gs_base ||
	    !target_read(thread->tid, registers.rip, &signature, sizeof(signature)) ||
	    signature != WAITING_SIGNATURE)
		return;
	registers.rax = code == RESTART_SLEEP ? INTERRUPTED_SLEEP : INTERRUPTED;
	registers.orig_rax = -1;
	ptrace(PTRACE_SETREGS, thread->tid, 0L, &registers);
}

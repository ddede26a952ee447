/* The program's system calls. Most go to the kernel as they are. */
#include "repeatable.h"
#include "signals.h"
#include "translator/translator.h"

#include <asm/prctl.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { BLOCKED_MICROSECONDS = 10 };

/* These are newer than some systems' headers. */
enum { SHADOW_STACK_ENABLE = 0x5001, SET_USER_DISPATCH = 59 };

long pass_to_kernel(struct thread *thread, long number, const long arguments[6])
{
	thread->call_number = number;
	atomic_store_explicit(&thread->is_in_call, true, memory_order_relaxed);
	thread_park(thread);

	long result = system_call_for_program(number, arguments);
	atomic_store_explicit(&thread->is_in_call, false, memory_order_relaxed);
	thread_unpark(thread);
	if (result != INTERRUPTED_SLEEP)
		return result;
	thread->registers[REG_RAX] = SYS_restart_syscall;
	return INTERRUPTED;
}

void leave_at_call(struct thread *thread, enum unrecorded_reason reason)
{
	thread->registers[REG_RIP] -= SYSCALL_BYTES;
	leave_process(thread, reason);
}

/* A handler that interrupts such a call starts from the call's mask, not from the thread's. */
static long wait_with_mask(struct thread *thread, long number, const long arguments[6],
			   uint64_t mask)
{
	if (thread->has_signal)
		return INTERRUPTED;
	thread->call_number = number;
	thread->has_waiting_mask =
		mask && read_program(&thread->waiting_mask, mask, sizeof(uint64_t));
	signals_recount(thread);

	long result = thread->held && thread->has_signal
			      ? -EINTR
			      : pass_to_kernel(thread, number, arguments);
	if (result != -EINTR)
		thread->has_waiting_mask = false;
	return result;
}

/* pselect6() takes the mask's address at one more remove. */
static uint64_t indirect_mask(uint64_t address)
{
	uint64_t mask = 0;

	return address && read_program(&mask, address, sizeof(mask)) ? mask : 0;
}

static long run_prctl(struct thread *thread, const long arguments[6])
{
	int option = (int)arguments[0];

	/* These would bind the runtime too. Libraries probe for filters with a null one. */
	if ((option == PR_SET_SECCOMP && (arguments[1] == SECCOMP_MODE_STRICT || arguments[2])) ||
	    (option == PR_SET_TSC && arguments[1] == PR_TSC_SIGSEGV) ||
	    (option == SET_USER_DISPATCH && arguments[1]))
		leave_at_call(thread, UNRECORDED_SANDBOX);

	long result = pass_to_kernel(thread, SYS_prctl, arguments);
	if (option == PR_SET_NAME && !result)
		log_name(thread, (struct note){.kind = NOTE_RENAME});
	return result;
}

static long run_arch_prctl(struct thread *thread, const long arguments[6])
{
	const uint64_t none = 0;

	switch ((int)arguments[0]) {
	case ARCH_SET_GS:
		if (arguments[1])
			leave_at_call(thread, UNRECORDED_GS);
		return 0;
	case ARCH_GET_GS:
		return write_program(arguments[1], &none, sizeof(none)) ? 0 : -EFAULT;
	case SHADOW_STACK_ENABLE: /* Translated calls and returns do not pair. */
		return -EOPNOTSUPP;
	default:
		return pass_to_kernel(thread, SYS_arch_prctl, arguments);
	}
}

/* LeakSanitizer stops threads that share its memory. None may stop with our lock in hand. */
static long run_ptrace(struct thread *thread, const long arguments[6])
{
	siginfo_t info;

	if (arguments[0] == PTRACE_TRACEME)
		leave_at_call(thread, UNRECORDED_DEBUGGED);
	if (arguments[0] != PTRACE_ATTACH || thread->process == space.owner)
		return pass_to_kernel(thread, SYS_ptrace, arguments);
	lock_space(thread);

	long result = system_call(SYS_ptrace, arguments);
	if (!result)
		SYSTEM(waitid, P_PID, arguments[1], (long)&info,
		       WSTOPPED | WEXITED | WNOWAIT | __WALL);
	unlock_space();
	return result;
}

/* The translator must read what the CPU would only run. */
static long readable(long protection)
{
	return protection & PROT_EXEC ? protection | PROT_READ : protection;
}

static long change_mappings(struct thread *thread, long number, const long given[6])
{
	long arguments[6] = {given[0], given[1], given[2], given[3], given[4], given[5]};
	uint64_t address = arguments[0], size = arguments[1];

	if (number != SYS_munmap && number != SYS_mremap && number != SYS_madvise)
		arguments[2] = readable(arguments[2]);

	long result = number == SYS_mmap && space.session->cpu_level
			      ? map_in_plain_place(thread, arguments)
			      : pass_to_kernel(thread, number, arguments);
	if (result == INTERRUPTED || (is_error(result) && result != -ENOMEM))
		return result;
	lock_space(thread);
	if (number == SYS_mprotect || number == SYS_pkey_mprotect) {
		regions_protect(address, size, arguments[2], !result);
	} else if (number == SYS_madvise) {
		regions_alter(address, size);
	} else if (!is_error(result)) {
		bool had_code =
			regions_forget(number == SYS_mmap ? (uint64_t)result : address, size);

		if (number == SYS_mremap)
			regions_forget(result, arguments[2]);
		if (number == SYS_mremap && had_code)
			regions_protect(result, arguments[2], PROT_EXEC, false);
	}
	unlock_space();
	return result;
}

static long run(struct thread *thread, long number, const long arguments[6])
{
	long answer;

	if (space.session->cpu_level && answer_system_call(thread, number, arguments, &answer))
		return answer;
	switch ((int)number) {
	case SYS_madvise:
		if (arguments[2] != MADV_DONTNEED)
			break;
		/* fall through */
	case SYS_mmap:
	case SYS_munmap:
	case SYS_mremap:
	case SYS_mprotect:
	case SYS_pkey_mprotect:
		return change_mappings(thread, (int)number, arguments);
	case SYS_rt_sigaction:
		return run_sigaction(thread, arguments);
	case SYS_rt_sigprocmask:
		return run_sigprocmask(thread, arguments);
	case SYS_sigaltstack:
		return run_sigaltstack(thread, arguments);
	case SYS_rt_sigreturn:
		return run_sigreturn(thread);
	case SYS_rt_sigsuspend:
		return wait_with_mask(thread, number, arguments, arguments[0]);
	case SYS_ppoll:
		return wait_with_mask(thread, number, arguments, arguments[3]);
	case SYS_epoll_pwait:
	case EPOLL_PWAIT2:
		return wait_with_mask(thread, number, arguments, arguments[4]);
	case SYS_pselect6:
		return wait_with_mask(thread, number, arguments, indirect_mask(arguments[5]));
	case SYS_fork:
	case SYS_vfork:
	case SYS_clone:
	case SYS_clone3:
		return run_clone(thread, (int)number, arguments);
	case SYS_execve:
	case SYS_execveat:
		return run_exec(thread, (int)number, arguments);
	case SYS_exit:
		if (try_real_mask(ALL_SIGNALS) == INTERRUPTED)
			return INTERRUPTED;
		end_thread(thread, arguments[0]);
	case SYS_exit_group:
		if (try_real_mask(ALL_SIGNALS) == INTERRUPTED)
			return INTERRUPTED;
		end_process(thread);
		return system_call(number, arguments);
	case SYS_prctl:
		return run_prctl(thread, arguments);
	case SYS_arch_prctl:
		return run_arch_prctl(thread, arguments);
	case SYS_ptrace:
		return run_ptrace(thread, arguments);
	case SYS_seccomp:
		if (arguments[0] == SECCOMP_SET_MODE_STRICT
			    ? !arguments[1]
			    : arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2])
			leave_at_call(thread, UNRECORDED_SANDBOX);
		break;
	case SYS_rseq:
		return run_rseq(thread, arguments);
	default:
		break;
	}
	return pass_to_kernel(thread, number, arguments);
}

/* A call that has blocked may have waited for another thread, and must end after that one's. */
static void keep_order(struct thread *thread, long number, uint64_t start)
{
	struct session *session = space.session;
	uint64_t end = thread_time(thread);

	if (number != SYS_nanosleep && number != SYS_clock_nanosleep &&
	    end - start > BLOCKED_MICROSECONDS * session->ticks_per_microsecond)
		thread_catch_up(thread, session->latest_time);
}

/* The thread's %rip is that of the instruction after the call. */
void run_system_call(struct thread *thread)
{
	uint64_t *registers = thread->registers;
	long number = (long)registers[REG_RAX];
	const long arguments[6] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
				   registers[REG_R10], registers[REG_R8],  registers[REG_R9]};

	log_mark(thread, LOG_KERNEL);

	uint64_t start = thread->time;
	log_system_call(thread,
			(struct note){.kind = NOTE_SYSTEM_CALL,
				      .size = (uint32_t)number,
				      .data_bytes = sizeof(arguments)},
			arguments);
	clock_publish(thread);
	registers[REG_RCX] = registers[REG_RIP];
	registers[REG_R11] = registers[REG_EFL];

	long result = run(thread, number, arguments);
	if (result == INTERRUPTED)
		registers[REG_RIP] -= SYSCALL_BYTES;
	else
		registers[REG_RAX] = result;
	keep_order(thread, number, start);
	log_system_call(thread, (struct note){.kind = NOTE_SYSTEM_RESULT, .size = result}, NULL);
}

/*
 * Getting a thread out of a system call when its process leaves the runtime. A signal interrupts
 * the call, and the thread makes it again natively, so the program sees no EINTR.
 */
#include "signals.h"

/* C libraries keep this signal for themselves, so programs neither block it nor wait for it. */
enum { LIBRARY_SIGNAL = 33 };

static bool is_nudge(const siginfo_t *info)
{
	return info->si_code == SI_QUEUE && info->si_value.sival_ptr == &space;
}

/* The signals of faults are never really blocked, but by a call that waits with its own mask. */
static int choose_signal(const struct thread *thread)
{
	uint64_t mask = thread->has_waiting_mask ? thread->waiting_mask : thread->mask;

	if (!(mask & SIGNAL_BIT(LIBRARY_SIGNAL)) &&
	    thread->process->actions[LIBRARY_SIGNAL].handler != ACTION_IGNORE)
		return LIBRARY_SIGNAL;
	if (thread->has_waiting_mask ? mask & SIGNAL_BIT(SIGFPE)
				     : thread->call_number == SYS_rt_sigtimedwait)
		return 0;
	return SIGFPE;
}

bool nudge_send(struct thread *thread)
{
	siginfo_t info = {.si_signo = choose_signal(thread), .si_code = SI_QUEUE};

	info.si_value.sival_ptr = &space;
	thread->nudge = info.si_signo;
	if (info.si_signo && !SYSTEM(rt_tgsigqueueinfo, thread->process->pid, thread->tid,
				     info.si_signo, (long)&info))
		return true;
	thread->nudge = 0;
	return false;
}

/* Whether the kernel has kept the time that is left. Other calls update it, or have a deadline. */
static bool resumes_by_restart(long number, const uint64_t *registers)
{
	return number == SYS_nanosleep || number == SYS_poll || number == SYS_restart_syscall ||
	       (number == SYS_clock_nanosleep && !(registers[REG_RSI] & TIMER_ABSTIME)) ||
	       (number == SYS_futex && (registers[REG_RSI] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
		registers[REG_R10]);
}

/* The thread goes on with signals blocked, as they are in the handler. */
void nudge_take(struct thread *thread, const siginfo_t *info, struct context *context)
{
	uint64_t *registers = context->registers;

	if (!is_nudge(info))
		return;
	thread->nudge = 0;
	thread->has_signal = true;
	if (registers[REG_RIP] >= (uintptr_t)call_window_start &&
	    registers[REG_RIP] < (uintptr_t)call_window_end)
		registers[REG_RIP] = (uintptr_t)call_interrupted;
	/* A signal of the program's may have ended the call. close() has done its work even so. */
	if (registers[REG_RIP] == (uintptr_t)call_window_end &&
	    (long)registers[REG_RAX] == -EINTR && !thread->caught.si_signo &&
	    thread->call_number != SYS_close)
		registers[REG_RAX] = resumes_by_restart(thread->call_number, registers)
					     ? INTERRUPTED_SLEEP
					     : INTERRUPTED;
	jump_to_context(context);
}

/* For a thread that came out by itself. It has all signals blocked, and holds the lock. */
void nudge_discard(struct thread *thread)
{
	const struct timespec no_time = {0};
	uint64_t set = thread->nudge ? SIGNAL_BIT(thread->nudge) : 0;
	siginfo_t info = {0}, earlier = {0};

	while (set &&
	       SYSTEM(rt_sigtimedwait, (long)&set, (long)&info, (long)&no_time, sizeof(set)) > 0 &&
	       !is_nudge(&info))
		earlier = info;
	if (earlier.si_signo)
		signal_requeue(thread, &earlier);
	thread->nudge = 0;
}

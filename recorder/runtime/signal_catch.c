/*
 * Taking a signal. A fault is traced back to the program's instruction at once. Any other signal
 * can come between any two of ours, so it waits until the thread next enters the runtime.
 */
#include "signals.h"
#include "translator/translator.h"

enum { PERF_EVENT_TRAP = 6, PAGE_FAULT = 14, GENERAL_FAULT = 13 };
enum { ERROR_PRESENT = 1, ERROR_USER = 4, ERROR_FETCH = 16 };

static siginfo_t *held_info(struct thread *thread, int signal)
{
	unsigned place = 0;

	for (uint64_t lower = FAULT_SIGNALS & (SIGNAL_BIT(signal) - 1); lower; lower &= lower - 1)
		place++;
	return &thread->held_info[place];
}

static uint64_t deliverable_held(const struct thread *thread)
{
	return thread->held & ~(thread->has_waiting_mask ? thread->waiting_mask : thread->mask);
}

void signals_recount(struct thread *thread)
{
	thread->has_signal = false;
	if (*(volatile int *)&thread->caught.si_signo || deliverable_held(thread)) {
		thread->has_signal = true;
		kick(thread);
	}
}

/* The signal that is due, which stays so until it is forgotten. NULL if there is none. */
static siginfo_t *next_due(struct thread *thread)
{
	uint64_t held = deliverable_held(thread);

	if (thread->caught.si_signo)
		return &thread->caught;
	return held ? held_info(thread, __builtin_ctzll(held) + 1) : NULL;
}

static void forget(struct thread *thread, siginfo_t *info)
{
	thread->held &= ~SIGNAL_BIT(info->si_signo);
	info->si_signo = 0;
}

/* A signal that only the mask of a call such as sigsuspend() let in must meet that call again. */
static void give_back(struct thread *thread, siginfo_t *info)
{
	if (thread->has_waiting_mask &&
	    thread->mask & ~thread->waiting_mask & SIGNAL_BIT(info->si_signo)) {
		thread->has_waiting_mask = false;
		thread->registers[REG_RIP] -= SYSCALL_BYTES;
		thread->registers[REG_RAX] = thread->call_number;
	}
	signal_requeue(thread, info);
	forget(thread, info);
}

/* For a thread that leaves the runtime for good, with all signals blocked. */
void signals_give_back(struct thread *thread)
{
	if (thread->caught.si_signo)
		give_back(thread, &thread->caught);
	while (thread->held)
		give_back(thread, held_info(thread, __builtin_ctzll(thread->held) + 1));
}

/* Its action may have changed since it was caught. */
static bool has_no_effect(const struct thread *thread, int signal)
{
	uint64_t handler = thread->process->actions[signal].handler;

	return handler == ACTION_IGNORE ||
	       (handler == ACTION_DEFAULT && SIGNAL_BIT(signal) & HARMLESS_SIGNALS);
}

/* Only the kernel knows the whole vector state, so a signal of ours makes it write a frame. */
void signals_attend(struct thread *thread)
{
	for (siginfo_t *info; (info = next_due(thread));) {
		if (!has_no_effect(thread, info->si_signo))
			raise_for_frame();
		forget(thread, info);
		signals_apply_mask(thread);
	}
	thread->has_waiting_mask = false;
	signals_recount(thread);
}

void signals_raise(struct thread *thread, int signal, int code, uint64_t address)
{
	thread->fault = (siginfo_t){.si_signo = signal, .si_code = code};
	thread->fault.si_addr = pointer_to(address);
	raise_for_frame();
}

/* A signal that came earlier goes first. A fault is then raised again after its handler. */
static _Noreturn void deliver_next(struct thread *thread, struct context *context)
{
	siginfo_t fault = thread->fault, *due = next_due(thread);

	thread->fault.si_signo = 0;
	if (fault.si_signo && (!due || fault.si_signo == SIGTRAP))
		deliver(thread, fault, true, context);

	siginfo_t info = *due;
	forget(thread, due);
	deliver(thread, info, false, context);
}

/* Puts what the CPU would have said in place of what it said of raise_for_frame(). */
static void describe_fetch_fault(const siginfo_t *fault, struct context *context)
{
	bool is_general = fault->si_code == SI_KERNEL;

	context->registers[REG_TRAPNO] = is_general ? GENERAL_FAULT : PAGE_FAULT;
	context->registers[REG_CR2] = (uintptr_t)fault->si_addr;
	context->registers[REG_ERR] =
		is_general ? 0
			   : ERROR_USER | ERROR_FETCH |
				     (fault->si_code == SEGV_ACCERR ? ERROR_PRESENT : 0);
}

/* SIGKILL, so that no handler, core file or status blames the program. */
static _Noreturn void die_of_own_fault(uint64_t address)
{
	space.session->failed_at = (address - (uintptr_t)image_start) | UINT64_C(1) << 63;
	for (;;)
		SYSTEM(kill, SYSTEM(getpid, 0), SIGKILL);
}

static void on_fault(struct thread *thread, siginfo_t *info, struct context *context)
{
	uint64_t *address = &context->registers[REG_RIP];
	int signal = info->si_signo;

	if (*address == (uintptr_t)guarded_access) {
		thread->failed_copy = *info;
		*address = (uintptr_t)guarded_end;
		return;
	}
	if (*address == (uintptr_t)raise_for_frame) {
		context->registers[REG_TRAPNO] = 0;
		if (thread->fault.si_signo)
			describe_fetch_fault(&thread->fault, context);
		deliver_next(thread, context);
	}
	switch (recover_state(thread, context->registers, signal == SIGTRAP)) {
	case RECOVERED_NOTHING:
		die_of_own_fault(*address);
	case RECOVERED_STALE:
		return;
	case RECOVERED_STATE:
		if (signal != SIGSEGV && signal != SIGBUS && info->si_addr)
			info->si_addr = pointer_to(thread->registers[REG_RIP]);
		thread->fault = *info;
		deliver_next(thread, context);
	}
}

static bool is_raised_by_instruction(const siginfo_t *info)
{
	return SIGNAL_BIT(info->si_signo) & FAULT_SIGNALS && info->si_code > 0 &&
	       !(info->si_signo == SIGBUS && info->si_code == BUS_MCEERR_AO) &&
	       !(info->si_signo == SIGTRAP && info->si_code == PERF_EVENT_TRAP);
}

void on_signal(int signal, siginfo_t *info, struct context *context)
{
	struct thread *thread = current_thread();
	uint64_t *address = &context->registers[REG_RIP];

	if (is_raised_by_instruction(info)) {
		on_fault(thread, info, context);
		return;
	}
	nudge_take(thread, info, context);
	if (SIGNAL_BIT(signal) & FAULT_SIGNALS) {
		*held_info(thread, signal) = *info;
		thread->held |= SIGNAL_BIT(signal);
	} else {
		thread->caught = *info;
		context->mask = ~FAULT_SIGNALS;
	}
	signals_recount(thread);
	if (thread->has_signal && *address >= (uintptr_t)call_window_start &&
	    *address < (uintptr_t)call_window_end)
		*address = (uintptr_t)call_interrupted;
}

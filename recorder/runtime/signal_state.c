/* The program's actions, masks and alternate stacks, and the real ones that stand for them. */
#include "signals.h"

enum { MIN_ALTERNATE_STACK = 2048, EXPOSE_TAG_BITS = 0x800 };

#define KEPT_FLAGS (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_RESTART)
#define KNOWN_FLAGS                                                                                \
	(KEPT_FLAGS | SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND | HAS_RESTORER |         \
	 EXPOSE_TAG_BITS)

/* Other actions are left alone: setting one again would discard the signal, if it is pending. */
static bool is_taken(const struct process *process, int signal)
{
	uint64_t bit = SIGNAL_BIT(signal), handler = process->actions[signal].handler;

	return bit & FAULT_SIGNALS || handler > ACTION_IGNORE ||
	       (handler == ACTION_DEFAULT && !(bit & HARMLESS_SIGNALS));
}

void signals_install(const struct process *process, int signal)
{
	struct action action = process->actions[signal];

	if (is_taken(process, signal)) {
		action.flags = (action.flags & KEPT_FLAGS) | SA_SIGINFO | SA_ONSTACK | SA_NODEFER |
			       HAS_RESTORER | (action.handler > ACTION_IGNORE ? 0 : SA_RESTART);
		action.handler = (uintptr_t)on_signal;
		action.restorer = (uintptr_t)signal_restorer;
		action.mask = ~FAULT_SIGNALS;
	}
	set_real_action(signal, &action);
}

/* For a process whose real actions are still its own. */
void signals_take_over(struct process *process)
{
	for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
		SYSTEM(rt_sigaction, signal, 0, (long)&process->actions[signal], sizeof(uint64_t));
		if (is_taken(process, signal))
			signals_install(process, signal);
	}
}

void signals_uninstall(const struct process *process)
{
	for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
		if (is_taken(process, signal))
			set_real_action(signal, &process->actions[signal]);
}

/* Other signals stay blocked while one is caught, so the kernel keeps their order. */
void signals_apply_mask(struct thread *thread)
{
	bool must_wait = thread->caught.si_signo || thread->process->is_leaving;

	set_real_mask((must_wait ? ALL_SIGNALS : thread->mask) & ~FAULT_SIGNALS);
	signals_recount(thread);
}

long run_sigaction(struct thread *thread, const long arguments[6])
{
	int signal = (int)arguments[0];
	struct action action, old;

	if (arguments[3] != sizeof(action.mask))
		return -EINVAL;
	if (arguments[1] && !read_program(&action, arguments[1], sizeof(action)))
		return -EFAULT;
	if (signal < 1 || signal > SIGNAL_COUNT ||
	    (arguments[1] && SIGNAL_BIT(signal) & UNBLOCKABLE))
		return -EINVAL;
	lock_space(thread);
	old = thread->process->actions[signal];
	if (arguments[1]) {
		action.flags &= KNOWN_FLAGS;
		action.mask &= ~UNBLOCKABLE;
		thread->process->actions[signal] = action;
		signals_install(thread->process, signal);
	}
	unlock_space();
	return arguments[2] && !write_program(arguments[2], &old, sizeof(old)) ? -EFAULT : 0;
}

long run_sigprocmask(struct thread *thread, const long arguments[6])
{
	uint64_t old = thread->mask, mask;
	int how = (int)arguments[0];

	if (arguments[3] != sizeof(mask))
		return -EINVAL;
	if (arguments[1]) {
		if (!read_program(&mask, arguments[1], sizeof(mask)))
			return -EFAULT;
		if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
			return -EINVAL;
		mask = how == SIG_BLOCK ? old | mask : how == SIG_UNBLOCK ? old & ~mask : mask;
		if (try_real_mask(mask & ~FAULT_SIGNALS) == INTERRUPTED)
			return INTERRUPTED;
		thread->mask = mask & ~UNBLOCKABLE;
		signals_recount(thread);
	}
	return arguments[2] && !write_program(arguments[2], &old, sizeof(old)) ? -EFAULT : 0;
}

bool is_on_alternate_stack(const struct thread *thread, uint64_t stack_pointer)
{
	const stack_t *stack = &thread->alternate_stack;

	return !(stack->ss_flags & STACK_AUTODISARM) &&
	       stack_pointer - 1 - (uintptr_t)stack->ss_sp < stack->ss_size;
}

long set_alternate_stack(struct thread *thread, stack_t stack)
{
	unsigned mode = stack.ss_flags & ~STACK_AUTODISARM;

	if (is_on_alternate_stack(thread, thread->registers[REG_RSP]))
		return -EPERM;
	if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
		return -EINVAL;
	if (mode == SS_DISABLE)
		stack = (stack_t){.ss_flags = stack.ss_flags};
	else if (stack.ss_size < MIN_ALTERNATE_STACK)
		return -ENOMEM;
	thread->alternate_stack = stack;
	return 0;
}

long run_sigaltstack(struct thread *thread, const long arguments[6])
{
	stack_t old = thread->alternate_stack, stack;

	old.ss_flags &= (int)STACK_AUTODISARM;
	if (!old.ss_size)
		old.ss_flags |= SS_DISABLE;
	else if (is_on_alternate_stack(thread, thread->registers[REG_RSP]))
		old.ss_flags |= SS_ONSTACK;
	if (arguments[0]) {
		long result = read_program(&stack, arguments[0], sizeof(stack))
				      ? set_alternate_stack(thread, stack)
				      : -EFAULT;

		if (result)
			return result;
	}
	return arguments[1] && !write_program(arguments[1], &old, sizeof(old)) ? -EFAULT : 0;
}

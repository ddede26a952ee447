/*
 * The runtime's handler takes every signal that the program handles or would die of, and passes it
 * on where the program's state is exact. Masks, actions and alternate stacks are the program's in
 * appearance only.
 */
#ifndef TRF_RECORDER_RUNTIME_SIGNALS_H
#define TRF_RECORDER_RUNTIME_SIGNALS_H

#include "runtime.h"

#pragma GCC visibility push(hidden)

#define ALL_SIGNALS UINT64_MAX
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

/* These are never really blocked or ignored: a fault would then kill without our knowing where. */
#define FAULT_SIGNALS                                                                              \
	(SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |      \
	 SIGNAL_BIT(SIGSEGV))

/* By default, these do not end a process. */
#define HARMLESS_SIGNALS                                                                           \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |   \
	 SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

enum { ACTION_DEFAULT, ACTION_IGNORE };

#define STACK_AUTODISARM (1U << 31)

static inline void set_real_mask(uint64_t mask)
{
	SYSTEM(rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
}

/* Fails with INTERRUPTED, and changes nothing, if a signal must be delivered first. */
static inline long try_real_mask(uint64_t mask)
{
	return system_call_for_program(SYS_rt_sigprocmask,
				       (long[6]){SIG_SETMASK, (long)&mask, 0, sizeof(mask)});
}

static inline void set_real_action(int signal, const struct action *action)
{
	SYSTEM(rt_sigaction, signal, (long)action, 0, sizeof(action->mask));
}

/* Makes a signal that the calling thread has taken pending again. */
static inline void signal_requeue(const struct thread *thread, const siginfo_t *info)
{
	if (SYSTEM(rt_tgsigqueueinfo, thread->process->pid, thread->tid, info->si_signo,
		   (long)info))
		SYSTEM(kill, thread->process->pid, info->si_signo);
}

/* signal_state.c */
void signals_take_over(struct process *process);
void signals_install(const struct process *process, int signal);
void signals_uninstall(const struct process *process);
void signals_apply_mask(struct thread *thread);
bool is_on_alternate_stack(const struct thread *thread, uint64_t stack_pointer);
long set_alternate_stack(struct thread *thread, stack_t stack);
long run_sigaction(struct thread *thread, const long arguments[6]);
long run_sigprocmask(struct thread *thread, const long arguments[6]);
long run_sigaltstack(struct thread *thread, const long arguments[6]);

/* signal_catch.c */
void on_signal(int signal, siginfo_t *info, struct context *context);
void signals_recount(struct thread *thread);
void signals_give_back(struct thread *thread);
/* Does not return if there is something to deliver. */
void signals_attend(struct thread *thread);
_Noreturn void signals_raise(struct thread *thread, int signal, int code, uint64_t address);

/* signal_frame.c. @p context is the kernel's frame for a signal of ours. */

/* Unlike sigreturn(), this keeps the mask, and the kernel's memory of an interrupted sleep. */
_Noreturn void jump_to_context(const struct context *context);
_Noreturn void deliver(struct thread *thread, siginfo_t info, bool is_forced,
		       struct context *context);
long run_sigreturn(struct thread *thread);

#pragma GCC visibility pop

#endif

/* The ways out of the runtime: a thread or its process ends, or goes on natively. */
#include "signals.h"

#include <asm/prctl.h>

static void retire(struct thread *thread)
{
	log_interrupt(thread);
	lock_space(thread);
	thread_delist(thread);
	unlock_space();
	slot_end(thread);
}

void end_thread(struct thread *thread, long status)
{
	retire(thread);
	/* The parent of a vfork() frees the child's memory, however the child goes. */
	unmap_and_exit(thread->slot, thread->is_vforked ? 0 : thread_bytes(thread), status);
}

/* Ends every thread's trace at an exact place. The caller must then end the process. */
void end_process(struct thread *thread)
{
	process_pause(thread);
	thread_park(thread);
	lock_space(thread);
	for (struct thread *other = space.threads; other; other = other->next) {
		if (other->process == thread->process && other->is_parked) {
			thread_delist(other);
			slot_end(other);
		}
	}
	unlock_space();
}

void run_unrecorded(struct thread *thread)
{
	SYSTEM(sigaltstack, (long)&thread->alternate_stack);
	SYSTEM(arch_prctl, ARCH_SET_GS, 0);
	set_real_mask(thread->mask);
	run_natively(thread->registers);
}

void leave_thread(struct thread *thread)
{
	set_real_mask(ALL_SIGNALS);
	signals_give_back(thread);
	retire(thread);
	run_unrecorded(thread);
}

/* Handlers belong to the process, so its threads all leave: the others when they next run. */
void leave_process(struct thread *thread, enum unrecorded_reason reason)
{
	if (space.lock_holder == thread)
		unlock_space();
	set_real_mask(ALL_SIGNALS);
	process_pause(thread);
	if (!atomic_exchange(&thread->process->is_leaving, true)) {
		log_name(thread, (struct note){.kind = NOTE_UNRECORDED, .reason = reason});
		signals_uninstall(thread->process);
	}
	process_resume(thread);
	leave_thread(thread);
}

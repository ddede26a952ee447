/* A thread's memory, the list of threads, and stopping all but one. */
#include "hooks.h"

#include <asm/prctl.h>

enum { PAUSE_POLLS = 10000 };

#define HAS_OFFSET(field, offset) _Static_assert(offsetof(struct thread, field) == (offset), #field)
HAS_OFFSET(registers[REG_RIP], THREAD_RIP);
HAS_OFFSET(log, THREAD_LOG);
HAS_OFFSET(deadline, THREAD_DEADLINE);
HAS_OFFSET(self, THREAD_SELF);
HAS_OFFSET(resume, THREAD_RESUME);
HAS_OFFSET(has_signal, THREAD_HAS_SIGNAL);

/* One block holds the slot and its ring, the stack for signals, the runtime's, and the thread. */
struct thread *thread_create(struct process *process, uint32_t slot_index)
{
	size_t below = SLOT_HEADER_BYTES + slot_ring_bytes(slot_index) + 2 * STACK_BYTES;
	uint8_t *block = map_block(below + sizeof(struct thread));

	if (!block)
		return NULL;

	struct thread *thread = (struct thread *)(block + below);
	thread->self = thread;
	thread->enter = enter_runtime;
	thread->missed[LANDING_RETURN] = missed_return;
	thread->missed[LANDING_JUMP] = missed_jump;
	thread->process = process;
	thread->is_parked = true;
	thread->alternate_stack.ss_flags = SS_DISABLE;
	thread->slot = (struct slot *)block;
	thread->ring_bytes = slot_ring_bytes(slot_index);
	if (slot_attach(thread, slot_index))
		return thread;
	thread_destroy(thread);
	return NULL;
}

size_t thread_bytes(const struct thread *thread)
{
	return (const uint8_t *)(thread + 1) - (const uint8_t *)thread->slot;
}

void thread_destroy(struct thread *thread)
{
	unmap(thread->slot, thread_bytes(thread));
}

stack_t thread_signal_stack(struct thread *thread)
{
	return (stack_t){.ss_sp = (uint8_t *)thread - 2 * STACK_BYTES, .ss_size = STACK_BYTES};
}

/* Makes @p thread the caller's own. */
void thread_adopt(struct thread *thread)
{
	stack_t stack = thread_signal_stack(thread);

	SYSTEM(arch_prctl, ARCH_SET_GS, (long)thread);
	SYSTEM(sigaltstack, (long)&stack);
	thread->slot->pid = thread->process->pid = SYSTEM(getpid, 0);
	thread->slot->tid = thread->tid = SYSTEM(gettid, 0);
}

void thread_enlist(struct thread *thread)
{
	thread->next = space.threads;
	thread->link = &space.threads;
	if (thread->next)
		thread->next->link = &thread->next;
	space.threads = thread;
	space.thread_count++;
}

void thread_delist(struct thread *thread)
{
	if (!thread->link)
		return;
	drop_calls(thread);
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	thread->link = NULL;
	space.thread_count--;
}

void thread_park(struct thread *thread)
{
	log_interrupt(thread);
	atomic_store_explicit(&thread->is_parked, true, memory_order_release);
}

void thread_unpark(struct thread *thread)
{
	for (;;) {
		thread->is_parked = false;

		unsigned pauser = thread->process->pauser;
		if (!pauser || pauser == (unsigned)thread->tid)
			return;
		thread_park(thread);
		wait_while(&thread->process->pauser, pauser);
	}
}

static bool kick_unparked(struct thread *thread)
{
	bool has_found = false;

	lock_space(thread);
	for (struct thread *other = space.threads; other; other = other->next) {
		if (other != thread && other->process == thread->process && !other->is_parked) {
			kick(other);
			has_found = true;
		}
	}
	unlock_space();
	return has_found;
}

/* A thread can be kept from parking for any time, as by a debugger, so the wait is bounded. */
bool process_pause(struct thread *thread)
{
	for (unsigned none = 0;
	     !atomic_compare_exchange_strong(&thread->process->pauser, &none, thread->tid) &&
	     none != (unsigned)thread->tid;
	     none = 0)
		thread_unpark(thread);
	for (int polls = 0; kick_unparked(thread); polls++) {
		if (polls == PAUSE_POLLS)
			return false;
		doze();
	}
	return true;
}

void process_resume(struct thread *thread)
{
	thread->process->pauser = 0;
	wake(&thread->process->pauser, INT_MAX);
}

/* The ways out of the runtime: a thread or its process ends, or goes on natively. */
#include "signals.h"

#include <asm/prctl.h>

/* Any further threads leave with their memory still mapped. */
enum { MAX_FAREWELLS = 4096, FAREWELL_ROOM = 192 };

enum { PATIENCE_MICROSECONDS = 200000 };

_Static_assert(sizeof(struct farewell) == FAREWELL_BYTES, "the code has room for its data");

/* Needs the lock. */
static void stop_being_awaited(struct thread *thread)
{
	if (atomic_exchange(&thread->is_awaited, false) && !--thread->process->awaited)
		wake(&thread->process->awaited, 1);
}

/* Afterwards, all but the image and the thread's own memory may be gone. */
static void retire(struct thread *thread)
{
	log_interrupt(thread);
	lock_space(thread);
	stop_being_awaited(thread);
	thread_delist(thread);
	slot_end(thread);
	if (!space.thread_count && thread->process->is_leaving)
		unmap_all();
	unlock_space();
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

void go_native(const uint64_t registers[SAVED_REGISTERS], uint64_t mask, struct thread *thread)
{
	static uint8_t farewells[MAX_FAREWELLS][FAREWELL_ROOM];
	static atomic_uint farewell_count;
	struct farewell data = farewell_of(registers, mask);
	size_t code_bytes = farewell_code_end - farewell_code;
	unsigned index = registers[REG_EFL] & TRAP_FLAG ? MAX_FAREWELLS : farewell_count++;
	uint64_t first[SAVED_REGISTERS];

	if (index >= MAX_FAREWELLS) {
		set_real_mask(mask);
		run_natively(registers);
	}
	/* A signal that is pending then finds the thread on the program's own stack. */
	memcpy(farewells[index], farewell_code, code_bytes);
	memcpy(farewells[index] + code_bytes, &data, sizeof(data));
	memcpy(first, registers, sizeof(first));
	first[REG_RIP] = (uintptr_t)farewells[index];
	first[REG_RAX] = SYS_munmap;
	first[REG_RDI] = thread ? (uintptr_t)thread->slot : 0;
	first[REG_RSI] = thread ? thread_bytes(thread) : 0;
	run_natively(first);
}

static void unrecorded_on_own_stack(struct thread *thread)
{
	SYSTEM(sigaltstack, (long)&thread->alternate_stack);
	SYSTEM(arch_prctl, ARCH_SET_GS, 0);
	rseq_give_back(thread);
	go_native(thread->registers, thread->mask, thread->is_vforked ? NULL : thread);
}

/* The kernel refuses to replace an alternate stack that is in use. */
void run_unrecorded(struct thread *thread)
{
	call_on_own_stack(thread, unrecorded_on_own_stack);
}

/* With its signals blocked, the thread cannot meet the program's handlers inside the runtime. */
static void get_ready(struct thread *thread)
{
	if (space.lock_holder == thread)
		unlock_space();
	set_real_mask(ALL_SIGNALS);
	thread_park(thread);
}

void leave_thread(struct thread *thread)
{
	struct process *process = thread->process;

	get_ready(thread);
	lock_space(thread);
	nudge_discard(thread);
	stop_being_awaited(thread);
	unlock_space();
	while (!process->has_left)
		wait_while(&process->has_left, false);
	signals_give_back(thread);
	retire(thread);
	run_unrecorded(thread);
}

/* The others are all parked. Those that wait in a system call will make it again natively. */
static void summon_others(struct thread *thread)
{
	lock_space(thread);
	for (struct thread *other = space.threads; other; other = other->next) {
		if (other == thread || other->process != thread->process)
			continue;
		other->is_awaited = !other->is_in_call || nudge_send(other);
		thread->process->awaited += other->is_awaited;
	}
	unlock_space();
}

/* A thread can be kept for any time, as by a disk, so this gives up when no more of them come. */
static void await_others(struct thread *thread)
{
	uint64_t patience = PATIENCE_MICROSECONDS * space.session->ticks_per_microsecond, since = 0;

	for (unsigned left, before = 0; (left = thread->process->awaited); before = left) {
		if (left != before)
			since = read_tsc();
		else if (read_tsc() - since > patience)
			return;
		wait_briefly(thread, &thread->process->awaited, left);
	}
}

static void give_actions_back(struct thread *thread)
{
	struct process *process = thread->process;

	lock_space(thread);
	/* Ignoring a signal discards it, so that a late nudge cannot reach the program. */
	for (struct thread *other = space.threads; other; other = other->next) {
		int nudge = other->process == process ? atomic_exchange(&other->nudge, 0) : 0;

		if (nudge)
			set_real_action(nudge, &(struct action){.handler = ACTION_IGNORE});
	}
	signals_uninstall(process);
	unlock_space();
	process->has_left = true;
	wake(&process->has_left, INT_MAX);
}

/* Handlers belong to the process, so its threads all leave together. */
void leave_process(struct thread *thread, enum unrecorded_reason reason)
{
	struct process *process = thread->process;

	get_ready(thread);
	process_pause(thread);

	bool is_first = !atomic_exchange(&process->is_leaving, true);
	if (is_first && !session_is_closed())
		log_name(thread, (struct note){.kind = NOTE_UNRECORDED, .reason = reason});
	if (is_first)
		summon_others(thread);
	process_resume(thread);
	if (is_first) {
		await_others(thread);
		give_actions_back(thread);
	}
	leave_thread(thread);
}

/* What happens between leaving translated code and going back to it. */
#include "hooks.h"
#include "repeatable.h"
#include "signals.h"
#include "translator/translator.h"

/* Nested task, alignment check and CPUID. A JVM flips them to tell old processors apart. */
enum { SHOWN_FLAGS = 0x244000 };

#define VSYSCALL_PAGE UINT64_C(0xffffffffff600000)

/* Does all that the thread may have been kicked for. */
static void attend(struct thread *thread)
{
	thread->is_kicked = false;
	thread_unpark(thread);
	if (thread->process->is_leaving)
		leave_thread(thread);
	if (session_is_closed())
		leave_process(thread, UNRECORDED_CLOSED);
	if (thread->registers[REG_EFL] & TRAP_FLAG)
		leave_process(thread, UNRECORDED_DEBUGGED);
	if (thread->has_signal || thread->has_waiting_mask)
		signals_attend(thread);
	cache_attend(thread);
}

/* The kernel emulates these three functions of old static programs, with no instruction run. */
static bool run_vsyscall(struct thread *thread)
{
	static const long numbers[] = {SYS_gettimeofday, SYS_time, SYS_getcpu};
	uint64_t *registers = thread->registers, offset = registers[REG_RIP] - VSYSCALL_PAGE;

	if (offset % 1024 || offset / 1024 >= TRF_COUNT(numbers) ||
	    !read_program(&registers[REG_RIP], registers[REG_RSP], sizeof(uint64_t)))
		return false;
	registers[REG_RSP] += sizeof(uint64_t);
	registers[REG_RAX] = system_call(numbers[offset / 1024],
					 (long[6]){registers[REG_RDI], registers[REG_RSI]});
	return true;
}

static struct entry *find_or_translate(struct thread *thread, enum entry_kind kind,
				       struct exit *from)
{
	uint64_t address = thread->registers[REG_RIP];
	struct entry *entry = from ? NULL : cache_find(address, kind);

	if (entry)
		return entry;

	bool was_held = clock_hold(thread);
	lock_space(thread);
	entry = cache_find(address, kind);
	if (!entry)
		entry = translate(thread, address, kind == ENTRY_CALL ? ENTRY_PLAIN : kind);
	if (from)
		cache_link(from, entry);
	unlock_space();
	clock_release(thread, was_held);
	return entry;
}

/* False if the thread was kicked meanwhile. */
static bool prepare_to_run(struct thread *thread)
{
	uint64_t code_time = space.code_time;

	if (space.session->hooks.is_used)
		hooks_attend(thread, false);
	/* A decoder looks at the mappings again when tracing comes back on. */
	if (thread->code_time != code_time) {
		log_interrupt(thread);
		thread_catch_up(thread, code_time);
		thread->code_time = code_time;
	}
	if (!thread->is_tracing)
		log_mark(thread, LOG_ON);
	else if (thread->log >= thread->next_tick)
		log_mark(thread, LOG_TICK);
	thread->deadline = (uintptr_t)thread->next_tick;
	return !thread->is_kicked;
}

/* @p from is a branch that is to lead straight to the code from now on, or NULL. */
static const struct entry *go_on(struct thread *thread, enum entry_kind kind, struct exit *from)
{
	for (;; from = NULL) {
		uint32_t generation = thread->cache_generation;

		attend(thread);
		if (generation != thread->cache_generation)
			from = NULL;
		if (thread->registers[REG_RIP] >= VSYSCALL_PAGE && run_vsyscall(thread)) {
			kind = ENTRY_PLAIN;
			continue;
		}

		const struct entry *entry = find_or_translate(thread, kind, from);
		if (prepare_to_run(thread))
			return entry;
	}
}

const void *dispatch_anew(struct thread *thread)
{
	return go_on(thread, ENTRY_PLAIN, NULL)->body;
}

const void *dispatch_miss(struct thread *thread, enum landing_kind kind)
{
	uint64_t address = thread->registers[REG_RIP];

	/* perf takes a packet with the address 0 for an error. */
	if (!address || address >= USER_ADDRESS_LIMIT) {
		thread->log -= RECORD_BYTES;
		log_mark(thread, LOG_ASTRAY);
		return dispatch_anew(thread);
	}

	if (space.session->hooks.is_used)
		hooks_attend(thread, true);

	const struct entry *entry = go_on(thread, (enum entry_kind)kind, NULL);
	thread->tables[kind][table_index(kind, address)] = entry->code;
	return entry->body;
}

/* The trap and alignment flags would act on our instructions too, so they are never really set. */
static void move_flags(struct thread *thread, const struct exit *exit)
{
	uint64_t *registers = thread->registers, flags = registers[REG_EFL] | thread->shown_flags;
	uint64_t place = registers[REG_RSP] - (exit->kind == EXIT_PUSH_FLAGS ? sizeof(flags) : 0);

	if (exit->kind == EXIT_PUSH_FLAGS ? !write_program(place, &flags, sizeof(flags))
					  : !read_program(&flags, place, sizeof(flags)))
		signals_raise(thread, thread->failed_copy.si_signo, thread->failed_copy.si_code,
			      place);
	registers[REG_RSP] = place + (exit->kind == EXIT_POP_FLAGS ? sizeof(flags) : 0);
	registers[REG_EFL] = with_user_flags(registers[REG_EFL], flags);
	registers[REG_RIP] = exit->onward;
	thread->shown_flags = flags & SHOWN_FLAGS;
	count_instruction(thread, exit->address);
}

const void *dispatch_exit(struct thread *thread, struct exit *exit)
{
	uint64_t *registers = thread->registers;

	registers[REG_RIP] = exit->address;
	switch (exit->kind) {
	case EXIT_LINK:
	case EXIT_LINK_CALL:
		return go_on(thread, linked_kind(exit), exit)->body;
	case EXIT_TICK:
		if (!thread->is_kicked && !session_is_closed() && prepare_to_run(thread))
			return exit_site(exit);
		break;
	case EXIT_HOOK: /* It must not be met again, so a kick waits for the next check. */
		hooks_take(thread, exit->hook);
		if (!prepare_to_run(thread))
			kick(thread);
		return exit_site(exit);
	case EXIT_BEFORE_SILENT:
		log_interrupt(thread);
		log_mark(thread, LOG_ON);
		return exit_site(exit);
	case EXIT_AFTER_SILENT:
		log_interrupt(thread);
		break;
	case EXIT_STALE:
		lock_space(thread);
		cache_drop_unit(exit->unit);
		unlock_space();
		break;
	case EXIT_SYSTEM_CALL:
		run_system_call(thread);
		break;
	case EXIT_TRANSACTION: /* It aborts at once, as any may. */
		log_interrupt(thread);
		registers[REG_RIP] = exit->onward;
		registers[REG_RAX] = 0;
		break;
	case EXIT_PUSH_FLAGS:
	case EXIT_POP_FLAGS:
		move_flags(thread, exit);
		break;
	case EXIT_CPUID:
	case EXIT_XGETBV:
		answer_for_cpu(thread, exit->kind == EXIT_CPUID, exit->onward);
		break;
	case EXIT_FOREIGN:
		leave_process(thread, exit->reason);
	}
	return dispatch_anew(thread);
}

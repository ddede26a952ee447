/* Entering the program's handlers and returning from them, with the frames that Linux makes. */
#include "signals.h"

enum { RED_ZONE = 128, LEGACY_STATE_BYTES = 512, STATE_NOTE_OFFSET = 464 };
enum { EXTENDED_STATE_MAGIC = 0x46505853 };

struct frame {
	uint64_t return_address;
	struct context context;
	siginfo_t info;
};

static size_t vector_state_bytes(const uint8_t *state)
{
	uint32_t note[2];

	memcpy(note, state + STATE_NOTE_OFFSET, sizeof(note));
	return note[0] == EXTENDED_STATE_MAGIC ? note[1] : LEGACY_STATE_BYTES;
}

void jump_to_context(const struct context *context)
{
	uint64_t components = 0;

	if (vector_state_bytes(context->vector_state) > LEGACY_STATE_BYTES)
		memcpy(&components, context->vector_state + STATE_NOTE_OFFSET + 8,
		       sizeof(components));
	load_vector_state(context->vector_state, components);
	run_natively(context->registers);
}

/* Dies in the program's own state, so that a core file shows it. */
static _Noreturn void die(struct thread *thread, siginfo_t info, bool is_fault,
			  struct context *context)
{
	int signal = info.si_signo;

	set_real_mask(ALL_SIGNALS);
	log_note(thread,
		 (struct note){.kind = NOTE_FATAL,
			       .address = thread->registers[REG_RIP],
			       .signal = signal,
			       .is_fault = is_fault},
		 NULL);
	end_process(thread);
	set_real_action(signal, &(struct action){0});
	signal_requeue(thread, &info);
	memcpy(context->registers, thread->registers, sizeof(thread->registers));
	context->mask = ~SIGNAL_BIT(signal);
	return_from_signal(context);
}

/* Returns the frame's address, or 0 if the stack has no room for it. */
static uint64_t push_frame(struct thread *thread, const struct action *action,
			   const siginfo_t *info, const struct context *context)
{
	const stack_t *alternate = &thread->alternate_stack;
	uint64_t top = thread->registers[REG_RSP] - RED_ZONE;
	bool is_alternate = is_on_alternate_stack(thread, thread->registers[REG_RSP]);

	if (action->flags & SA_ONSTACK && alternate->ss_size &&
	    !is_on_alternate_stack(thread, top)) {
		top = (uintptr_t)alternate->ss_sp + alternate->ss_size;
		is_alternate = true;
	}

	size_t state_bytes = vector_state_bytes(context->vector_state);
	uint64_t state = (top - state_bytes) / 64 * 64;
	uint64_t address = (state - sizeof(struct frame)) / 16 * 16 - 8;
	struct frame frame = {action->restorer, *context, *info};

	memcpy(frame.context.registers, thread->registers, sizeof(thread->registers));
	frame.context.stack = *alternate;
	frame.context.vector_state = pointer_to(state);
	frame.context.registers[REG_OLDMASK] = frame.context.mask = thread->mask;
	if (!(action->flags & HAS_RESTORER) ||
	    (is_alternate && address <= (uintptr_t)alternate->ss_sp) ||
	    !write_program(state, context->vector_state, state_bytes) ||
	    !write_program(address, &frame, sizeof(frame)))
		return 0;
	return address;
}

static struct action take_action(struct thread *thread, int signal)
{
	struct action *stored = &thread->process->actions[signal];

	lock_space(thread);

	struct action action = *stored;
	if (action.handler > ACTION_IGNORE && action.flags & SA_RESETHAND) {
		stored->handler = ACTION_DEFAULT;
		signals_install(thread->process, signal);
	}
	unlock_space();
	return action;
}

static _Noreturn void enter_handler(struct thread *thread, const struct action *action, int signal,
				    uint64_t frame)
{
	uint64_t *registers = thread->registers;

	log_note(
		thread,
		(struct note){.kind = NOTE_HANDLER, .address = registers[REG_RSP], .offset = frame},
		NULL);
	registers[REG_RDI] = signal;
	registers[REG_RSI] = frame + offsetof(struct frame, info);
	registers[REG_RDX] = frame + offsetof(struct frame, context);
	registers[REG_RAX] = 0;
	registers[REG_RSP] = frame;
	registers[REG_RIP] = action->handler;
	registers[REG_EFL] &= ~(uint64_t)(TRAP_FLAG | DIRECTION_FLAG | RESUME_FLAG);
	if (thread->alternate_stack.ss_flags & STACK_AUTODISARM)
		thread->alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
	if (thread->has_waiting_mask)
		thread->mask = thread->waiting_mask & ~UNBLOCKABLE;
	thread->has_waiting_mask = false;
	thread->mask |= action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
	signals_apply_mask(thread);
	/* The vector registers stay as the kernel has cleared them for our own handler. */
	restart_runtime();
}

void deliver(struct thread *thread, siginfo_t info, bool is_forced, struct context *context)
{
	bool is_fault = is_forced && info.si_signo != SIGTRAP;

	for (;;) {
		int signal = info.si_signo;
		struct action action = take_action(thread, signal);

		if (is_forced &&
		    (action.handler <= ACTION_IGNORE || thread->mask & SIGNAL_BIT(signal)))
			die(thread, info, is_fault, context);
		if (action.handler == ACTION_DEFAULT && !(SIGNAL_BIT(signal) & HARMLESS_SIGNALS))
			die(thread, info, false, context);
		if (action.handler <= ACTION_IGNORE) { /* Another thread has just changed it. */
			signals_recount(thread);
			context->mask = (thread->caught.si_signo ? ALL_SIGNALS : thread->mask) &
					~FAULT_SIGNALS;
			context->registers[REG_RIP] = (uintptr_t)restart_runtime;
			context->registers[REG_EFL] = 0;
			return_from_signal(context);
		}

		uint64_t frame = push_frame(thread, &action, &info, context);
		if (frame)
			enter_handler(thread, &action, signal, frame);
		info = (siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL};
		if (signal == SIGSEGV)
			die(thread, info, is_fault, context);
		is_forced = true;
	}
}

/* The kernel loads the vector state from the program's frame, and the rest from one of ours. */
long run_sigreturn(struct thread *thread)
{
	uint64_t *registers = thread->registers, flags = registers[REG_EFL];
	struct note note = {.kind = NOTE_RESUME, .address = registers[REG_RSP]};
	struct context context;
	uint8_t state[LEGACY_STATE_BYTES];

	if (!read_program(&context, registers[REG_RSP], sizeof(context)) ||
	    (context.vector_state && copy_guarded(state, context.vector_state, sizeof(state))))
		signals_raise(thread, SIGSEGV, SI_KERNEL, 0);
	if (try_real_mask(~FAULT_SIGNALS) == INTERRUPTED)
		return INTERRUPTED;
	memcpy(registers, context.registers, sizeof(thread->registers));
	registers[REG_EFL] = with_user_flags(flags, registers[REG_EFL]);
	thread->mask = context.mask & ~UNBLOCKABLE;
	set_alternate_stack(thread, context.stack);
	signals_recount(thread);
	note.offset = registers[REG_RSP];
	log_note(thread, note, NULL);

	context.stack = thread_signal_stack(thread);
	context.mask = thread->mask & ~FAULT_SIGNALS;
	context.registers[REG_RIP] = (uintptr_t)restart_runtime;
	context.registers[REG_RSP] = (uintptr_t)thread;
	context.registers[REG_EFL] = 0;
	return_from_signal(&context);
}

/* New threads and processes. */
#include "hooks.h"
#include "signals.h"

#include <linux/sched.h>

/* What fork(), vfork(), clone() and clone3() ask for, in the form of one of the last two. */
struct cloning {
	long number, arguments[6];
	uint64_t flags, stack_pointer;
	union {
		struct clone_args wishes;
		uint8_t longer_wishes[256];
	};
};

static long read_cloning(struct cloning *cloning, long number, const long arguments[6])
{
	*cloning = (struct cloning){.number = number == SYS_clone3 ? number : SYS_clone};
	memcpy(cloning->arguments, arguments, sizeof(cloning->arguments));
	if (number == SYS_clone3) {
		if ((size_t)arguments[1] > sizeof(cloning->longer_wishes))
			return -E2BIG;
		if (arguments[1] < CLONE_ARGS_SIZE_VER0)
			return -EINVAL;
		if (!read_program(&cloning->wishes, arguments[0], arguments[1]))
			return -EFAULT;
		if (!cloning->wishes.stack != !cloning->wishes.stack_size)
			return -EINVAL;
		cloning->arguments[0] = (long)&cloning->wishes;
		cloning->flags = cloning->wishes.flags;
		cloning->stack_pointer = cloning->wishes.stack + cloning->wishes.stack_size;
		return 0;
	}
	if (number != SYS_clone) {
		cloning->arguments[0] =
			SIGCHLD | (number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0);
		cloning->arguments[1] = 0;
	}
	cloning->flags = (uint32_t)cloning->arguments[0];
	cloning->stack_pointer = cloning->arguments[1];
	return 0;
}

/* The child starts on the runtime's stack of @p child, or on the caller's if that is NULL. */
static void set_real_stack(struct cloning *cloning, struct thread *child)
{
	if (cloning->number == SYS_clone) {
		cloning->arguments[1] = (long)child;
	} else {
		cloning->wishes.stack = child ? (uintptr_t)child - STACK_BYTES : 0;
		cloning->wishes.stack_size = child ? STACK_BYTES : 0;
	}
}

static void inherit(struct thread *child, const struct thread *parent,
		    const struct cloning *cloning)
{
	child->parent_pid = parent->process->pid;
	child->parent_tid = parent->tid;
	hooks_inherit(child, parent);
	child->clone_flags = cloning->flags;
	child->random_state = parent->child_random_state;
	child->registers[REG_RAX] = 0;
	if (cloning->stack_pointer)
		child->registers[REG_RSP] = cloning->stack_pointer;
	for (int signal = 1; cloning->flags & CLONE_CLEAR_SIGHAND && signal <= SIGNAL_COUNT;
	     signal++) {
		struct action *action = &child->process->actions[signal];

		*action = (struct action){.handler = action->handler == ACTION_IGNORE};
	}
}

static _Noreturn void announce_birth(struct thread *thread)
{
	bool is_process = thread->tid == thread->process->pid;

	thread_unpark(thread);
	if (is_process)
		space.session->unborn--;
	/* In a new namespace, its ids would mean nothing to the collector. */
	if (is_process && !SYSTEM(getppid, 0)) {
		thread->slot->pid = thread->slot->tid = 0;
		leave_process(thread, UNRECORDED_NAMESPACE);
	}
	if (thread->clone_flags & CLONE_CLEAR_SIGHAND)
		signals_take_over(thread->process);
	log_name(thread, (struct note){.kind = NOTE_CLONE,
				       .pid = thread->parent_pid,
				       .parent_tid = thread->parent_tid,
				       .time = thread->time});
	signals_apply_mask(thread);
	restart_runtime();
}

void start_cloned(struct thread *thread)
{
	thread_adopt(thread);
	announce_birth(thread);
}

static long share_memory(struct thread *thread, struct cloning *cloning, uint32_t slot_index)
{
	struct thread *child = thread_create(thread->process, slot_index);
	bool is_vfork = cloning->flags & CLONE_VFORK && !(cloning->flags & CLONE_THREAD);
	struct process vforked;

	if (!child) {
		slot_set_remove(&space.session->taken, slot_index);
		space.session->unborn -= !(cloning->flags & CLONE_THREAD);
		leave_at_call(thread, UNRECORDED_MEMORY);
	}
	lock_space(thread);
	if (!(cloning->flags & CLONE_THREAD)) {
		child->process = is_vfork ? &vforked : allocate(sizeof(struct process));
		*child->process = (struct process){0};
		memcpy(child->process->actions, thread->process->actions,
		       sizeof(child->process->actions));
	}
	memcpy(child->registers, thread->registers, sizeof(child->registers));
	inherit(child, thread, cloning);
	child->is_vforked = is_vfork;
	child->mask = thread->mask;
	if (is_vfork)
		child->alternate_stack = thread->alternate_stack;
	thread_catch_up(thread, space.code_time);
	child->time = thread_time(thread);
	child->lag = thread->lag;
	if (space.thread_count == 1)
		space.threaded_since = child->time;
	thread_enlist(child);
	unlock_space();

	set_real_stack(cloning, child);
	if (is_vfork)
		thread_park(thread);

	long result = clone_into_runtime(cloning->number, cloning->arguments, child);
	if (is_vfork)
		thread_unpark(thread);
	if (is_vfork || is_error(result)) {
		lock_space(thread);
		thread_delist(child);
		unlock_space();
		if (is_error(result))
			slot_end(child);
		thread_destroy(child);
	}
	return result;
}

/* The child of a fork is this thread's copy, and the only one. It holds the lock. */
static _Noreturn void start_forked(struct thread *thread, const struct cloning *cloning,
				   uint32_t slot_index)
{
	static struct process process; /* A vforked thread's is on its parent's stack. */

	memmove(process.actions, thread->process->actions, sizeof(process.actions));
	process.pid = thread->process->pid;
	process.pauser = 0;
	process.is_leaving = thread->is_awaited = false;
	space.owner = thread->process = &process;
	inherit(thread, thread, cloning);
	thread->is_vforked = false;
	thread->held = 0;
	while (space.thread_count > 1) {
		struct thread *other = space.threads == thread ? thread->next : space.threads;

		thread_delist(other);
		thread_destroy(other);
	}
	unlock_space();
	if (!slot_attach(thread, slot_index)) { /* The slot that it has is its parent's. */
		signals_uninstall(thread->process);
		space.session->has_lost_child = true;
		space.session->unborn--;
		run_unrecorded(thread);
	}
	thread_adopt(thread);
	announce_birth(thread);
}

static long copy_memory(struct thread *thread, struct cloning *cloning, uint32_t slot_index)
{
	set_real_stack(cloning, NULL);
	lock_space(thread);
	thread_catch_up(thread, space.code_time);
	thread_time(thread);

	long result = system_call(cloning->number, cloning->arguments);
	if (!result)
		start_forked(thread, cloning, slot_index);
	unlock_space();
	if (is_error(result))
		slot_set_remove(&space.session->taken, slot_index);
	return result;
}

long run_clone(struct thread *thread, long number, const long arguments[6])
{
	struct cloning cloning;
	uint32_t slot_index;
	long result = read_cloning(&cloning, number, arguments);
	bool is_process = !(cloning.flags & CLONE_THREAD);

	if (result)
		return result;
	if (try_real_mask(ALL_SIGNALS) == INTERRUPTED)
		return INTERRUPTED;
	if (!slot_claim(space.session, &slot_index))
		leave_at_call(thread, session_is_closed() ? UNRECORDED_CLOSED : UNRECORDED_MEMORY);
	space.session->unborn += is_process;
	result = cloning.flags & CLONE_VM ? share_memory(thread, &cloning, slot_index)
					  : copy_memory(thread, &cloning, slot_index);
	if (is_error(result))
		space.session->unborn -= is_process;
	signals_apply_mask(thread);
	return result;
}

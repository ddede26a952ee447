/* Watched functions in the runtime: hooks.c acts on their calls, and watched_calls.c keeps them. */
#ifndef TRF_RECORDER_RUNTIME_HOOKS_H
#define TRF_RECORDER_RUNTIME_HOOKS_H

#include "runtime.h"

#pragma GCC visibility push(hidden)

struct watched_call {
	struct watched_call *outer;
	uint64_t slot; /* Where its return address lies; in a goroutine, from the stack's top. */
	uint64_t return_address, start_time, start_count;
	uint64_t calls_with_arguments; /* Its thread's count, once it had itself been counted. */
	int32_t tid;
	uint32_t mask;
	bool is_left; /* The stack pointer has leapt over it: for good, or until it is resumed. */
};

/* Whether translated code must leave at @p address. The mask is 0 at a mere return address. */
bool hooks_find(const struct range *region, uint64_t address, struct hook *hook);
void hooks_take(struct thread *thread, struct hook hook);

/*
 * At each other entry into the runtime. @p has_landed if a return or an indirect branch led here.
 */
void hooks_attend(struct thread *thread, bool has_landed);

/* A forked child is its own parent's copy. */
void hooks_inherit(struct thread *child, const struct thread *parent);

/* At a function's entry: the names that have a call open in this very frame. */
uint32_t open_mask(const struct thread *thread, uint64_t return_address);
struct watched_call *open_call(struct thread *thread, uint32_t mask, uint64_t return_address);

/* Takes away a call that has returned to the thread's %rip. False if there is none. */
bool close_call(struct thread *thread, struct watched_call *call);

/* After an exception, a longjmp() or a switch of stacks. */
void follow_stack(struct thread *thread);
void follow_goroutine(struct thread *thread);
bool runs_goroutine(const struct thread *thread);

/* Gives up the thread's memory for calls. Needs the lock. */
void drop_calls(struct thread *thread);

#pragma GCC visibility pop

#endif

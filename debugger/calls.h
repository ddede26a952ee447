/* The stack at a place, and the ways out of its calls. */
#ifndef TRF_DEBUGGER_CALLS_H
#define TRF_DEBUGGER_CALLS_H

#include "process.h"

/* The stack that was last asked for, innermost first and with no inlined frames. */
struct stack {
	struct place place;
	struct trf_stack_frame *frames;
	size_t count, capacity;
};

enum trf_status stack_load(struct stack *stack, struct place place);

/* The innermost call that holds @p place. */
enum trf_status call_at(struct place place, struct trf_call *call);

/*
 * The nearest place outside the call at @p depth around @p place, and outside those that tail calls
 * join to it. Forwards that is where it returns or unwinds to, and backwards the instruction that
 * called. A coroutine is followed to any thread. TRF_ERROR_NO_ITEM if the trace ends first.
 */
enum trf_status leave_call(const struct process *process, struct place place, uint32_t depth,
			   bool forwards, struct place *found);

/*
 * The same for a frame as gdb counts them: @p calls calls out from the innermost, and within that,
 * @p inlined inlined functions in.
 */
enum trf_status leave_frame(const struct process *process, struct stack *stack, struct place place,
			    size_t calls, size_t inlined, bool forwards, struct place *found);

/* `mov $15, %rax; syscall`, to which a signal's handler returns. */
enum { SIGNAL_RETURN_SIZE = 9 };
extern const uint8_t signal_return[SIGNAL_RETURN_SIZE];
bool is_in_signal_return(struct place place);

#endif

/*
 * What a repeatable recording puts in place of the things that differ between runs and machines.
 * These are called only if the session has a CPU level.
 */
#ifndef TRF_RECORDER_RUNTIME_REPEATABLE_H
#define TRF_RECORDER_RUNTIME_REPEATABLE_H

#include "runtime.h"

#pragma GCC visibility push(hidden)

static inline size_t length_of(const char *text)
{
	size_t length = 0;

	while (((const volatile char *)text)[length]) /* Or the compiler would call strlen(). */
		length++;
	return length;
}

/* repeatable_cpu.c. Runs the cpuid or xgetbv at the thread's %rip, which ends at @p next. */
void answer_for_cpu(struct thread *thread, bool is_cpuid, uint64_t next);

/* repeatable_layout.c. Moves a program that has not yet run, and changes its %rip and %rsp. */
void settle_program(uint64_t registers[SAVED_REGISTERS]);
long map_in_plain_place(struct thread *thread, const long arguments[6]); /* Runs mmap(). */
/* Gives up fixed addresses, as what holds them in place would count against RLIMIT_AS. */
void release_filled_addresses(void); /* Needs the lock, once there are threads. */

/* repeatable_calls.c. False if the call is to be run as usual. */
bool answer_system_call(struct thread *thread, long number, const long arguments[6], long *result);

#pragma GCC visibility pop

#endif

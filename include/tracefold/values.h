/* The numbers that tracefold's recorder keeps of system calls, and of functions that it watches. */
#ifndef TRACEFOLD_VALUES_H
#define TRACEFOLD_VALUES_H

#include <tracefold/calls.h>
#include <tracefold/cursor.h>

enum { TRF_MAX_ARGUMENTS = 9 };

/** One call's values, each a whole register. What is unknown is NULL or 0. */
struct trf_values {
	/* The system call's or the function's. It lives as long as what gave the values. */
	const char *name;

	const char *error; /* A system call's, such as "ENOENT". The result is then negative. */
	uint64_t number, duration_ns; /* Of a system call. */
	uint64_t arguments[TRF_MAX_ARGUMENTS];
	uint64_t result;
	uint32_t argument_count;
	bool is_system_call;
	bool has_arguments; /* If not, the call began before the trace or on another thread. */
	bool has_result;    /* If not, it never returned, or not in this thread's trace. */
	uint64_t reserved[4];
};

/**
 * The whole call that a TRF_EVENT_SYSTEM_CALL, TRF_EVENT_ARGUMENTS or TRF_EVENT_RESULT is about.
 * TRF_ERROR_WRONG_KIND for any other item.
 */
TRF_API enum trf_status trf_cursor_values(struct trf_cursor *cursor, struct trf_values *values);

/**
 * The same for one of those events in a stream, or for a call's entry. An exit gives only a result
 * that the entry could not give. TRF_ERROR_UNAVAILABLE if @p event has no values.
 */
TRF_API enum trf_status trf_calls_values(struct trf_calls *calls,
					 const struct trf_call_event *event,
					 struct trf_values *values);

#endif

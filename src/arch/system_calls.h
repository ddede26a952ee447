/* The system calls of the machines that the recorder runs on. */
#ifndef TRF_ARCH_SYSTEM_CALLS_H
#define TRF_ARCH_SYSTEM_CALLS_H

#include <stddef.h>
#include <stdint.h>

/* All that have a name are below the limit. */
enum { TRF_SYSTEM_CALL_LIMIT = 480, TRF_SYSTEM_CALL_ARGUMENTS = 6 };

#define TRF_SYSTEM_CALL_PREFIX "sys_"

/* "sys_read", which tells it from the C library's function. NULL if it is not known. */
const char *trf_system_call_label(uint64_t number);

static inline const char *trf_system_call_name(uint64_t number)
{
	const char *label = trf_system_call_label(number);

	return label ? label + sizeof(TRF_SYSTEM_CALL_PREFIX) - 1 : NULL;
}

/* How many it takes at most. */
unsigned trf_system_call_arguments(uint64_t number);

/* "ENOENT" for a result of -2. NULL for one that is no known error. */
const char *trf_system_call_error(uint64_t result);

#endif

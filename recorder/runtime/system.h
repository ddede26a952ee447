/* The kernel's interface, for code that runs inside the recorded program and so has no libc. */
#ifndef TRF_RECORDER_RUNTIME_SYSTEM_H
#define TRF_RECORDER_RUNTIME_SYSTEM_H

#include "shared/kernel.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

static inline bool is_error(long result)
{
	return (unsigned long)result > -4096UL;
}

static inline void *pointer_to(uint64_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr): addresses are our data. */
}

/* Like wait_while(), this leaves the kernel's memory of an interrupted sleep alone. */
static inline void doze(void)
{
	struct timespec timeout = {.tv_nsec = 50000};

	SYSTEM(ppoll, 0, 0, (long)&timeout);
}

/* The kernel's own forms of struct sigaction and ucontext_t. A set has a bit for each signal. */
struct action {
	uint64_t handler, flags, restorer, mask;
};

struct context {
	uint64_t flags, link;
	stack_t stack;
	uint64_t registers[NGREG];
	uint8_t *vector_state;
	uint64_t reserved[8], mask;
};

enum { ZERO_FLAG = 0x40, TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400, RESUME_FLAG = 0x10000 };

/* Takes the arithmetic, trap and direction flags from @p wanted. */
static inline uint64_t with_user_flags(uint64_t flags, uint64_t wanted)
{
	return flags ^ ((flags ^ wanted) & 0xdd5);
}

enum { SIGNAL_COUNT = 64, HAS_RESTORER = 0x04000000 };

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal) - 1))

#endif

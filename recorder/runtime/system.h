/* The kernel's interface, for code that runs inside the recorded program and so has no libc. */
#ifndef TRF_RECORDER_RUNTIME_SYSTEM_H
#define TRF_RECORDER_RUNTIME_SYSTEM_H

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

/* Returns the result, or an errno negated. */
static inline long system_call(long number, const long arguments[6])
{
	register long r10 __asm__("r10") = arguments[3];
	register long r8 __asm__("r8") = arguments[4];
	register long r9 __asm__("r9") = arguments[5];

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10),
			   "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

#define SYSTEM(name, ...) system_call(SYS_##name, (const long[6]){__VA_ARGS__})

static inline bool is_error(long result)
{
	return (unsigned long)result > -4096UL;
}

static inline void *pointer_to(uint64_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr): addresses are our data. */
}

/*
 * The kernel remembers one interrupted sleep for each thread, which may be the program's. Neither
 * of these replaces it, as nanosleep() or a futex with a timeout would.
 */
static inline void wait_while(atomic_uint *word, unsigned value)
{
	SYSTEM(futex, (long)word, FUTEX_WAIT, value);
}

static inline void doze(void)
{
	struct timespec timeout = {.tv_nsec = 50000};

	SYSTEM(ppoll, 0, 0, (long)&timeout);
}

static inline void wake(atomic_uint *word, int count)
{
	SYSTEM(futex, (long)word, FUTEX_WAKE, count);
}

static inline uint64_t read_tsc(void)
{
	return __builtin_ia32_rdtsc();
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

enum { SYSCALL_BYTES = 2, SIGNAL_COUNT = 64, HAS_RESTORER = 0x04000000 };

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal) - 1))

#endif

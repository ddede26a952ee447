/* What both the collector and the runtime ask of the kernel. None of it needs a C library. */
#ifndef TRF_RECORDER_SHARED_KERNEL_H
#define TRF_RECORDER_SHARED_KERNEL_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

enum { SYSCALL_BYTES = 2, CODE_SEGMENT_64 = 0x33 };

/* These calls are newer than some systems' headers. */
enum { IO_PGETEVENTS = 333, IO_URING_ENTER = 426, EPOLL_PWAIT2 = 441 };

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

/* Sleeps while @p word, which may be shared between processes, is @p value. It may wake early. */
static inline void wait_while(atomic_uint *word, unsigned value)
{
	SYSTEM(futex, (long)word, FUTEX_WAIT, value);
}

/*
 * The same with a timeout. The kernel remembers one interrupted sleep for each thread, to resume it
 * by restart_syscall(), and this replaces that; so the runtime goes through wait_briefly().
 */
static inline void wait_at_most(atomic_uint *word, unsigned value, long milliseconds)
{
	const struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000};

	SYSTEM(futex, (long)word, FUTEX_WAIT, value, (long)&timeout);
}

static inline void wake(atomic_uint *word, int count)
{
	SYSTEM(futex, (long)word, FUTEX_WAKE, count);
}

static inline uint64_t read_tsc(void)
{
	return __builtin_ia32_rdtsc();
}

#endif

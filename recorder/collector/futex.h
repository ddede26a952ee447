/* Waiting on words that recorded processes share with the collector. */
#ifndef TRF_RECORDER_COLLECTOR_FUTEX_H
#define TRF_RECORDER_COLLECTOR_FUTEX_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Sleeps while @p word is @p value, until the timeout at most. */
static inline void futex_wait_for(atomic_uint *word, unsigned value, long timeout_ns)
{
	const struct timespec timeout = {timeout_ns / 1000000000, timeout_ns % 1000000000};

	syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout);
}

static inline void futex_wait(atomic_uint *word, unsigned value)
{
	futex_wait_for(word, value, 1000000000);
}

static inline void futex_wake(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

#endif

/* Waiting on words that recorded processes share with the collector. */
#ifndef TRF_RECORDER_COLLECTOR_FUTEX_H
#define TRF_RECORDER_COLLECTOR_FUTEX_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Sleeps while @p word is @p value, for a second at most. */
static inline void futex_wait(atomic_uint *word, unsigned value)
{
	const struct timespec timeout = {.tv_sec = 1};

	syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout);
}

static inline void futex_wake(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

#endif

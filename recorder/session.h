/*
 * The memory that the collector shares with the plug-in in every recorded process.
 *
 * Each thread owns a slot and writes its packets there, so that nothing is lost when it is killed.
 * For all else it puts a request in the slot and waits: the collector alone writes files, and the
 * recorded program sees no descriptor of ours.
 */
#ifndef TRF_RECORDER_SESSION_H
#define TRF_RECORDER_SESSION_H

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	SESSION_SLOTS = 2048,
	SLOT_BYTES = 256 << 10,
	SLOT_MARGIN = 192,    /* More than one block's packets and the end of a trace take. */
	REQUEST_BYTES = 8192, /* Two pages of code. */
	THREAD_NAME_BYTES = 16,
};

enum request_kind {
	REQUEST_NONE,
	REQUEST_EXEC,	       /* The first thread of a program; data is its name. */
	REQUEST_CLONE,	       /* A new thread or process. */
	REQUEST_RENAME,	       /* data is the thread's name. */
	REQUEST_DRAIN,	       /* The slot is full. */
	REQUEST_MAP,	       /* Code at address comes from offset in the file that data names. */
	REQUEST_MAP_ANONYMOUS, /* Code at address comes from no file. */
	REQUEST_GENERATED,     /* data is the code at address. */
	REQUEST_UNTRACED,      /* data names a program that is about to run outside the emulator. */
	REQUEST_FATAL,	       /* A signal ends the process before the instruction at address. */
};

struct request {
	uint64_t address, size, offset;
	int32_t parent_pid, parent_tid;
	int32_t signal;
	bool is_fault; /* The instruction at address raised the signal. */
	char data[REQUEST_BYTES];
};

/*
 * How far a thread has come: the address of its block, or 0 with tracing off; and the bytes used,
 * shifted by 8, with the branch bits that are in no packet yet. A vector is stored by one
 * instruction, so a kill cannot tear it.
 */
typedef uint64_t slot_progress __attribute__((vector_size(16)));

struct slot {
	pthread_mutex_t alive; /* Robust, and held by the thread: the kernel reports its death. */
	int32_t pid, tid;
	atomic_bool is_in_exec;
	atomic_uint pending;	/* An enum request_kind, until the collector has served it. */
	atomic_uint last_child; /* Set by a forked child once the collector knows of it. */
	volatile slot_progress progress;
	uint64_t active_at;	     /* The time of its latest packets, roughly. */
	int64_t unspent;	     /* Taken from the budget, and not yet drained. */
	uint64_t instructions, hash; /* If the session counts. */
	struct request request;
	uint8_t packets[SLOT_BYTES];
};

struct session {
	pthread_mutex_t alive; /* Held by the collector while it serves. */
	uint64_t psb_period, instruction_limit;
	bool compresses_returns, counts;
	char qemu[PATH_MAX], plugin[PATH_MAX];

	atomic_uint doorbell;
	atomic_bool is_closed;
	atomic_llong budget; /* The bytes that the file may still grow by. */
	atomic_bool hit_limit, lacks_registers;
	atomic_uint threads_missed;
	atomic_uint slots_used; /* No slot past these was ever taken. */
	atomic_bool is_taken[SESSION_SLOTS];
	struct slot slots[SESSION_SLOTS];
};

/* The emulated TSC counts these nanoseconds. */
static inline uint64_t session_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Sleeps while @p word is @p value, for a tenth of a second at most. */
static inline void session_wait(atomic_uint *word, unsigned value)
{
	const struct timespec timeout = {.tv_nsec = 100000000};

	syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout);
}

static inline void session_wake(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

#endif

/*
 * How a running process's threads are handed to the runtime. The collector stops them all, writes
 * these after the runtime's image, and points each thread at the entry for arrivals.
 */
#ifndef TRF_RECORDER_SHARED_ARRIVAL_H
#define TRF_RECORDER_SHARED_ARRIVAL_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Each thread has a page, with its struct arrival at the top and its first stack below. */
enum { ARRIVAL_BYTES = 4096, MAX_REMAINS = 16 };

/* What a signal's handler does to a system call that is about to be made again. */
enum call_interruption { INTERRUPTS_NOTHING, INTERRUPTS_UNLESS_RESTARTING, INTERRUPTS_ALWAYS };

/* A thread's area for restartable sequences. The address is 0 if it has none. */
struct rseq_area {
	uint64_t address;
	uint32_t size, signature;
};

struct arrival {
	_Alignas(16) uint64_t registers[REG_EFL + 1];
	uint64_t mask;
	struct rseq_area rseq;
	uint32_t slot_index, interruption;
};

/* The signal mask and registers with which runtime/farewell.inc goes back to the program. */
struct farewell {
	uint64_t mask, rax, rcx, rdx, rsi, rdi, r10, r11, rip;
};

static inline struct farewell farewell_of(const uint64_t *registers, uint64_t mask)
{
	return (struct farewell){mask,
				 registers[REG_RAX],
				 registers[REG_RCX],
				 registers[REG_RDX],
				 registers[REG_RSI],
				 registers[REG_RDI],
				 registers[REG_R10],
				 registers[REG_R11],
				 registers[REG_RIP]};
}

/* In the page before the first thread's. */
struct arrivals {
	uint64_t session; /* Its address in the process. */
	uint64_t bytes;	  /* Of this page and the threads' together. */
	uint64_t time;	  /* The TSC, while all threads were stopped. */
	uint32_t count;
	bool is_complete; /* If not, the collector died before it had handed over every thread. */
	struct {
		uint64_t address, size;
	} remains[MAX_REMAINS]; /* What earlier recordings have left mapped. */
};

#endif

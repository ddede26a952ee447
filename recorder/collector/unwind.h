/* The calls that are open in the threads of a running process when the recorder attaches to it. */
#ifndef TRF_RECORDER_COLLECTOR_UNWIND_H
#define TRF_RECORDER_COLLECTOR_UNWIND_H

#include "maps.h"
#include "packer.h"

#include <sys/user.h>

/* Starts zeroed. */
struct unwound {
	/* Innermost first. An address of 0 is a signal, whose slot is the interrupted %rsp. */
	TRF_VECTOR(struct caller) calls;
	size_t seeded; /* How many of them a packer has been given. */
	bool is_whole;
};

struct unwinder;

/* Does the slow part while the process runs. @p lines must outlive it. NULL if memory runs out. */
struct unwinder *unwinder_open(pid_t pid, const maps_lines *lines);
void unwinder_close(struct unwinder *unwinder);

/* A loaded binary that has critical sections of restartable sequences, or NULL. */
const char *unwinder_rseq_user(const struct unwinder *unwinder);

/* The thread must be stopped. Whatever cannot be verified is left out. */
void unwind(struct unwinder *unwinder, const struct user_regs_struct *registers,
	    struct unwound *stack);

/* Gives the packer the calls up to the first signal; and the next ones when its handler returns. */
void unwound_seed(struct unwound *stack, struct packer *packer);
bool unwound_resume(struct unwound *stack, struct packer *packer, uint64_t sp);

#endif

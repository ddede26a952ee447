/* The stub's state, and what its files offer one another. */
#ifndef TRF_DEBUGGER_STUB_H
#define TRF_DEBUGGER_STUB_H

#include "breakpoints.h"
#include "calls.h"
#include "debugger.h"
#include "images.h"
#include "link.h"

/*
 * gdb shows "<signal handler called>" for a frame whose code returns from a signal, so the stub
 * pretends that there is such code at this address.
 */
#define SIGNAL_CODE_ADDRESS UINT64_C(0xbad0000000000000)

/* Which of gdb's commands is stepping. The extension says so, as the protocol does not. */
enum stride { STRIDE_INSTRUCTION, STRIDE_INTO_CALLS, STRIDE_OVER_CALLS, STRIDE_NONE };

/* One of gdb's commands may resume many times. This lasts until the user has the prompt again. */
struct command_state {
	enum stride stride;
	bool has_stepped;
	uint64_t stepped_from;

	/*
	 * A breakpoint that gdb set after a step, to get out of the call that the step went into.
	 */
	uint64_t way_out;

	/*
	 * gdb's breakpoint at goal_address counts only at this place, however often it is passed.
	 */
	struct place goal;
	uint64_t goal_address;
	bool has_goal; /* With no place, the trace ends before it. */
};

struct stub {
	struct process process;
	struct breakpoints breakpoints;
	struct stack stack;
	struct command_state command;
	struct track *examined; /* Whose registers and memory gdb reads. */
	uint64_t resumed;	/* The thread that a reverse resumption is for, or 0 for all. */
	struct image_marks known_images; /* Those that gdb has been told of. */
	bool is_extension_ready, is_finished;
	struct link link;
};

enum stop_reason {
	STOP_STEPPED,
	STOP_BREAKPOINT,
	STOP_EDGE,	/* The trace has no more that way. */
	STOP_LIBRARIES, /* gdb reads their list again, and goes on. */
	STOP_SURPRISE,	/* gdb expects to be elsewhere. */
	STOP_INTERRUPTED,
};

struct stop {
	enum stop_reason reason;
	struct place place;
	char note[256]; /* For the user, or empty. */
};

/* Moves the process, and says why it stopped. A failure is a stop with a note. */
struct stop resume(struct stub *stub, struct track *track, const struct resumption *how);

/* Answers a request of extension.py. */
enum trf_status answer_extension(struct stub *stub, const char *request, FILE *reply);

/*
 * Reads the placeholders that describe the stack. Returns how many bytes there are at @p address.
 */
size_t read_frames(struct stub *stub, uint64_t address, uint8_t *bytes, size_t size);

#endif

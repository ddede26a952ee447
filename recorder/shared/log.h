/*
 * A thread's log, from which the collector makes packets.
 *
 * A byte stands for a few conditional branches, of which only the last can have been taken. All
 * else is a record, whose first byte has its top bit set. Translated code writes the branches, and
 * the runtime the marks and notes.
 */
#ifndef TRF_RECORDER_SHARED_LOG_H
#define TRF_RECORDER_SHARED_LOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The addresses of a recorded program are below this. */
#define USER_ADDRESS_LIMIT (UINT64_C(1) << 47)

/* Each is followed by an address of 7 bytes. */
enum log_record {
	LOG_RETURN = 0x80, /* To the address. */
	LOG_JUMP,	   /* An indirect jump or call, to the address. */
	LOG_CALL,	   /* The return address, then 4 bytes of the %rsp that points to it. */
	LOG_STACK_LEFT,	   /* %rsp, before an instruction that may load it with another stack's. */
	LOG_STACK_TIME,	   /* The TSC at that instruction, unless it loads from the stack. */
	LOG_STACK_OWNER,   /* After LOG_STACK_TIME: %r14, in which Go keeps its goroutine. */
	LOG_STACK_ENTERED, /* %rsp after that instruction, and again before a jump that follows. */

	/* A struct mark, whose address is that of the next instruction. */
	LOG_TICK,
	LOG_ON,
	LOG_INTERRUPT, /* Tracing goes off before that instruction. */
	LOG_KERNEL,    /* Tracing goes off at the next far branch, which has run. */
	LOG_ASTRAY,    /* The next indirect branch has run, to where no packet can point. */

	LOG_NOTE, /* A struct note. Tracing is off. */
	LOG_WRAP, /* The log goes on at the start of the ring. */
};

enum { WORD = sizeof(uint64_t), RECORD_BYTES = 8, CALL_RECORD_BYTES = 12 };

/* More than is logged between two looks at the room that is left. */
enum { LOG_MARGIN = 32 << 10, MAX_STRIDE = LOG_MARGIN / 4 };

/* For --truth: each instruction multiplies its thread's hash by this, and adds its address. */
#define TRUTH_PRIME UINT64_C(1099511628211)

/* Times are the TSC's, less what the recorder has taken from the thread. */
struct mark {
	uint64_t record, time;
	uint64_t count, hash; /* Of its instructions. Left out unless the session counts. */
};

static inline size_t mark_size(bool counts)
{
	return counts ? sizeof(struct mark) : offsetof(struct mark, count);
}

/* "The address", "the size" and "the offset" are fields of struct note; a text is its data. */
enum note_kind {
	NOTE_EXEC,	 /* A program begins. The text is its name. */
	NOTE_CLONE,	 /* A thread or process begins. The text is its name. */
	NOTE_RENAME,	 /* The text is the thread's name. */
	NOTE_MAP,	 /* The binary is mapped at the address. */
	NOTE_GENERATED,	 /* The data is the code at the address. */
	NOTE_HANDLER,	 /* A signal's handler starts. %rsp goes from the address to the offset. */
	NOTE_RESUME,	 /* A handler has returned. %rsp goes from the address to the offset. */
	NOTE_FATAL,	 /* The signal ends the process before the instruction at the address. */
	NOTE_UNRECORDED, /* The program that the text names goes on natively, for the reason. */

	NOTE_SYSTEM_CALL,   /* The size is its number, and the data its six arguments. */
	NOTE_SYSTEM_RESULT, /* The size is the result. A call that does not return has none. */

	NOTE_REGION_BEGIN, /* The size is 1 if a call has just been made. */
	NOTE_REGION_END,
	NOTE_CALLERS, /* The data is the stack, innermost first. The size is 1 if it is cut. */
	NOTE_VALUES,  /* The data is the values. Tracing may be on, after a mark at the address. */
};

enum { MAX_NOTED_CALLERS = 128 };

struct caller {
	uint64_t address; /* That the call returns to. */
	uint64_t slot;	  /* Where that lies on the stack. */
};

enum unrecorded_reason {
	UNRECORDED_SET_ID,
	UNRECORDED_NO_ENTRY,
	UNRECORDED_32_BIT,
	UNRECORDED_GS,
	UNRECORDED_INSTRUCTION,
	UNRECORDED_DEBUGGED,
	UNRECORDED_SANDBOX,
	UNRECORDED_NAMESPACE,
	UNRECORDED_MEMORY,
	UNRECORDED_CLOSED,
};

struct note {
	uint8_t record, kind;
	uint16_t data_bytes; /* These follow. */
	int32_t pid;	     /* Whose code it is, or the parent's. */
	uint64_t time, address, size, offset;
	union {
		int32_t parent_tid, signal;
		uint32_t binary, reason, values_kind;
	};
	uint32_t is_fault;
};

enum { MAX_UNTAKEN = 6 };

/*
 * The place of the lowest set bit is the number of untaken branches, and the bit above it is set if
 * a taken one follows: 0b0100 is two untaken, and 0b1100 is two untaken and then a taken one.
 */
static inline uint8_t log_branches(unsigned untaken, bool ends_taken)
{
	return (ends_taken ? 3 : 1) << untaken;
}

static inline uint64_t log_record(enum log_record kind, uint64_t address)
{
	return address << 8 | kind;
}

static inline uint64_t return_record_of(uint64_t call_record)
{
	return call_record - LOG_CALL + LOG_RETURN;
}

#endif

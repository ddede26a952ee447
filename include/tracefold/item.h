/* What a thread's history is made of. An item's id is its index in the thread, from 0. */
#ifndef TRACEFOLD_ITEM_H
#define TRACEFOLD_ITEM_H

#include <tracefold/status.h>

#include <stddef.h>
#include <stdint.h>

/* The kinds, and the first five events, have LLDB's values. */
enum trf_item_kind { TRF_ITEM_ERROR, TRF_ITEM_EVENT, TRF_ITEM_INSTRUCTION };

/* Each comment says what the item's value holds. */
enum trf_event {
	TRF_EVENT_SOFTWARE_DISABLED, /* The address of the instruction that did not run. */
	TRF_EVENT_HARDWARE_DISABLED, /* Where the branch led, or 0 if the trace does not say. */
	TRF_EVENT_CPU_CHANGED,	     /* The new CPU. */
	TRF_EVENT_CLOCK_TICK,	     /* The TSC. */
	TRF_EVENT_SYNC_POINT,	     /* The offset of the PSB in its buffer. */
	TRF_EVENT_INTERRUPT,	     /* The address of the instruction that did not run. */
	TRF_EVENT_TRANSACTION_BEGIN,
	TRF_EVENT_TRANSACTION_COMMIT,
	TRF_EVENT_TRANSACTION_ABORT,
	TRF_EVENT_PTWRITE,	     /* What was written. */
	TRF_EVENT_MWAIT,	     /* The hints, with the extensions in the upper half. */
	TRF_EVENT_SLEEP,	     /* The thread's C-state. */
	TRF_EVENT_EXECUTION_STOPPED, /* Nothing. */
	TRF_EVENT_WAKE,		     /* The deepest C-state that the core reached. */
	TRF_EVENT_SYSTEM_CALL,	     /* Its number. */
	TRF_EVENT_ARGUMENTS,	     /* The first, or 0. It comes on entry to a watched function. */
	TRF_EVENT_RESULT,	     /* The result. It comes once such a function has returned. */
	TRF_EVENT_OMISSION,	     /* Nothing. What ran next was left out on purpose. */
	TRF_EVENT_COUNT
};

/* Why instructions are missing at an error item. Its value is an address unless noted. */
enum trf_gap {
	TRF_GAP_UNMAPPED,
	TRF_GAP_MISSING_BINARY,
	TRF_GAP_BAD_INSTRUCTION,
	TRF_GAP_MISMATCH,
	TRF_GAP_RETURN_WITHOUT_CALL,
	TRF_GAP_ENDLESS_LOOP,	   /* The loop's length in instructions. */
	TRF_GAP_OVERFLOW,	   /* Nothing. */
	TRF_GAP_BAD_PACKET,	   /* The offset in the buffer. */
	TRF_GAP_UNEXPECTED_PACKET, /* The offset of the PSB before it. */
	TRF_GAP_LOST_DATA,	   /* The offset in the buffer. */
	TRF_GAP_LOST_SWITCH_IN,	   /* The CPU. */
	TRF_GAP_LOST_SWITCH_OUT,   /* The CPU. */
	TRF_GAP_UNCOUNTED_LOOP,
	TRF_GAP_COUNT
};

struct trf_item {
	uint64_t id;
	uint64_t value; /* An instruction's address; for the others, see their enums. */
	uint8_t kind;	/* enum trf_item_kind */
	uint8_t code;	/* enum trf_event or enum trf_gap; for an instruction, 16, 32 or 64 bits. */
	uint8_t size;	/* An instruction's length in bytes. */
	uint8_t reserved[5];
};

/** Static texts, in LLDB's words where it has any. NULL for a value that is not in the enum. */
TRF_API const char *trf_event_text(enum trf_event event);
TRF_API const char *trf_gap_text(enum trf_gap gap);

enum { TRF_ERROR_TEXT_SIZE = 128 };

/** An error item's whole message. TRF_ERROR_WRONG_KIND for any other item. */
TRF_API enum trf_status trf_item_error_text(const struct trf_item *item,
					    char text[TRF_ERROR_TEXT_SIZE]);

#endif

/*
 * Follows a thread's stack pointer, and writes the hints of flow/hint_format.h where control flow
 * alone would leave a decoder in doubt: at longjmp, exceptions, signals and switches of stacks.
 *
 * It keeps only the calls that were made since the thread last changed stacks. When it leaves a
 * stack it lists them in a hint and forgets them, so a coroutine may go on in any other thread.
 */
#ifndef TRF_RECORDER_COLLECTOR_STRANDS_H
#define TRF_RECORDER_COLLECTOR_STRANDS_H

#include "clock.h"
#include "shared/log.h"

#include <stdbool.h>
#include <stddef.h>

enum { FIRST_CALLS = 64, KEPT_SIGNALS = 4 };

struct open_call {
	uint64_t return_record;
	uint32_t slot; /* The low half of the address of its return address. */
};

struct strands {
	/* The first is no call: its slot lies above the others, and no return matches it. */
	struct open_call *calls, *top, *last;
	struct open_call first_calls[FIRST_CALLS];

	const uint8_t *stretch;
	bool stretch_follows_call; /* Nothing has been logged since the innermost call but marks. */

	uint64_t ended; /* Returns from calls that have been listed. */
	bool is_cut;	/* Calls were forgotten, and never listed. */
	bool is_apart;	/* The outermost call may be on another stack than its caller. */

	/*
	 * The stack pointer before the last load, and after it. Until settled, it may have leapt.
	 */
	uint64_t left, entered;
	bool is_unsettled;
	uint64_t tsc, r14;

	/* Signals come while tracing is off, and their hints must wait until it is on. */
	struct signal_change {
		bool is_handler;
		uint64_t before, after;
	} changes[KEPT_SIGNALS];
	size_t change_count;
	uint64_t stopped_at; /* Where tracing last went off. */

	/* What the latest handlers interrupted. */
	struct interruption {
		uint64_t frame, sp, ip;
		bool was_unsettled;
	} interruptions[KEPT_SIGNALS];
	unsigned next_interruption;
};

/* The open calls are all on one stack, which is taken to be smaller than 2 GiB. */
static inline uint64_t widen_slot(uint64_t near, uint32_t slot)
{
	return near + (int32_t)(slot - (uint32_t)near);
}

/* No call made a handler's frame, so it has a record that no return matches. */
static inline uint64_t handler_record(uint64_t interrupted_ip)
{
	return interrupted_ip << 8 | 1;
}

static inline bool is_handler_record(uint64_t record)
{
	return (uint8_t)record == 1;
}

/* Such a call or return changes only strands->top. Any other is for strands_take(). */
static inline bool is_plain_call(const struct strands *strands, const struct open_call *top,
				 uint32_t slot)
{
	return (int32_t)(slot - top->slot) < 0 && top != strands->last;
}

struct packer;

/* For a new thread or program. A zeroed one starts by itself. */
void strands_start(struct strands *strands);
void strands_free(struct strands *strands);

/* Around the records from one mark or note to the next. */
void strands_begin_stretch(struct strands *strands, const uint8_t *log);
void strands_end_stretch(struct strands *strands, const uint8_t *log);

/* Packs one record, which is no mark, and returns the place after it. */
const uint8_t *strands_take(struct packer *packer, const uint8_t *log);

void strands_push(struct packer *packer, uint64_t return_record, uint32_t slot);
void strands_take_signal(struct strands *strands, const struct note *note);

/* After the packets of a mark. */
void strands_take_mark(struct packer *packer, uint64_t record);

#endif

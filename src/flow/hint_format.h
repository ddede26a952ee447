/*
 * Intel PT has no stack pointer. tracefold's recorder knows it, and adds a hint wherever the plain
 * rule fails that a call pushes a frame, a return pops one and a jump does neither. Hints travel
 * in MNT packets, which other decoders skip.
 *
 * A payload is a tag and seven bytes of the hint, which is a list of ULEB128 numbers:
 *
 *   head     its kind, and flags
 *   address  if TRF_HINT_HAS_ADDRESS: it comes before the call with this return address.
 *            Otherwise it is about the TIP or TIP.PGE before it.
 *   count    for TRF_HINT_DROP, how many frames end, and nothing follows. For the other kinds,
 *            how many of the open frames no hint has listed yet.
 *   ended    how many of the listed frames have returned since
 *   slots    for each of count frames, outermost first: where its return address lies
 *
 * TRF_HINT_ARRIVE goes on with:
 *
 *   sp       the stack pointer after the transfer
 *   time     on the clock of TSC packets, but with the recorder's own work, so that it orders
 *            the hints of all threads; or 0
 *   r14      in which Go keeps its goroutine; or 0
 *
 * Slots and sp are each given as the distance from the one before, by trf_hint_distance().
 *
 * A TRF_HINT_DROP with TRF_HINT_LISTS_CALLERS follows the TIP.PGE at which a trace begins in the
 * middle of a run, and gives the whole stack there. Its count is followed by that many return
 * addresses, outermost first. Each is its distance from the one before, doubled, plus 1 if a signal
 * struck there, so that what follows it is a handler. With TRF_HINT_IS_CUT, the outermost have
 * callers that are not known. With TRF_HINT_PUSHES, the innermost call has just been made.
 *
 * Values travel in the same way, with TRF_VALUES_TAG_LAST for the last tag:
 *
 *   kind     an enum trf_values_kind
 *   address  they belong before the instruction there. 0 while tracing is off.
 *   count    how many follow, up to TRF_MOST_VALUES
 *   values   each as trf_value_fold() gives it, which keeps small negative ones short
 */
#ifndef TRF_FLOW_HINT_FORMAT_H
#define TRF_FLOW_HINT_FORMAT_H

#include <stdint.h>

/* An MNT packet in each PSB+ has this payload: "tracefol". */
#define TRF_RECORDER_SIGNATURE UINT64_C(0x6c6f666563617274)

enum { TRF_HINT_TAG_MORE = 0xd0, TRF_HINT_TAG_LAST = 0xd1, TRF_HINT_BYTES_PER_PACKET = 7 };

enum { TRF_VALUES_TAG_LAST = 0xd2, TRF_MOST_VALUES = 9 };

enum trf_values_kind {
	/*
	 * After the TIP.PGD of a system call: its number, its nanoseconds, its result and then its
	 * arguments.
	 */
	TRF_VALUES_SYSTEM_CALL,
	TRF_VALUES_LAST_CALL, /* One that did not return, as exit(): number and arguments. */
	TRF_VALUES_ARGUMENTS, /* At a function's first instruction. */

	/*
	 * At the address that it has returned to. If the call began on this thread, a second value
	 * says how many calls have had their arguments written since its own.
	 */
	TRF_VALUES_RESULT,

	/* No values. What runs next is left out on purpose, so the thread's open calls end unseen.
	 */
	TRF_VALUES_OMISSION,
};

enum trf_hint_kind {
	TRF_HINT_DROP,
	TRF_HINT_ARRIVE, /* A jump or a return to a stack pointer that may be on another stack. */
	TRF_HINT_MOVE,	 /* The next frame may be on another stack. */
	TRF_HINT_TIME,	 /* Never written: the decoder's own note of when a switch was made. */

	TRF_HINT_KINDS = 3, /* A mask. */
	TRF_HINT_HAS_ADDRESS = 4,
	TRF_HINT_PUSHES = 8,  /* A handler's frame begins. */
	TRF_HINT_IS_CUT = 16, /* Only the innermost frames are listed. */
	TRF_HINT_LISTS_CALLERS = 32,
};

enum {
	TRF_HINT_MAX_SLOTS = 256,

	/* Set in a slot that need not be on the same stack as its caller's, such as a handler's. */
	TRF_SLOT_IS_APART = 1,

	/* Two stack pointers that differ by no more than this are on one stack. */
	TRF_STACK_NEAR = 512,

	/* And so is one that lies this far above a slot. Further up, a frame may hold a stack. */
	TRF_STACK_SLACK = 2048,
};

/* Slots mostly fall, so a fall is even and a rise is odd. */
static inline uint64_t trf_hint_distance(uint64_t from, uint64_t to)
{
	return to <= from ? (from - to) << 1 : (to - from) << 1 | 1;
}

static inline uint64_t trf_hint_follow(uint64_t from, uint64_t distance)
{
	return distance & 1 ? from + (distance >> 1) : from - (distance >> 1);
}

static inline uint64_t trf_value_fold(uint64_t value)
{
	return value << 1 ^ (uint64_t)((int64_t)value >> 63);
}

static inline uint64_t trf_value_unfold(uint64_t folded)
{
	return folded >> 1 ^ -(folded & 1);
}

#endif

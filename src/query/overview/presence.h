/*
 * Roughly when each function was called, so that a search for its next call can pass over most of
 * a trace. Time is cut into slots, and each has a bit for each function, which others may share.
 */
#ifndef TRF_QUERY_OVERVIEW_PRESENCE_H
#define TRF_QUERY_OVERVIEW_PRESENCE_H

#include "base/vector.h"

#include <stdatomic.h>

enum { TRF_SLOTS = 4096, TRF_SLOT_WORDS = 512 };

/* Starts zeroed. The last slot takes all later ticks too. */
struct trf_presence {
	unsigned shift;
	_Atomic uint64_t words[TRF_SLOTS][TRF_SLOT_WORDS];
};

static inline size_t trf_slot_of(const struct trf_presence *presence, uint64_t ticks)
{
	return TRF_MIN(ticks >> presence->shift, TRF_SLOTS - 1);
}

static inline bool trf_may_be_called(const struct trf_presence *presence, uint32_t function,
				     size_t slot)
{
	return atomic_load_explicit(&presence->words[slot][function / 64 % TRF_SLOT_WORDS],
				    memory_order_relaxed) >>
		       function % 64 &
	       1;
}

/* Thread-safe. */
static inline void trf_note_called(struct trf_presence *presence, uint32_t function, uint64_t ticks)
{
	size_t slot = trf_slot_of(presence, ticks);

	if (!trf_may_be_called(presence, function, slot))
		presence->words[slot][function / 64 % TRF_SLOT_WORDS] |= (uint64_t)1
									 << function % 64;
}

#endif

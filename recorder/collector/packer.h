/* Making a thread's packets from its log. */
#ifndef TRF_RECORDER_COLLECTOR_PACKER_H
#define TRF_RECORDER_COLLECTOR_PACKER_H

#include "callers.h"
#include "strands.h"
#include "system_calls.h"
#include "writer/hints.h"

enum { RETURN_STACK = 64 };

struct packer {
	struct encoder encoder;
	int64_t until_sync; /* Bytes of packets. */
	const struct clock *clock;

	/* How many of the open calls a decoder remembers, so that their returns need only a bit. */
	unsigned depth, max_depth;
	struct strands strands;
	struct callers callers;
	struct open_system_call system_call;
	uint8_t *after_enable; /* The end of the latest TIP.PGE, where its hints begin. */

	/* Outside a region only the stack is followed, and the caller discards any packets. */
	bool is_omitting;
};

void packer_prepare(void);

/* Returns the first mark or note, or a place at or past @p end. It reads 32 bytes ahead. */
const uint8_t *pack_branches(struct packer *packer, const uint8_t *log, const uint8_t *end);

void pack_mark(struct packer *packer, uint64_t record, uint64_t time_ns, uint64_t psb_period);

/* @p address is 0 while tracing is off. */
static inline void pack_values(struct packer *packer, enum trf_values_kind kind, uint64_t address,
			       const uint64_t *values, size_t count)
{
	encode_values(&packer->encoder, kind, address, values, count);
}

#endif

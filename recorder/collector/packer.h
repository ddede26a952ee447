/* Making a thread's packets from its log. */
#ifndef TRF_RECORDER_COLLECTOR_PACKER_H
#define TRF_RECORDER_COLLECTOR_PACKER_H

#include "strands.h"
#include "writer/encoder.h"

enum { RETURN_STACK = 64 };

struct packer {
	struct encoder encoder;
	int64_t until_sync; /* Bytes of packets. */
	const struct clock *clock;

	/* How many of the open calls a decoder remembers, so that their returns need only a bit. */
	unsigned depth, max_depth;
	struct strands strands;
};

void packer_prepare(void);

/* Returns the first mark or note, or a place at or past @p end. It reads 32 bytes ahead. */
const uint8_t *pack_branches(struct packer *packer, const uint8_t *log, const uint8_t *end);

void pack_mark(struct packer *packer, uint64_t record, uint64_t time_ns, uint64_t psb_period);

#endif

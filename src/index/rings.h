/*
 * The turns that lie beyond the ends of their buffers. Each CPU's ring covers its own stretch of
 * time, so a thread that moves among CPUs can lose the middle of its history to one of them.
 */
#ifndef TRF_INDEX_RINGS_H
#define TRF_INDEX_RINGS_H

#include "recording/trace.h"

struct trf_loss {
	enum {
		TRF_LOSS_NONE,
		TRF_LOSS_OVERWRITTEN, /* Before the first PSB of a ring that has wrapped. */
		TRF_LOSS_UNCOVERED,   /* Before that of another buffer, or after a ring was read. */
	} kind;
	uint64_t offset; /* Of that end of the buffer. */
};

/* @p tsc is when the execution's lost part began. False if memory ran out. */
typedef bool trf_loss_taker(void *context, const struct trf_schedule *schedule,
			    const struct trf_execution *execution, struct trf_loss loss,
			    uint64_t tsc);

bool trf_rings_find_losses(const struct trf_trace *trace, trf_loss_taker *take, void *context);

#endif

/*
 * A stack whose callers are in doubt, after a gap or a resumption that fits several stacks. It goes
 * on over a new floor, which its returns fill in. When it is settled, the frames that those returns
 * confirm are put under it; what stays open is put under a label.
 *
 * Nested handlers of one setjmp are the exception, as they often stay open for a whole run. The
 * innermost is taken, over a bet: if a later return shows that this was wrong, the bet turns into
 * a label, and so marks all that has been counted on it.
 */
#ifndef TRF_STACK_JOIN_DOUBT_H
#define TRF_STACK_JOIN_DOUBT_H

#include "stack/frames.h"

/* With more suspects than this, only the frames that the first and the last share are kept. */
enum { TRF_MAX_SUSPECTS = 256 };

/* A frame that the code may have gone on in. */
struct trf_suspect {
	uint32_t frame;
	uint32_t parked; /* For a resumption, its stack's number in stack/join/parking.h. */
};

struct trf_suspects {
	struct trf_suspect all[TRF_MAX_SUSPECTS];
	size_t count; /* May be more than were kept. */
};

static inline void trf_suspects_add(struct trf_suspects *suspects, uint32_t frame, uint32_t parked)
{
	suspects->all[TRF_MIN(suspects->count, TRF_MAX_SUSPECTS - 1)] =
		(struct trf_suspect){frame, parked};
	suspects->count++;
}

struct trf_doubt {
	uint32_t floor; /* 0 if nothing is in doubt. */
	uint32_t label; /* TRF_FUNCTION_GAP or TRF_FUNCTION_UNKNOWN */

	/*
	 * The frames that the bottom frame may be. With none, it may be any frame of the
	 * stacks before and last_known.
	 */
	TRF_VECTOR(struct trf_suspect) suspects;
	bool is_crowded; /* There were more than TRF_MAX_SUSPECTS. */
	bool bets;	 /* The suspects are nested callers of setjmp, innermost first. */
	uint32_t before, last_known;
	uint32_t returned_to; /* The function of the bottom frame, if a return led there. */
};

/* Returns the new stack. @p suspects may be NULL. Any earlier doubt must be settled. */
uint32_t trf_doubt_open(struct trf_doubt *doubt, struct trf_frames *frames, uint32_t before,
			struct trf_owner owner, uint32_t label,
			const struct trf_suspects *suspects);

/*
 * After a return has filled the doubt's floor. True if that leaves one suspect, so it can be
 * settled.
 */
bool trf_doubt_narrow(struct trf_doubt *doubt, const struct trf_frames *frames);

/* Returns what stack @p top is, once settled. Does nothing if there is no doubt. */
uint32_t trf_doubt_settle(struct trf_doubt *doubt, struct trf_frames *frames,
			  const struct trf_owner *owners, uint32_t top);

#endif

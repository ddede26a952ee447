/*
 * The time that the timing packets so far amount to, in TSC ticks.
 *
 * The coarse time rests on TSC and MTC and is never ahead. It alone decides which thread and which
 * mappings apply, so a pass that skips CYC decides the same. The fine time adds CYC.
 */
#ifndef TRF_SOURCE_PT_PACKETS_CLOCK_H
#define TRF_SOURCE_PT_PACKETS_CLOCK_H

#include "source/pt/packets/config.h"
#include "source/pt/packets/packet.h"

struct trf_pt_clock {
	const struct trf_pt_config *config;
	uint64_t reference_tsc; /* A nearby time: TSC packets lack the top eight bits. */
	uint64_t coarse;	/* 0 before the first TSC. */
	uint64_t last_tsc;

	/* The time of the MTC period in which the last TMA fell, and the periods since. */
	bool is_aligned, awaits_first_mtc;
	uint8_t last_mtc;
	uint64_t aligned_tsc, periods;

	unsigned bus_ratio;
	double cycle_ticks; /* Counted by CYC since the coarse time. */
};

/* Takes in any packet. True if it was a new reading. */
bool trf_pt_clock_update(struct trf_pt_clock *clock, const struct trf_pt_packet *packet);

/* The number of periods that an MTC adds. */
static inline unsigned trf_pt_clock_mtc_step(const struct trf_pt_clock *clock, uint8_t mtc)
{
	unsigned period = clock->config->mtc_period;

	if (!clock->awaits_first_mtc)
		return (uint8_t)(mtc - clock->last_mtc - 1) + 1;
	/* TMA has 16 bits of the crystal clock, so it may lack the upper bits of an MTC. */
	return (mtc - clock->last_mtc) & (period > 8 ? 0xffff >> period : 0xff);
}

static inline uint64_t trf_pt_clock_ticks(const struct trf_pt_config *config, uint64_t ctc_ticks)
{
	return ctc_ticks * config->tsc_ticks / config->ctc_ticks;
}

/* Takes in an MTC, unless that would bring the coarse time to @p deadline. */
static inline bool trf_pt_clock_mtc_before(struct trf_pt_clock *clock, uint8_t mtc,
					   uint64_t deadline)
{
	if (!clock->is_aligned)
		return true;

	uint64_t periods = clock->periods + trf_pt_clock_mtc_step(clock, mtc);
	uint64_t now = clock->aligned_tsc +
		       trf_pt_clock_ticks(clock->config, periods << clock->config->mtc_period);
	if (now >= deadline)
		return false;
	clock->periods = periods;
	clock->last_mtc = mtc;
	clock->awaits_first_mtc = false;
	clock->coarse = TRF_MAX(clock->coarse, now);
	clock->cycle_ticks = 0;
	return true;
}

static inline uint64_t trf_pt_clock_fine(const struct trf_pt_clock *clock)
{
	return clock->coarse + (uint64_t)TRF_MIN(clock->cycle_ticks, 0x1p56);
}

#endif

#include "source/pt/packets/clock.h"

/* The time nearest to @p reference that has these low 56 bits. */
static uint64_t widen(uint64_t tsc, uint64_t reference)
{
	int64_t distance = (int64_t)((tsc - reference) << 8) >> 8;

	return distance < 0 && (uint64_t)-distance > reference ? tsc : reference + distance;
}

static void align(struct trf_pt_clock *clock, uint64_t ctc, unsigned fast_counter)
{
	const struct trf_pt_config *config = clock->config;

	if (!clock->last_tsc || !trf_pt_config_has_mtc(config))
		return;

	uint64_t into_period =
		fast_counter + trf_pt_clock_ticks(config, ctc % (1U << config->mtc_period));
	clock->aligned_tsc = clock->last_tsc - TRF_MIN(into_period, clock->last_tsc);
	clock->last_mtc = ctc >> config->mtc_period;
	clock->periods = 0;
	clock->is_aligned = clock->awaits_first_mtc = true;
}

bool trf_pt_clock_update(struct trf_pt_clock *clock, const struct trf_pt_packet *packet)
{
	switch (packet->type) {
	case TRF_PT_TSC:
		clock->coarse = clock->last_tsc = widen(packet->payload, clock->reference_tsc);
		clock->cycle_ticks = 0;
		/* The CPU may have slept through any number of periods: wait for the TMA. */
		clock->is_aligned = false;
		return true;
	case TRF_PT_TMA:
		align(clock, packet->payload, packet->extra);
		return false;
	case TRF_PT_MTC:
		return trf_pt_clock_mtc_before(clock, packet->payload, UINT64_MAX) &&
		       clock->is_aligned;
	case TRF_PT_CBR:
		clock->bus_ratio = packet->payload;
		return false;
	case TRF_PT_CYC:
		if (!clock->coarse || !clock->bus_ratio || !clock->config->nominal_ratio)
			return false;
		clock->cycle_ticks +=
			(double)packet->payload * clock->config->nominal_ratio / clock->bus_ratio;
		return true;
	default:
		return false;
	}
}

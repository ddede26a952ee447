#include "source/pt/packets/calibrate.h"

enum {
	SAMPLE_SIZE = 1 << 17,
	MAX_BUFFERS = 16,
	PERIODS = 16,
	RATIO_UNIT = 24 * 1024, /* Exact for the ratios of 19.2, 24, 25 and 38.4 MHz crystals. */
	/* TMA holds 16 bits of a clock that is at least 16 times slower than the TSC. */
	UNWRAPPED_TICKS = 16 << 16,
};

struct evidence {
	unsigned periods; /* A bit for each that fits. */
	bool has_mtc, has_cyc;
	uint64_t tsc_ticks, ctc_ticks;

	uint64_t tsc, aligned_tsc;
	uint16_t ctc;
	bool awaits_mtc;
};

static void take(struct evidence *seen, const struct trf_pt_packet *packet)
{
	if (packet->type == TRF_PT_TSC) {
		seen->tsc = packet->payload;
		seen->awaits_mtc = false;
	} else if (packet->type == TRF_PT_TMA) {
		uint64_t aligned = seen->tsc - packet->extra;

		if (seen->aligned_tsc && aligned - seen->aligned_tsc < UNWRAPPED_TICKS &&
		    seen->tsc_ticks < INT32_MAX) {
			seen->tsc_ticks += aligned - seen->aligned_tsc;
			seen->ctc_ticks += (uint16_t)(packet->payload - seen->ctc);
		}
		seen->aligned_tsc = aligned;
		seen->ctc = packet->payload;
		seen->awaits_mtc = true;
	} else if (packet->type == TRF_PT_MTC && seen->awaits_mtc) {
		for (unsigned period = 0; period < PERIODS; period++)
			if (((packet->payload - (seen->ctc >> period)) & 0xff & 0xffff >> period) !=
			    1)
				seen->periods &= ~(1U << period);
		seen->has_mtc = true;
		seen->awaits_mtc = false;
	}
	seen->has_cyc |= packet->type == TRF_PT_CYC;
}

static void sample(struct evidence *seen, const struct trf_pt_buffer *buffer)
{
	const struct trf_pt_part *part = buffer->parts.items;
	uint64_t end = part->offset + part->size;
	uint64_t at = trf_pt_buffer_find_psb(buffer, part->offset, end);
	struct trf_pt_packet_state state = {.errata = buffer->config->errata};

	seen->aligned_tsc = 0;
	seen->awaits_mtc = false;
	for (end = TRF_MIN(end, at + SAMPLE_SIZE); at < end;) {
		struct trf_pt_packet packet =
			trf_pt_packet_read(&state, part->bytes + (at - part->offset), end - at);

		if (packet.type == TRF_PT_BAD || packet.type == TRF_PT_CUT ||
		    packet.type == TRF_PT_OVF)
			return;
		take(seen, &packet);
		at += packet.size;
	}
}

void trf_pt_calibrate(struct trf_pt_config *config, const struct trf_pt_buffer *buffers,
		      size_t count, double tsc_hz)
{
	struct evidence seen = {.periods = (1U << PERIODS) - 1};

	for (size_t i = 0; i < TRF_MIN(count, MAX_BUFFERS); i++)
		sample(&seen, &buffers[i]);
	if (seen.has_cyc && !config->nominal_ratio)
		config->nominal_ratio = (unsigned)TRF_MIN(tsc_hz / TRF_PT_BUS_HZ + 0.5, UINT8_MAX);

	/*
	 * A long period leaves so few bits to compare that it fits by chance; a short one does not.
	 */
	unsigned telling = seen.periods & 0x1ff ? seen.periods & 0x1ff : seen.periods;
	if (seen.has_mtc && __builtin_popcount(telling) == 1 && seen.ctc_ticks &&
	    !trf_pt_config_has_mtc(config)) {
		config->mtc_period = __builtin_ctz(telling);
		config->tsc_ticks =
			(seen.tsc_ticks * RATIO_UNIT + seen.ctc_ticks / 2) / seen.ctc_ticks;
		config->ctc_ticks = RATIO_UNIT;
	}
}

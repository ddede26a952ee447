#include "format/bundle/exec_cut.h"

#include "flow/hint_format.h"

#include <endian.h>

static bool is_clock(enum trf_pt_packet_type type)
{
	return type >= TRF_PT_TSC && type <= TRF_PT_CBR;
}

static bool has_address(const struct trf_pt_packet *packet)
{
	return packet->type >= TRF_PT_TIP && packet->type <= TRF_PT_FUP && packet->extra;
}

/* With no reading of the clock, an address that only the new program has tells of the exec. */
static bool is_new_code(const struct trf_pt_header *now, struct trf_layout old,
			struct trf_layout new)
{
	return !now->clock.is_aligned && !now->is_from_recorder &&
	       !trf_layout_find(old, now->packets.last_ip) &&
	       trf_layout_find(new, now->packets.last_ip);
}

struct trf_exec_cut trf_exec_cut_find(const struct trf_chunk *chunk, uint64_t exec_tsc,
				      struct trf_layout old, const struct trf_exec_cut *last)
{
	const struct trf_pt_buffer *buffer = chunk->segment.buffer;
	uint64_t start = chunk->segment.offset, end = start + chunk->segment.size;
	struct trf_exec_cut cut = {buffer, start, start, .enable_end = start};
	struct trf_pt_header now;

	trf_pt_header_read(buffer, start, &now);
	if (now.clock.coarse >= exec_tsc)
		return cut;
	cut.offset = start + now.size;
	cut.header = now;
	for (uint64_t at = cut.offset; at < end;) {
		struct trf_pt_packet packet = trf_pt_buffer_packet(buffer, &now.packets, at);
		bool is_past_last = buffer != last->buffer || at >= last->enable_end;

		if (packet.type == TRF_PT_BAD || packet.type == TRF_PT_CUT ||
		    ((packet.type == TRF_PT_TNT || packet.type == TRF_PT_TIP) &&
		     now.clock.coarse >= exec_tsc))
			return (struct trf_exec_cut){0};
		trf_pt_clock_update(&now.clock, &packet);
		if (has_address(&packet))
			now.packets.last_ip = trf_pt_packet_ip(&packet, now.packets.last_ip);
		if (packet.type == TRF_PT_MODE_EXEC)
			now.mode = trf_pt_exec_mode(packet.payload);
		if (packet.type == TRF_PT_TIP_PGE && has_address(&packet) && is_past_last &&
		    (now.clock.coarse >= exec_tsc || is_new_code(&now, old, chunk->layout))) {
			cut.enable = at;
			cut.enable_end = at + packet.size;
			cut.address = now.packets.last_ip;
			cut.header.clock.coarse = TRF_MAX(cut.header.clock.coarse, exec_tsc);
			return cut;
		}
		at += packet.size;
		if (is_clock(packet.type) || packet.type == TRF_PT_TIP_PGD) {
			cut.offset = at;
			cut.header = now;
		}
	}
	return (struct trf_exec_cut){buffer, end, end, .enable_end = end};
}

static void put_packet(struct trf_out *out, const char *opcode, uint64_t payload, size_t size)
{
	payload = htole64(payload);
	trf_out_string(out, opcode);
	trf_out_bytes(out, (const char *)&payload, size);
}

/* A TMA that gives the MTC packets after it the times that they had. */
static void put_alignment(struct trf_out *out, const struct trf_pt_clock *clock)
{
	const struct trf_pt_config *config = clock->config;
	uint64_t period_tsc = clock->aligned_tsc +
			      trf_pt_clock_ticks(config, clock->periods << config->mtc_period);
	uint64_t ticks = clock->coarse - TRF_MIN(period_tsc, clock->coarse);
	uint64_t crystal = ticks * config->ctc_ticks / config->tsc_ticks;
	uint64_t fast = ticks - trf_pt_clock_ticks(config, crystal);

	crystal += (uint64_t)clock->last_mtc << config->mtc_period;
	put_packet(out, "\x02\x73", (crystal & 0xffff) | TRF_MIN(fast, 0x1ff) << 24, 5);
}

void trf_out_cut_header(struct trf_out *out, const struct trf_exec_cut *cut)
{
	const struct trf_pt_header *header = &cut->header;
	unsigned mode = header->mode == TRF_X86_64 ? 1 : header->mode == TRF_X86_32 ? 2 : 0;

	for (int i = 0; i < TRF_PT_PSB_SIZE / 2; i++)
		trf_out_string(out, "\x02\x82");	  /* PSB */
	put_packet(out, "\x19", header->clock.coarse, 7); /* TSC */
	if (header->clock.is_aligned)
		put_alignment(out, &header->clock);
	if (header->clock.bus_ratio)
		put_packet(out, "\x02\x03", header->clock.bus_ratio, 2); /* CBR */
	if (header->is_from_recorder)
		put_packet(out, "\x02\xc3\x88", TRF_RECORDER_SIGNATURE, 8); /* MNT */
	put_packet(out, "\x99", mode, 1);				    /* MODE.Exec */
	trf_out_string(out, "\x02\x23");				    /* PSBEND */
}

void trf_out_cut_enable(struct trf_out *out, const struct trf_exec_cut *cut)
{
	put_packet(out, "\xd1", cut->address, 8);
}

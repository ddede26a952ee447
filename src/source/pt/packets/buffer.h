/*
 * An unbroken stretch of PT bytes, and who ran while it was written. perf.data stores it in
 * parts, and a packet may straddle two of them.
 */
#ifndef TRF_SOURCE_PT_PACKETS_BUFFER_H
#define TRF_SOURCE_PT_PACKETS_BUFFER_H

#include "arch/x86/x86.h"
#include "recording/schedule.h"
#include "source/pt/packets/clock.h"

struct trf_pt_part {
	uint64_t offset; /* In the buffer. */
	const uint8_t *bytes;
	uint64_t size;
	uint64_t reference_tsc;
};

struct trf_pt_buffer {
	const struct trf_pt_config *config;
	const struct trf_schedule *schedule;
	TRF_VECTOR(struct trf_pt_part) parts; /* At least one, none empty, with no holes. */
	bool ends_in_loss;
	uint64_t resume_tsc; /* When the buffer goes on after the loss, if that is known. */
};

static inline uint64_t trf_pt_buffer_begin(const struct trf_pt_buffer *buffer)
{
	return buffer->parts.items->offset;
}

static inline uint64_t trf_pt_buffer_end(const struct trf_pt_buffer *buffer)
{
	return TRF_LAST(&buffer->parts)->offset + TRF_LAST(&buffer->parts)->size;
}

/* Some bytes of the buffer: in place if one part holds it, or else copied to @p spare. */
const uint8_t *trf_pt_buffer_bytes(const struct trf_pt_buffer *buffer, uint64_t offset, size_t size,
				   uint8_t *spare);

/* The packet at @p offset, which is before the buffer's end. */
struct trf_pt_packet trf_pt_buffer_packet(const struct trf_pt_buffer *buffer,
					  struct trf_pt_packet_state *state, uint64_t offset);

/* The first PSB that starts in [from, to), or @p to. */
uint64_t trf_pt_buffer_find_psb(const struct trf_pt_buffer *buffer, uint64_t from, uint64_t to);

/* Padding and clock packets do not count: they may well come before the first PSB. */
bool trf_pt_buffer_has_flow_before(const struct trf_pt_buffer *buffer, uint64_t end);

/* What the packets from a PSB to its PSBEND say. */
struct trf_pt_header {
	uint32_t size;
	enum { TRF_HEADER_WHOLE, TRF_HEADER_CUT, TRF_HEADER_DAMAGED, TRF_HEADER_UNENDED } state;
	bool has_ip, in_transaction;
	bool is_from_recorder;
	enum trf_x86_mode mode;
	struct trf_pt_packet_state packets; /* last_ip is where the code stands. */
	struct trf_pt_clock clock;
};

void trf_pt_header_read(const struct trf_pt_buffer *buffer, uint64_t offset,
			struct trf_pt_header *header);

static inline enum trf_x86_mode trf_pt_exec_mode(uint64_t mode_bits)
{
	return mode_bits & 1 ? TRF_X86_64 : mode_bits & 2 ? TRF_X86_32 : TRF_X86_16;
}

#endif

/* Writing Intel PT packets. The caller sees to it that there is room. */
#ifndef TRF_RECORDER_ENCODER_H
#define TRF_RECORDER_ENCODER_H

#include "session.h"

#include <endian.h>
#include <string.h>

enum ip_packet { PACKET_TIP = 0x0d, PACKET_PGE = 0x11, PACKET_PGD = 0x01, PACKET_FUP = 0x1d };
enum { NO_BRANCH_BITS = 1, PSB_BYTES = 16 };

/* Makes the next address whole, as a CPU's is after a PSB: perf misreads a shorter one there. */
#define NO_LAST_IP UINT64_MAX

#define PSB_PATTERN "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"

struct encoder {
	uint8_t *packets;
	uint64_t used, last_ip;
	uint64_t branch_bits; /* Below a leading 1, as in a TNT packet. */
};

/* Stores 8 bytes, whatever @p size is. */
static inline void encode_bytes(struct encoder *encoder, uint64_t value, unsigned size)
{
	value = htole64(value);
	memcpy(encoder->packets + encoder->used, &value, sizeof(value));
	encoder->used += size;
}

static inline void encode_pending_branches(struct encoder *encoder)
{
	encode_bytes(encoder, encoder->branch_bits << 1, encoder->branch_bits != NO_BRANCH_BITS);
	encoder->branch_bits = NO_BRANCH_BITS;
}

static inline void encode_branch(struct encoder *encoder, bool is_taken)
{
	encoder->branch_bits = encoder->branch_bits << 1 | is_taken;
	if (encoder->branch_bits >> 6)
		encode_pending_branches(encoder);
}

static inline void encode_ip(struct encoder *encoder, enum ip_packet packet, uint64_t ip)
{
	uint64_t changed = ip ^ encoder->last_ip;
	unsigned form = 1 + (changed >> 16 != 0) + (changed >> 32 != 0);

	encode_pending_branches(encoder);
	encoder->last_ip = ip;
	if (__builtin_expect((ip + (UINT64_C(1) << 47)) >> 48 != 0, false)) {
		encode_bytes(encoder, packet | 6 << 5, 1);
		encode_bytes(encoder, ip, 8);
	} else {
		encode_bytes(encoder, packet | form << 5 | ip << 8, 1 + 2 * form);
	}
}

static inline void encode_time(struct encoder *encoder)
{
	encode_pending_branches(encoder);
	encode_bytes(encoder, 0x19 | session_clock() << 8, 8);
}

static inline void encode_64_bit_mode(struct encoder *encoder)
{
	encode_bytes(encoder, 0x0199, 2);
}

/* The kernel is entered by the next far branch. */
static inline void encode_disable(struct encoder *encoder)
{
	encode_pending_branches(encoder);
	encode_bytes(encoder, PACKET_PGD, 1);
}

/* The kernel is entered before the instruction at @p ip. */
static inline void encode_interrupt(struct encoder *encoder, uint64_t ip)
{
	encode_ip(encoder, PACKET_FUP, ip);
	encode_disable(encoder);
}

/* @p ip is 0 while tracing is off. */
static inline void encode_sync(struct encoder *encoder, uint64_t ip)
{
	encode_pending_branches(encoder);
	memcpy(encoder->packets + encoder->used, PSB_PATTERN, PSB_BYTES);
	encoder->used += PSB_BYTES;
	encoder->last_ip = NO_LAST_IP;
	encode_time(encoder);
	if (ip) {
		encode_64_bit_mode(encoder);
		encode_ip(encoder, PACKET_FUP, ip);
	}
	encode_bytes(encoder, 0x2302, 2);
}

static inline slot_progress encoder_progress(const struct encoder *encoder, uint64_t ip)
{
	return (slot_progress){ip, encoder->used << 8 | encoder->branch_bits};
}

#endif

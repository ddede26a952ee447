/* Writing Intel PT packets. The caller sees to it that there is room. */
#ifndef TRF_RECORDER_ENCODER_H
#define TRF_RECORDER_ENCODER_H

#include "flow/hint_format.h"

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum ip_packet { PACKET_TIP = 0x0d, PACKET_PGE = 0x11, PACKET_PGD = 0x01, PACKET_FUP = 0x1d };
enum { PSB_BYTES = 16, TNT_PAIR_BITS = 12, MAX_ADDED_BITS = 24 };

/* Makes the next address whole, as a CPU's is after a PSB: perf misreads a shorter one there. */
#define NO_LAST_IP UINT64_MAX

#define PSB_PATTERN "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"

struct encoder {
	uint8_t *at;
	uint64_t last_ip;
	uint64_t branch_bits; /* Those that are in no packet yet, the oldest lowest. */
	unsigned branch_count;
};

/* The one or two TNT packets for up to 12 branches, by those bits under a leading 1. */
extern uint16_t tnt_packets[2 << TNT_PAIR_BITS];
void encoder_prepare(void);

/* Stores 8 bytes, whatever @p size is. */
static inline void encode_bytes(struct encoder *encoder, uint64_t value, unsigned size)
{
	value = htole64(value);
	memcpy(encoder->at, &value, sizeof(value));
	encoder->at += size;
}

static inline void encode_tnt_pair(struct encoder *encoder)
{
	const unsigned full = 1 << TNT_PAIR_BITS;

	encode_bytes(encoder, tnt_packets[full | encoder->branch_bits % full], 2);
	encoder->branch_bits >>= TNT_PAIR_BITS;
	encoder->branch_count -= TNT_PAIR_BITS;
}

static inline void encode_pending_branches(struct encoder *encoder)
{
	while (encoder->branch_count > TNT_PAIR_BITS)
		encode_tnt_pair(encoder);
	encode_bytes(encoder, tnt_packets[1U << encoder->branch_count | encoder->branch_bits],
		     (encoder->branch_count + 5) * 43 >> 8); /* Sixths, rounded up. */
	encoder->branch_bits = encoder->branch_count = 0;
}

static inline void add_branches(struct encoder *encoder, uint64_t bits, unsigned count)
{
	encoder->branch_bits |= bits << encoder->branch_count;
	encoder->branch_count += count;
}

/* Takes at most MAX_ADDED_BITS, with those that were only added since the last call. */
static inline void encode_branches(struct encoder *encoder, uint64_t bits, unsigned count)
{
	add_branches(encoder, bits, count);
	if (__builtin_expect(encoder->branch_count >= 64 - MAX_ADDED_BITS, false)) {
		encode_tnt_pair(encoder);
		encode_tnt_pair(encoder);
		encode_tnt_pair(encoder);
	}
}

/* @p ip is below USER_ADDRESS_LIMIT. */
static inline void encode_ip(struct encoder *encoder, enum ip_packet packet, uint64_t ip)
{
	uint64_t changed = ip ^ encoder->last_ip;
	unsigned form = 1 + (changed >> 16 != 0) + (changed >> 32 != 0);

	encode_pending_branches(encoder);
	encoder->last_ip = ip;
	encode_bytes(encoder, packet | form << 5 | ip << 8, 1 + 2 * form);
}

static inline void encode_time(struct encoder *encoder, uint64_t time)
{
	encode_pending_branches(encoder);
	encode_bytes(encoder, 0x19 | time << 8, 8);
}

/* Other decoders skip it. */
static inline void encode_maintenance(struct encoder *encoder, uint64_t payload)
{
	encode_pending_branches(encoder);
	encode_bytes(encoder, 0x88c302, 3);
	encode_bytes(encoder, payload, 8);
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
static inline void encode_sync(struct encoder *encoder, uint64_t time, uint64_t ip)
{
	encode_pending_branches(encoder);
	memcpy(encoder->at, PSB_PATTERN, PSB_BYTES);
	encoder->at += PSB_BYTES;
	encoder->last_ip = NO_LAST_IP;
	encode_time(encoder, time);
	encode_maintenance(encoder, TRF_RECORDER_SIGNATURE);
	if (ip) {
		encode_64_bit_mode(encoder);
		encode_ip(encoder, PACKET_FUP, ip);
	}
	encode_bytes(encoder, 0x2302, 2);
}

#endif

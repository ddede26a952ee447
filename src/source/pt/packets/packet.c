#include "source/pt/packets/packet.h"

#include "base/reader.h"
#include "source/pt/packets/config.h"

const uint64_t trf_pt_ip_kept[8] = {
	[1] = UINT64_MAX << 16,
	[2] = UINT64_MAX << 32,
	[4] = UINT64_MAX << 48,
};

/* A packet of known size whose payload is all that follows its opcode. */
struct shape {
	uint8_t type, opcode_size, size;
	bool has_fup;
};

/* By second byte, for the packets that begin with 02. */
static const struct shape extended_shapes[256] = {
	[0x03] = {TRF_PT_CBR, 2, 4, false},    [0x12] = {TRF_PT_PTW, 2, 6, false},
	[0x13] = {TRF_PT_CFE, 2, 4, false},    [0x22] = {TRF_PT_PWRE, 2, 4, false},
	[0x23] = {TRF_PT_PSBEND, 2, 2, false}, [0x32] = {TRF_PT_PTW, 2, 10, false},
	[0x33] = {TRF_PT_BEP, 2, 2, false},    [0x43] = {TRF_PT_PIP, 2, 8, false},
	[0x53] = {TRF_PT_EVD, 3, 11, false},   [0x62] = {TRF_PT_EXSTOP, 2, 2, false},
	[0x63] = {TRF_PT_BBP, 2, 3, false},    [0x73] = {TRF_PT_TMA, 2, 7, false},
	[0x82] = {TRF_PT_PSB, 16, 16, false},  [0x83] = {TRF_PT_STOP, 2, 2, false},
	[0x92] = {TRF_PT_PTW, 2, 6, true},     [0xa2] = {TRF_PT_PWRX, 2, 7, false},
	[0xa3] = {TRF_PT_TNT, 2, 8, false},    [0xb2] = {TRF_PT_PTW, 2, 10, true},
	[0xb3] = {TRF_PT_BEP, 2, 2, true},     [0xc2] = {TRF_PT_MWAIT, 2, 10, false},
	[0xc3] = {TRF_PT_MNT, 3, 11, false},   [0xc8] = {TRF_PT_VMCS, 2, 7, false},
	[0xe2] = {TRF_PT_EXSTOP, 2, 2, true},  [0xf3] = {TRF_PT_OVF, 2, 2, false},
};

static const struct trf_pt_packet bad = {.type = TRF_PT_BAD, .size = 1};
static const struct trf_pt_packet cut = {.type = TRF_PT_CUT, .size = 1};

static inline struct trf_pt_packet read_shape(struct shape shape, const uint8_t *bytes, size_t size)
{
	struct trf_pt_packet packet = {shape.type, shape.size, shape.has_fup, 0, 0};
	unsigned length = shape.size - shape.opcode_size;

	if (size < shape.size)
		return cut;
	if (length == 8 || size < shape.opcode_size + 8U)
		packet.payload = trf_load_le(bytes + shape.opcode_size, length);
	else /* A load of fixed size needs no call. */
		packet.payload =
			trf_load_le(bytes + shape.opcode_size, 8) & ~(UINT64_MAX << 8 * length);
	return packet;
}

static inline struct trf_pt_packet tnt(uint64_t bits_with_stop, unsigned size)
{
	if (!bits_with_stop)
		return bad;

	unsigned count = 63 - __builtin_clzll(bits_with_stop);
	return (struct trf_pt_packet){TRF_PT_TNT, size, false, count,
				      bits_with_stop ^ (uint64_t)1 << count};
}

static struct trf_pt_packet split_tma(const struct trf_pt_packet_state *state,
				      struct trf_pt_packet packet, size_t size)
{
	const uint64_t reserved = 0xfe00ff0000;

	if (packet.payload & reserved) {
		if (!(state->errata & TRF_SKZ84))
			return bad;
		packet.type = TRF_PT_BAD_TMA;
		return size < ++packet.size ? cut : packet;
	}
	packet.extra = packet.payload >> 24;
	packet.payload &= 0xffff;
	return packet;
}

static struct trf_pt_packet read_extended(const struct trf_pt_packet_state *state,
					  const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return cut;
	if (!extended_shapes[bytes[1]].size)
		return bad;

	struct trf_pt_packet packet = read_shape(extended_shapes[bytes[1]], bytes, size);
	switch (packet.type) {
	case TRF_PT_TNT:
		return tnt(packet.payload, packet.size);
	case TRF_PT_PSB:
		return memcmp(bytes, bytes + 2, TRF_PT_PSB_SIZE - 2) ? bad : packet;
	case TRF_PT_MNT:
		return bytes[2] == 0x88 ? packet : bad;
	case TRF_PT_TMA:
		return split_tma(state, packet, size);
	case TRF_PT_CBR:
		packet.payload &= 0xff;
		return packet;
	case TRF_PT_CFE:
		return (struct trf_pt_packet){TRF_PT_CFE, 4, bytes[2] & 0x80, bytes[2] & 0x1f,
					      bytes[3]};
	case TRF_PT_EVD:
		packet.extra = bytes[2] & 0x3f;
		return packet;
	default:
		return packet;
	}
}

static struct trf_pt_packet read_cyc(const struct trf_pt_packet_state *state, const uint8_t *bytes,
				     size_t size)
{
	struct trf_pt_packet packet = {.type = TRF_PT_CYC, .size = 1, .payload = bytes[0] >> 3};
	bool more = bytes[0] & 4;

	if (more && state->errata & TRF_SKD007 && size >= 3 && bytes[1] == 0x02 && bytes[2] == 0xf3)
		return packet;
	for (unsigned shift = 5; more; shift += 7, packet.size++) {
		if (shift >= 64)
			return bad;
		if (packet.size == size)
			return cut;
		packet.payload |= (uint64_t)(bytes[packet.size] >> 1) << shift;
		more = bytes[packet.size] & 1;
	}
	return packet;
}

static struct trf_pt_packet read_ip(enum trf_pt_packet_type type, const uint8_t *bytes, size_t size)
{
	static const uint8_t sizes[8] = {1, 3, 5, 7, 7, 0, 9, 0};
	unsigned form = bytes[0] >> 5;

	if (!sizes[form])
		return bad;

	struct trf_pt_packet packet =
		read_shape((struct shape){type, 1, sizes[form], false}, bytes, size);
	packet.extra = form;
	return packet;
}

static struct trf_pt_packet read_mode(const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return cut;
	if (bytes[1] >> 5 > 1)
		return bad;
	return (struct trf_pt_packet){.type = bytes[1] >> 5 ? TRF_PT_MODE_TSX : TRF_PT_MODE_EXEC,
				      .size = 2,
				      .payload = bytes[1] & 0x1f};
}

static struct trf_pt_packet read_trig(const uint8_t *bytes, size_t size)
{
	bool has_count = size >= 2 && bytes[1] & 0x40;

	if (size < 3U + 2 * has_count)
		return cut;
	return (struct trf_pt_packet){TRF_PT_TRIG, 3 + 2 * has_count, bytes[1] & 0x80,
				      has_count ? trf_load_le(bytes + 3, 2) : 0, bytes[2]};
}

static struct trf_pt_packet read_any(const struct trf_pt_packet_state *state, const uint8_t *bytes,
				     size_t size)
{
	uint8_t first = bytes[0];

	if (first == 0)
		return (struct trf_pt_packet){.type = TRF_PT_PAD, .size = 1};
	if (first == 2)
		return read_extended(state, bytes, size);
	if (state->block_item_size && (first & 7) == 4) {
		struct trf_pt_packet packet =
			read_shape((struct shape){TRF_PT_BIP, 1, 1 + state->block_item_size, false},
				   bytes, size);

		packet.extra = first >> 3;
		return packet;
	}
	if (!(first & 1))
		return tnt(first >> 1, 1);
	if (first & 2)
		return read_cyc(state, bytes, size);
	switch (first & 0x1f) {
	case 0x01:
		return read_ip(TRF_PT_TIP_PGD, bytes, size);
	case 0x0d:
		return read_ip(TRF_PT_TIP, bytes, size);
	case 0x11:
		return read_ip(TRF_PT_TIP_PGE, bytes, size);
	case 0x1d:
		return read_ip(TRF_PT_FUP, bytes, size);
	}
	switch (first) {
	case 0x19:
		return read_shape((struct shape){TRF_PT_TSC, 1, 8, false}, bytes, size);
	case 0x59:
		return read_shape((struct shape){TRF_PT_MTC, 1, 2, false}, bytes, size);
	case 0x99:
		return read_mode(bytes, size);
	case 0xd9:
		return read_trig(bytes, size);
	}
	return bad;
}

/* A block ends at BEP, and also at any packet that cannot be part of one. */
static bool ends_block(enum trf_pt_packet_type type)
{
	switch (type) {
	case TRF_PT_PAD:
	case TRF_PT_BIP:
	case TRF_PT_TSC:
	case TRF_PT_TMA:
	case TRF_PT_MTC:
	case TRF_PT_CYC:
	case TRF_PT_CBR:
	case TRF_PT_FUP:
	case TRF_PT_MNT:
	case TRF_PT_EXSTOP:
	case TRF_PT_PWRE:
	case TRF_PT_PWRX:
		return false;
	default:
		return true;
	}
}

struct trf_pt_packet trf_pt_packet_read(struct trf_pt_packet_state *state, const uint8_t *bytes,
					size_t size)
{
	struct trf_pt_packet packet = read_any(state, bytes, size);

	if (packet.type == TRF_PT_BBP)
		state->block_item_size = packet.payload & 0x80 ? 4 : 8;
	else if (state->block_item_size && ends_block(packet.type))
		state->block_item_size = 0;
	return packet;
}

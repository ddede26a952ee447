/* Intel PT packets, one at a time (Intel SDM, volume 3, "Trace Packets and Data Types"). */
#ifndef TRF_SOURCE_PT_PACKETS_PACKET_H
#define TRF_SOURCE_PT_PACKETS_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TRF_PT_PSB_SIZE = 16 };

/* Each comment says what is in the packet's payload, and after a semicolon, in its extra. */
enum trf_pt_packet_type {
	TRF_PT_BAD,
	TRF_PT_CUT, /* The bytes end inside the packet. */
	TRF_PT_PAD,
	TRF_PT_TNT, /* The bits, oldest highest; their number. */
	TRF_PT_TIP, /* The address as sent; its form. */
	TRF_PT_TIP_PGE,
	TRF_PT_TIP_PGD,
	TRF_PT_FUP,
	TRF_PT_MODE_EXEC, /* The mode bits. */
	TRF_PT_MODE_TSX,
	TRF_PT_TSC,
	TRF_PT_TMA, /* The crystal clock; the fast counter. */
	TRF_PT_MTC,
	TRF_PT_CYC,
	TRF_PT_CBR,
	TRF_PT_PSB,
	TRF_PT_PSBEND,
	TRF_PT_OVF,
	TRF_PT_STOP,
	TRF_PT_PIP,
	TRF_PT_VMCS,
	TRF_PT_MNT,
	TRF_PT_PTW,
	TRF_PT_MWAIT,
	TRF_PT_PWRE,
	TRF_PT_EXSTOP,
	TRF_PT_PWRX,
	TRF_PT_BBP,
	TRF_PT_BIP, /* The value; its id. */
	TRF_PT_BEP,
	TRF_PT_CFE,	/* The vector; the type. */
	TRF_PT_EVD,	/* The data; the type. */
	TRF_PT_TRIG,	/* The trigger bits; the instruction count. */
	TRF_PT_BAD_TMA, /* Erratum SKZ84. */
};

struct trf_pt_packet {
	enum trf_pt_packet_type type;
	uint8_t size;
	bool has_fup; /* The next FUP gives this packet's address. */
	uint32_t extra;
	uint64_t payload;
};

/* What the meaning of a packet depends on. Zeroed at a PSB, apart from the errata. */
struct trf_pt_packet_state {
	unsigned errata;
	unsigned block_item_size; /* Not 0 between BBP and BEP. */
	uint64_t last_ip;
};

/* Reads the packet at @p bytes. @p size is at least 1. Leaves last_ip alone. */
struct trf_pt_packet trf_pt_packet_read(struct trf_pt_packet_state *state, const uint8_t *bytes,
					size_t size);

/* For each IP form, the bits that it takes from the last address. Form 0 has no address. */
extern const uint64_t trf_pt_ip_kept[8];

/* For the forms that fit 48 bits; @p payload may have junk above its own bytes. */
static inline uint64_t trf_pt_ip_expand(uint64_t last_ip, unsigned form, uint64_t payload)
{
	uint64_t extended = (uint64_t)((int64_t)(payload << 16) >> 16);

	return extended ^ ((extended ^ last_ip) & trf_pt_ip_kept[form]);
}

/* The address in a TIP or FUP whose form is not 0. */
static inline uint64_t trf_pt_packet_ip(const struct trf_pt_packet *packet, uint64_t last_ip)
{
	return packet->extra == 6 ? packet->payload
				  : trf_pt_ip_expand(last_ip, packet->extra, packet->payload);
}

#endif

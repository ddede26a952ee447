/*
 * The layout of an x86 instruction, found without Zydis. The encoding space that an opcode lies in
 * fixes the length, so this also holds for instructions newer than Zydis. It needs no C library,
 * which lets the recorder use it inside the program that it records.
 */
#ifndef TRF_ARCH_X86_ENCODING_H
#define TRF_ARCH_X86_ENCODING_H

#include "arch/x86/x86.h"

enum { TRF_X86_LONGEST = 15 };

/* Bits that a REX, REX2, VEX, XOP or EVEX prefix adds, as REX2 has them. */
enum {
	TRF_X86_REX_B = 0x01,
	TRF_X86_REX_X = 0x02,
	TRF_X86_REX_R = 0x04,
	TRF_X86_REX_W = 0x08,
	TRF_X86_REX_B4 = 0x10,
	TRF_X86_REX_X4 = 0x20,
	TRF_X86_REX_R4 = 0x40,
};

struct trf_x86_encoding {
	uint8_t size;
	bool is_legacy; /* Not VEX, EVEX or XOP, which hold no branches. */
	bool has_rex2;
	bool has_address_size; /* A 67 prefix. */
	uint8_t rex;
	uint8_t repeat;	 /* The last F2 or F3 prefix, or 0. */
	uint8_t segment; /* The last FS or GS prefix, or 0. */
	uint8_t map, opcode, modrm, sib;
	uint8_t vvvv;	      /* The register that a VEX, XOP or EVEX prefix names. */
	uint8_t modrm_offset; /* 0 if there is no ModRM byte. */
	uint8_t immediate_offset;
};

/* Any instruction of 64-bit mode. False if the bytes are none, or if it needs more than @p size. */
bool trf_x86_parse(const uint8_t *bytes, size_t size, struct trf_x86_encoding *encoding);

/* False unless the bytes are a whole instruction in a space where new ones are being added. */
bool trf_x86_measure(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
		     struct trf_x86_encoding *encoding);

/* Flow goes by opcode, so that it also holds where Zydis gives up. */
enum trf_x86_flow trf_x86_flow_of(const struct trf_x86_encoding *encoding);

static inline unsigned trf_x86_reg_field(const struct trf_x86_encoding *encoding)
{
	return encoding->modrm >> 3 & 7;
}

#endif

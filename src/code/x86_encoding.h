/*
 * Instructions newer than Zydis. The encoding space that an opcode lies in fixes the length, so
 * a trace can be followed through instructions that have no name here.
 */
#ifndef TRF_CODE_X86_ENCODING_H
#define TRF_CODE_X86_ENCODING_H

#include "code/x86.h"

/* The parts of an instruction that decide its flow. */
struct trf_x86_encoding {
	uint8_t size;
	bool is_legacy; /* Not VEX, EVEX or XOP, which hold no branches. */
	bool has_rex2;
	bool extends_reg; /* A REX or REX2 bit adds to the ModRM byte's reg field. */
	uint8_t repeat;	  /* The last F2 or F3 prefix, or 0. */
	uint8_t map, opcode, modrm;
};

/* False unless the bytes are a whole instruction in a space where new ones are being added. */
bool trf_x86_measure(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
		     struct trf_x86_encoding *encoding);

#endif

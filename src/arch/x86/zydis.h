/* Zydis, set up the same way for decoding and for formatting. */
#ifndef TRF_ARCH_X86_ZYDIS_H
#define TRF_ARCH_X86_ZYDIS_H

#include "arch/x86/x86.h"

#include <Zydis/Zydis.h>

static inline void trf_x86_init_zydis(ZydisDecoder *decoder, enum trf_x86_mode mode)
{
	if (mode == TRF_X86_64)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (mode == TRF_X86_32)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);

	/* No current CPU has MPX: its opcodes run as no-ops, whatever their operands. */
	ZydisDecoderEnableMode(decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
}

/* Zydis takes some APX encodings for the Knights Corner instructions that once had them. */
static inline bool trf_x86_zydis_decode(const ZydisDecoder *decoder, ZydisDecoderContext *context,
					const uint8_t *bytes, size_t size,
					ZydisDecodedInstruction *decoded)
{
	ZyanStatus status = ZydisDecoderDecodeInstruction(decoder, context, bytes, size, decoded);

	return ZYAN_SUCCESS(status) && decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_KNC &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_KNCV;
}

#endif

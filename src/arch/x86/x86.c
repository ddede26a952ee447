/* Lengths and control flow, by Zydis where it knows the instruction. */
#include "arch/x86/x86.h"

#include "arch/x86/encoding.h"
#include "arch/x86/zydis.h"

static struct trf_x86_encoding encoding_of(const ZydisDecodedInstruction *decoded)
{
	const ZydisDecodedInstructionRaw *raw = &decoded->raw;
	struct trf_x86_encoding encoding = {
		.size = decoded->length,
		.is_legacy = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
		.map = decoded->opcode_map,
		.opcode = decoded->opcode,
		.modrm = raw->modrm.mod << 6 | raw->modrm.reg << 3 | raw->modrm.rm,
		.rex = raw->rex.R ? TRF_X86_REX_R : 0,
	};

	for (unsigned i = 0; i < raw->prefix_count; i++)
		if ((raw->prefixes[i].value & 0xfe) == 0xf2)
			encoding.repeat = raw->prefixes[i].value;
	return encoding;
}

bool trf_x86_decode(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
		    struct trf_x86_instruction *instruction)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;
	struct trf_x86_encoding encoding;
	int32_t immediate = 0;

	trf_x86_init_zydis(&decoder, mode);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (trf_x86_zydis_decode(&decoder, NULL, bytes, size, &decoded)) {
		encoding = encoding_of(&decoded);
		immediate = (int32_t)decoded.raw.imm[0].value.s;
	} else if (!trf_x86_measure(bytes, size, mode, &encoding)) {
		return false;
	}

	enum trf_x86_flow flow = trf_x86_flow_of(&encoding);
	bool is_relative =
		flow == TRF_X86_CONDITIONAL || flow == TRF_X86_JUMP || flow == TRF_X86_CALL;
	*instruction = (struct trf_x86_instruction){
		.size = encoding.size,
		.flow = flow,
		.displacement = is_relative ? immediate : 0,
	};
	return true;
}

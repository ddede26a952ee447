/* Lengths and control flow. Flow goes by opcode, so that it also holds where Zydis gives up. */
#include "code/x86.h"

#include "code/x86_encoding.h"
#include "code/x86_zydis.h"

static unsigned reg_field(const struct trf_x86_encoding *encoding)
{
	return encoding->modrm >> 3 & 7;
}

static enum trf_x86_flow one_byte_flow(const struct trf_x86_encoding *encoding)
{
	static const enum trf_x86_flow group_5[8] = {
		[2] = TRF_X86_INDIRECT_CALL,
		[3] = TRF_X86_FAR_CALL,
		[4] = TRF_X86_INDIRECT_JUMP,
		[5] = TRF_X86_FAR_JUMP,
	};

	switch (encoding->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loop, jcxz */
		return TRF_X86_CONDITIONAL;
	case 0xe9:
	case 0xeb:
		return TRF_X86_JUMP;
	case 0xa1:
		return encoding->has_rex2 ? TRF_X86_JUMP_ABSOLUTE : TRF_X86_PLAIN;
	case 0xe8:
		return TRF_X86_CALL;
	case 0xc2:
	case 0xc3:
		return TRF_X86_RETURN;
	case 0x9a:
	case 0xcc ... 0xce: /* int3, int, into */
	case 0xf1:	    /* int1 */
		return TRF_X86_FAR_CALL;
	case 0xca:
	case 0xcb:
	case 0xcf: /* iret */
		return TRF_X86_FAR_RETURN;
	case 0xea:
		return TRF_X86_FAR_JUMP;
	case 0xff:
		return group_5[reg_field(encoding)];
	default:
		return TRF_X86_PLAIN;
	}
}

static enum trf_x86_flow group_7_flow(const struct trf_x86_encoding *encoding)
{
	switch (encoding->modrm) {
	case 0xc1: /* vmcall */
		return TRF_X86_FAR_CALL;
	case 0xc2: /* vmlaunch */
	case 0xc3: /* vmresume */
		return TRF_X86_FAR_RETURN;
	case 0xca: /* erets and eretu; clac without a prefix */
		return encoding->repeat ? TRF_X86_FAR_RETURN : TRF_X86_PLAIN;
	case 0xec: /* uiret */
		return encoding->repeat == 0xf3 ? TRF_X86_FAR_RETURN : TRF_X86_PLAIN;
	default:
		return TRF_X86_PLAIN;
	}
}

static enum trf_x86_flow two_byte_flow(const struct trf_x86_encoding *encoding)
{
	unsigned reg = reg_field(encoding);

	switch (encoding->opcode) {
	case 0x80 ... 0x8f:
		return TRF_X86_CONDITIONAL;
	case 0x05: /* syscall */
	case 0x34: /* sysenter */
		return TRF_X86_FAR_CALL;
	case 0x07: /* sysret */
	case 0x35: /* sysexit */
		return TRF_X86_FAR_RETURN;
	case 0x01:
		return group_7_flow(encoding);
	case 0x22:
		return reg == 3 && !encoding->extends_reg ? TRF_X86_SET_CR3 : TRF_X86_PLAIN;
	case 0xae:
		return reg == 4 && encoding->repeat == 0xf3 ? TRF_X86_PTWRITE : TRF_X86_PLAIN;
	default:
		return TRF_X86_PLAIN;
	}
}

static enum trf_x86_flow flow_of(const struct trf_x86_encoding *encoding)
{
	if (!encoding->is_legacy || encoding->map > 1)
		return TRF_X86_PLAIN;
	return encoding->map == 0 ? one_byte_flow(encoding) : two_byte_flow(encoding);
}

static struct trf_x86_encoding encoding_of(const ZydisDecodedInstruction *decoded)
{
	const ZydisDecodedInstructionRaw *raw = &decoded->raw;
	struct trf_x86_encoding encoding = {
		.size = decoded->length,
		.is_legacy = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
		.map = decoded->opcode_map,
		.opcode = decoded->opcode,
		.modrm = raw->modrm.mod << 6 | raw->modrm.reg << 3 | raw->modrm.rm,
		.extends_reg = raw->rex.R,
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

	enum trf_x86_flow flow = flow_of(&encoding);
	bool is_relative =
		flow == TRF_X86_CONDITIONAL || flow == TRF_X86_JUMP || flow == TRF_X86_CALL;
	*instruction = (struct trf_x86_instruction){
		.size = encoding.size,
		.flow = flow,
		.displacement = is_relative ? immediate : 0,
	};
	return true;
}

/* An instruction's text: decodes it, and chooses the operands that LLVM would show. */
#include "arch/x86/x86.h"

#include "arch/x86/text.h"
#include "base/reader.h"

static void show(struct trf_x86_parts *parts, unsigned index)
{
	parts->operands[parts->operand_count++] = &parts->storage[index];
}

/* LLVM leaves out the top of the stack, except in arithmetic between two registers. */
static void choose_x87_operands(struct trf_x86_parts *parts)
{
	const ZydisDecodedInstruction *decoded = &parts->decoded;
	bool shows_top = decoded->raw.modrm.mod == 3;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_FCOM:
	case ZYDIS_MNEMONIC_FCOMP:
	case ZYDIS_MNEMONIC_FUCOM:
	case ZYDIS_MNEMONIC_FUCOMP:
	case ZYDIS_MNEMONIC_FLD:
	case ZYDIS_MNEMONIC_FST:
	case ZYDIS_MNEMONIC_FSTP:
	case ZYDIS_MNEMONIC_FXCH:
		shows_top = false;
		break;
	default:
		break;
	}
	for (unsigned i = 0; i < decoded->operand_count_visible; i++)
		if (shows_top || parts->storage[i].encoding != ZYDIS_OPERAND_ENCODING_NONE)
			show(parts, i);
}

static void choose_operands(struct trf_x86_parts *parts)
{
	const ZydisDecodedInstruction *decoded = &parts->decoded;
	unsigned count = decoded->operand_count_visible;

	if (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && decoded->opcode >> 3 == 0xd8 >> 3) {
		choose_x87_operands(parts);
		return;
	}
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_XCHG:
		/* A memory operand comes last in the text; else the reg field or %rax does. */
		if (parts->storage[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
			break;
		/* fall through */
	case ZYDIS_MNEMONIC_BOUND:
	case ZYDIS_MNEMONIC_ENTER:
		show(parts, 1);
		show(parts, 0);
		return;
	case ZYDIS_MNEMONIC_NOP:
		count = count > 0;
		break;
	case ZYDIS_MNEMONIC_BLENDVPD:
	case ZYDIS_MNEMONIC_BLENDVPS:
	case ZYDIS_MNEMONIC_PBLENDVB:
	case ZYDIS_MNEMONIC_SHA256RNDS2:
		count = 3; /* With the implied %xmm0. */
		break;
	default:
		if (trf_x86_is_string(decoded))
			count = 2;
		else if (count && parts->storage[0].encoding == ZYDIS_OPERAND_ENCODING_NONE &&
			 decoded->opcode_map == ZYDIS_OPCODE_MAP_0F && decoded->opcode == 0x01)
			count = 0; /* The fixed registers of vmrun, clzero and the like. */
		break;
	}

	for (unsigned i = 0; i < count; i++) {
		const ZydisDecodedOperand *operand = &parts->storage[i];
		bool is_immediate = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
		bool is_shift_by_one = is_immediate && !decoded->raw.imm[0].size;

		if (operand->encoding != ZYDIS_OPERAND_ENCODING_MASK && !is_shift_by_one &&
		    !(is_immediate && parts->predicate))
			show(parts, i);
	}
}

static bool take_apart(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
		       struct trf_x86_parts *parts)
{
	ZydisDecodedInstruction *decoded = &parts->decoded;
	ZydisDecoder decoder;
	ZydisDecoderContext context;

	trf_x86_init_zydis(&decoder, mode);
	if (!trf_x86_zydis_decode(&decoder, &context, bytes, size, decoded))
		return false;

	/* Hidden operands take time to decode, and only string and SSE instructions show any. */
	bool needs_hidden =
		trf_x86_is_string(decoded) || decoded->opcode_map == ZYDIS_OPCODE_MAP_0F38;
	uint8_t count = needs_hidden ? decoded->operand_count : decoded->operand_count_visible;
	if (!ZYAN_SUCCESS(
		    ZydisDecoderDecodeOperands(&decoder, &context, decoded, parts->storage, count)))
		return false;

	parts->operand_count = 0;
	parts->predicate = trf_x86_predicate(decoded);
	choose_operands(parts);
	return true;
}

/* For an instruction of which only the length and the flow are known. */
static bool format_unknown(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
			   struct trf_instruction_text *text)
{
	static const char digits[] = "0123456789abcdef";
	struct trf_x86_instruction instruction;
	char *next = text->operands;

	if (!trf_x86_decode(bytes, size, mode, &instruction))
		return false;
	strcpy(text->mnemonic, "(unknown)");
	for (unsigned i = 0; i < instruction.size; i++) {
		*next++ = digits[bytes[i] >> 4];
		*next++ = digits[bytes[i] & 15];
		*next++ = i + 1 < instruction.size ? ' ' : '\0';
	}
	if (instruction.flow == TRF_X86_JUMP_ABSOLUTE) {
		text->has_reference = true;
		text->reference = trf_load_le(bytes + instruction.size - 8, 8);
	}
	return true;
}

bool trf_x86_format(const uint8_t *bytes, size_t size, enum trf_x86_mode mode, uint64_t address,
		    struct trf_instruction_text *text)
{
	struct trf_x86_parts parts;

	text->has_reference = false;
	text->reference = 0;
	if (!take_apart(bytes, size, mode, &parts))
		return format_unknown(bytes, size, mode, text);
	parts.next_address = address + parts.decoded.length;
	trf_x86_write_mnemonic(&parts, text);
	trf_x86_write_operands(&parts, text);
	return true;
}

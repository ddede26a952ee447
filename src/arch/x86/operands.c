/* Operands in AT&T syntax, with LLVM's choices of sign, spacing and implied parts. */
#include "arch/x86/text.h"

static void put_hex(struct trf_x86_writer *writer, uint64_t value)
{
	trf_x86_put(writer, "0x");
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		trf_x86_put_char(writer, "0123456789abcdef"[value >> shift & 15]);
}

static void put_signed_hex(struct trf_x86_writer *writer, int64_t value)
{
	if (value < 0)
		trf_x86_put_char(writer, '-');
	put_hex(writer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static uint64_t low_bits(uint64_t value, unsigned count)
{
	return count < 64 ? value & ((UINT64_C(1) << count) - 1) : value;
}

static void put_register(struct trf_x86_writer *writer, ZydisRegister name)
{
	trf_x86_put_char(writer, '%');
	trf_x86_put(writer, ZydisRegisterGetString(name));
}

/* Where only a 16-bit selector is read from a register, LLVM and Zydis name different widths. */
static ZydisRegister shown_register(const ZydisDecodedInstruction *decoded,
				    const ZydisDecodedOperand *operand)
{
	ZydisRegister name = operand->reg.value;
	ZydisRegisterClass class = ZYDIS_REGCLASS_GPR16;

	if (operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM)
		return name;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV && decoded->opcode == 0x8e)
		class += decoded->operand_width / 32;
	else if (decoded->mnemonic != ZYDIS_MNEMONIC_LAR && decoded->mnemonic != ZYDIS_MNEMONIC_LSL)
		return name;
	return ZydisRegisterEncode(class, ZydisRegisterGetId(name));
}

static void put_register_operand(struct trf_x86_writer *writer, const struct trf_x86_parts *parts,
				 const ZydisDecodedOperand *operand)
{
	ZydisRegister name = shown_register(&parts->decoded, operand);

	if (name < ZYDIS_REGISTER_ST0 || name > ZYDIS_REGISTER_ST7) {
		put_register(writer, name);
		return;
	}
	trf_x86_put(writer, "%st");
	if (operand->encoding != ZYDIS_OPERAND_ENCODING_NONE || parts->operand_count == 1) {
		trf_x86_put_char(writer, '(');
		trf_x86_put_char(writer, '0' + (name - ZYDIS_REGISTER_ST0));
		trf_x86_put_char(writer, ')');
	}
}

/* The last segment prefix. LLVM shows it even where 64-bit mode ignores it. */
static const char *segment_override(const ZydisDecodedInstruction *decoded)
{
	static const char *const names[] = {"%es:", "%cs:", "%ss:", "%ds:", "%fs:", "%gs:"};

	for (unsigned i = decoded->raw.prefix_count; i-- > 0;) {
		uint8_t prefix = decoded->raw.prefixes[i].value;

		if ((prefix & 0xe7) == 0x26)
			return names[prefix >> 3 & 3];
		if ((prefix & 0xfe) == 0x64)
			return names[4 + (prefix & 1)];
	}
	return "";
}

/* A SIB byte that the address could have done without shows as an index of zero, %riz. */
static bool has_zero_index(const ZydisDecodedInstruction *decoded,
			   const ZydisDecodedOperandMem *memory)
{
	if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) || memory->index)
		return false;
	if (decoded->raw.sib.scale)
		return true;
	if (memory->base)
		return decoded->raw.sib.base != 4;
	return decoded->machine_mode != ZYDIS_MACHINE_MODE_LONG_64;
}

static void put_memory(struct trf_x86_writer *writer, const ZydisDecodedInstruction *decoded,
		       const ZydisDecodedOperandMem *memory)
{
	bool zero_index = has_zero_index(decoded, memory);
	bool has_registers = memory->base || memory->index || zero_index;
	bool is_string_destination =
		trf_x86_is_string(decoded) && ZydisRegisterGetId(memory->base) == 7;
	int64_t displacement = memory->disp.value;

	/* The accumulator's own moves hold a whole address rather than a displacement. */
	if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM))
		displacement = (int64_t)low_bits(displacement, decoded->address_width);

	trf_x86_put(writer, is_string_destination ? "%es:" : segment_override(decoded));
	if (displacement || !has_registers)
		put_signed_hex(writer, displacement);
	if (!has_registers)
		return;

	trf_x86_put_char(writer, '(');
	if (memory->base)
		put_register(writer, memory->base);
	if (memory->index || zero_index) {
		trf_x86_put_char(writer, ',');
		if (memory->index)
			put_register(writer, memory->index);
		else
			trf_x86_put(writer, decoded->address_width == 64 ? "%riz" : "%eiz");
		if (decoded->raw.sib.scale) {
			trf_x86_put_char(writer, ',');
			trf_x86_put_char(writer, '0' + (1 << decoded->raw.sib.scale));
		}
	}
	trf_x86_put_char(writer, ')');
}

static void put_broadcast(struct trf_x86_writer *writer, const ZydisDecodedInstructionAvx *avx)
{
	static const char *const names[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {
		[ZYDIS_BROADCAST_MODE_1_TO_2] = "{1to2}",
		[ZYDIS_BROADCAST_MODE_1_TO_4] = "{1to4}",
		[ZYDIS_BROADCAST_MODE_1_TO_8] = "{1to8}",
		[ZYDIS_BROADCAST_MODE_1_TO_16] = "{1to16}",
		[ZYDIS_BROADCAST_MODE_1_TO_32] = "{1to32}",
	};

	if (!avx->broadcast.is_static && names[avx->broadcast.mode])
		trf_x86_put(writer, names[avx->broadcast.mode]);
}

/* LLVM shows a number as signed if it is a byte of data, or if the CPU extends it to 64 bits. */
static int64_t immediate_value(const ZydisDecodedInstruction *decoded,
			       const ZydisDecodedOperand *operand)
{
	uint64_t value = operand->imm.value.u;
	unsigned bits = decoded->raw.imm[0].size;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_AAD:
	case ZYDIS_MNEMONIC_AAM:
	case ZYDIS_MNEMONIC_ENTER:
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_XABORT:
		return operand->size == 8 ? (int8_t)value : (int16_t)value;
	default:
		break;
	}
	if (bits == 8 && (operand->imm.is_signed || decoded->mnemonic == ZYDIS_MNEMONIC_MOV))
		return (int8_t)value;
	if (bits == 8)
		return (uint8_t)value;
	return (int64_t)(decoded->operand_width == 64 ? value : low_bits(value, bits));
}

static void set_reference(struct trf_instruction_text *text, uint64_t address, unsigned bits)
{
	text->has_reference = true;
	text->reference = low_bits(address, bits);
}

static void put_operand(struct trf_x86_writer *writer, const struct trf_x86_parts *parts,
			const ZydisDecodedOperand *operand, struct trf_instruction_text *text)
{
	const ZydisDecodedInstruction *decoded = &parts->decoded;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		put_register_operand(writer, parts, operand);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		ZydisRegister base = operand->mem.base;

		put_memory(writer, decoded, &operand->mem);
		put_broadcast(writer, &decoded->avx);
		if (base == ZYDIS_REGISTER_RIP || base == ZYDIS_REGISTER_EIP)
			set_reference(text, parts->next_address + operand->mem.disp.value,
				      decoded->address_width);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_POINTER) {
		trf_x86_put_char(writer, '$');
		put_signed_hex(writer, (int16_t)operand->ptr.segment);
		trf_x86_put(writer, ", $");
		put_hex(writer, operand->ptr.offset);
	} else if (operand->imm.is_relative) {
		set_reference(text, parts->next_address + operand->imm.value.u,
			      decoded->machine_mode == ZYDIS_MACHINE_MODE_LONG_64 ? 64 : 32);
		put_hex(writer, text->reference);
	} else {
		trf_x86_put_char(writer, '$');
		put_signed_hex(writer, immediate_value(decoded, operand));
	}
}

static const char *rounding_of(const ZydisDecodedInstructionAvx *avx)
{
	static const char *const names[] = {
		[ZYDIS_ROUNDING_MODE_RN] = "{rn-sae}, ",
		[ZYDIS_ROUNDING_MODE_RD] = "{rd-sae}, ",
		[ZYDIS_ROUNDING_MODE_RU] = "{ru-sae}, ",
		[ZYDIS_ROUNDING_MODE_RZ] = "{rz-sae}, ",
	};

	if (avx->rounding.mode)
		return names[avx->rounding.mode];
	return avx->has_sae ? "{sae}, " : NULL;
}

static bool is_vector_register(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operand->reg.value >= ZYDIS_REGISTER_XMM0 &&
	       operand->reg.value <= ZYDIS_REGISTER_ZMM31;
}

static void put_mask(struct trf_x86_writer *writer, const ZydisDecodedInstruction *decoded)
{
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX || !decoded->raw.evex.aaa)
		return;
	trf_x86_put(writer, " {");
	put_register(writer, decoded->avx.mask.reg);
	trf_x86_put(writer, decoded->raw.evex.z ? "} {z}" : "}");
}

static bool is_indirect_branch(const ZydisDecodedInstruction *decoded)
{
	return decoded->meta.branch_type && decoded->opcode == 0xff;
}

void trf_x86_write_operands(const struct trf_x86_parts *parts, struct trf_instruction_text *text)
{
	struct trf_x86_writer writer = {text->operands,
					text->operands + sizeof(text->operands) - 1};
	const char *rounding = rounding_of(&parts->decoded.avx);

	if (is_indirect_branch(&parts->decoded))
		trf_x86_put_char(&writer, '*');
	for (unsigned i = parts->operand_count; i-- > 0;) {
		if (rounding && is_vector_register(parts->operands[i])) {
			trf_x86_put(&writer, rounding);
			rounding = NULL;
		}
		put_operand(&writer, parts, parts->operands[i], text);
		if (i > 0)
			trf_x86_put(&writer, ", ");
	}
	put_mask(&writer, &parts->decoded);
	*writer.next = '\0';
}

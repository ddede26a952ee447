#include "instruction.h"

#include "emit.h"

enum { GS_PREFIX = 0x65, WORD_PREFIX = 0x66, REGISTER_FORM = 0xc0 };

static enum role plain_role(const struct trf_x86_encoding *encoding, const uint8_t *bytes)
{
	if (!encoding->is_legacy)
		return ROLE_PLAIN;
	switch (encoding->map << 8 | encoding->opcode) {
	case 0x09c:
		return *bytes == WORD_PREFIX ? ROLE_PLAIN : ROLE_PUSH_FLAGS;
	case 0x09d:
		return *bytes == WORD_PREFIX ? ROLE_PLAIN : ROLE_POP_FLAGS;
	case 0x0f4: /* hlt */
	case 0x10b: /* ud2 */
		return ROLE_LAST;
	case 0x1a2: /* cpuid, which is how a thread waits for another's changes to its code */
		return space.session->cpu_level ? ROLE_CPUID : ROLE_LAST;
	case 0x101:
		return encoding->modrm == 0xd0 && space.session->cpu_level ? ROLE_XGETBV
									   : ROLE_PLAIN;
	case 0x0c7:
		return encoding->modrm == 0xf8 ? ROLE_TRANSACTION : ROLE_PLAIN;
	case 0x08e: /* mov to a segment register */
		return trf_x86_reg_field(encoding) == 5 ? ROLE_USES_GS : ROLE_PLAIN;
	case 0x1a9: /* pop %gs */
	case 0x1b5: /* lgs */
		return ROLE_USES_GS;
	case 0x1ae: /* rdgsbase and wrgsbase */
		return encoding->repeat == 0xf3 && (encoding->modrm & 0xe8) == 0xc8 ? ROLE_USES_GS
										    : ROLE_PLAIN;
	default:
		return ROLE_PLAIN;
	}
}

static enum role far_call_role(const struct trf_x86_encoding *encoding, const uint8_t *bytes)
{
	uint8_t vector = bytes[encoding->size - 1];

	switch (encoding->map << 8 | encoding->opcode) {
	case 0x105:
		return ROLE_SYSTEM_CALL;
	case 0x0cc:
	case 0x0f1:
		return ROLE_LAST;
	case 0x0cd: /* Linux has gates for these two and for 3. The others fault. */
		return vector == 0x80 || vector == 4 ? ROLE_FOREIGN : ROLE_LAST;
	default:
		return ROLE_FOREIGN;
	}
}

static enum role role_of(const struct trf_x86_encoding *encoding, const uint8_t *bytes)
{
	if (encoding->segment == GS_PREFIX)
		return ROLE_USES_GS;
	switch (trf_x86_flow_of(encoding)) {
	case TRF_X86_CONDITIONAL:
		return ROLE_CONDITIONAL;
	case TRF_X86_JUMP:
		return ROLE_JUMP;
	case TRF_X86_CALL:
		return ROLE_CALL;
	case TRF_X86_JUMP_ABSOLUTE:
	case TRF_X86_INDIRECT_JUMP:
		return ROLE_INDIRECT_JUMP;
	case TRF_X86_INDIRECT_CALL:
		return ROLE_INDIRECT_CALL;
	case TRF_X86_RETURN:
		return ROLE_RETURN;
	case TRF_X86_FAR_CALL:
		return far_call_role(encoding, bytes);
	case TRF_X86_FAR_RETURN:
	case TRF_X86_FAR_JUMP:
		return ROLE_FOREIGN;
	default:
		return plain_role(encoding, bytes);
	}
}

bool instruction_read(struct instruction *instruction, uint64_t address, const uint8_t *bytes,
		      size_t size)
{
	struct trf_x86_encoding *encoding = &instruction->encoding;
	bool is_valid = trf_x86_parse(bytes, TRF_X86_LONGEST, encoding);

	instruction->address = address;
	instruction->bytes = bytes;
	instruction->check = CHECK_NONE;
	instruction->is_silent = instruction->has_dead_flags = false;
	/* A vector instruction in a map that is unknown here may be one that the CPU has. */
	instruction->role = is_valid		  ? role_of(encoding, bytes)
			    : encoding->is_legacy ? ROLE_INVALID
						  : ROLE_FOREIGN;
	return encoding->size <= size;
}

uint64_t branch_target(const struct instruction *instruction)
{
	const uint8_t *field = instruction->bytes + instruction->encoding.immediate_offset;
	unsigned shift = 32 - 8 * (instruction->encoding.size - (field - instruction->bytes));
	uint32_t value;

	memcpy(&value, field, sizeof(value));
	return next_address(instruction) + ((int32_t)(value << shift) >> shift);
}

uint64_t rip_relative_target(const struct instruction *instruction)
{
	int32_t displacement;

	memcpy(&displacement, instruction->bytes + instruction->encoding.modrm_offset + 1,
	       sizeof(displacement));
	return next_address(instruction) + displacement;
}

static unsigned extend(const struct trf_x86_encoding *encoding, unsigned field, unsigned bit)
{
	return (field & 7) | (encoding->rex & bit ? 8 : 0);
}

bool may_name_r11(const struct trf_x86_encoding *encoding)
{
	unsigned modrm = encoding->modrm, row = encoding->map << 4 | encoding->opcode >> 4;

	if (!encoding->is_legacy && encoding->vvvv == R11)
		return true;
	if (!encoding->modrm_offset) /* push, pop, xchg, mov and bswap have it in the opcode. */
		return (row == 0x5 || row == 0x9 || row == 0xb || row == 0x1c) &&
		       extend(encoding, encoding->opcode, TRF_X86_REX_B) == R11;
	if (extend(encoding, modrm >> 3, TRF_X86_REX_R) == R11)
		return true;
	if (modrm >= REGISTER_FORM || (modrm & 7) != RSP)
		return extend(encoding, modrm, TRF_X86_REX_B) == R11;
	return extend(encoding, encoding->sib, TRF_X86_REX_B) == R11 ||
	       extend(encoding, encoding->sib >> 3, TRF_X86_REX_X) == R11;
}

/* All of the eight arithmetic operations but adc and sbb. */
static bool ignores_carry(unsigned operation)
{
	return operation != 2 && operation != 3;
}

bool replaces_flags(const struct trf_x86_encoding *encoding)
{
	unsigned opcode = encoding->map << 8 | encoding->opcode, reg = trf_x86_reg_field(encoding);

	if (!encoding->is_legacy)
		return opcode == 0x12e || opcode == 0x12f;
	switch (opcode) {
	case 0x00 ... 0x3d:
		return ignores_carry(opcode >> 3);
	case 0x80 ... 0x83:
		return ignores_carry(reg);
	case 0x84 ... 0x85: /* test */
	case 0xa8 ... 0xa9:
	case 0x12e ... 0x12f: /* ucomis and comis */
		return true;
	case 0xf6 ... 0xf7: /* test and neg */
		return reg == 0 || reg == 3;
	default:
		return false;
	}
}

bool may_read_flags(const struct trf_x86_encoding *encoding)
{
	unsigned opcode = encoding->map << 8 | encoding->opcode, reg = trf_x86_reg_field(encoding);

	if (!encoding->is_legacy)
		return encoding->map == 4; /* APX */
	switch (opcode) {
	case 0x10 ... 0x1d:   /* adc and sbb */
	case 0x9c ... 0x9f:   /* pushf to lahf */
	case 0xda ... 0xdb:   /* fcmov */
	case 0xf5:	      /* cmc */
	case 0x140 ... 0x14f: /* cmov */
	case 0x190 ... 0x19f: /* set */
	case 0x2f6:	      /* adcx and adox */
		return true;
	case 0x80 ... 0x83:
	case 0xc0 ... 0xc1: /* rcl and rcr */
	case 0xd0 ... 0xd3:
		return !ignores_carry(reg);
	default:
		return false;
	}
}

bool may_switch_stack(const struct trf_x86_encoding *encoding)
{
	unsigned modrm = encoding->modrm, reg = extend(encoding, modrm >> 3, TRF_X86_REX_R);
	unsigned other = extend(encoding, modrm, TRF_X86_REX_B);
	bool is_register = modrm >= REGISTER_FORM;

	if (!encoding->is_legacy || encoding->map || (reg != RSP && other != RSP))
		return encoding->is_legacy && !encoding->map && encoding->opcode == 0x5c &&
		       !(encoding->rex & TRF_X86_REX_B); /* pop %rsp */
	switch (encoding->opcode) {
	case 0x87: /* xchg */
		return reg == RSP || is_register;
	case 0x89:
		return is_register && other == RSP && reg != RBP;
	case 0x8b:
		return reg == RSP && !(is_register && other == RBP);
	case 0x8d: /* lea. %rsp can be a base only by a SIB byte. */
		return reg == RSP && other != RBP && !(other == RSP && (encoding->sib & 7) == RSP);
	default:
		return false;
	}
}

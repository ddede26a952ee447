/* Turns Zydis's mnemonics, which are Intel's, into LLVM's AT&T ones: prefixes, name and suffix. */
#include "arch/x86/text.h"

#include <string.h>

enum suffix {
	BY_CATEGORY,
	NONE,
	WIDTH,	       /* b, w, l or q for the operand size. */
	DESTINATION,   /* The same for the size of the first operand. */
	SOURCE,	       /* The same for the size of the last operand. */
	MEMORY_SOURCE, /* SOURCE, where no register tells it. */
	EXTENSION,     /* SOURCE, then DESTINATION. */
	VECTOR,	       /* x, y or z for the vector length, where no register tells it. */
	X87,	       /* s, l, t or ll for the type of a number in memory. */
};

struct spelling {
	const char *name; /* NULL if Zydis's will do. */
	enum suffix suffix;
};

#define RENAME(mnemonic, name, suffix) [ZYDIS_MNEMONIC_##mnemonic] = {name, suffix}
#define SUFFIX(mnemonic, suffix) RENAME(mnemonic, NULL, suffix)

/* The exceptions to spelling_of()'s rules. */
/* clang-format off */
static const struct spelling spellings[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	RENAME(CBW, "cbtw", NONE), RENAME(CWDE, "cwtl", NONE), RENAME(CDQE, "cltq", NONE),
	RENAME(CWD, "cwtd", NONE), RENAME(CDQ, "cltd", NONE), RENAME(CQO, "cqto", NONE),
	RENAME(MOVSX, "movs", EXTENSION), RENAME(MOVSXD, "movslq", NONE),
	RENAME(MOVZX, "movz", EXTENSION), RENAME(XLAT, "xlatb", NONE),
	RENAME(IRETD, "iret", WIDTH), RENAME(IRETQ, "iret", WIDTH),
	RENAME(PUSHAD, "pusha", WIDTH), RENAME(POPAD, "popa", WIDTH),
	RENAME(PUSHFD, "pushf", WIDTH), RENAME(PUSHFQ, "pushf", WIDTH),
	RENAME(POPFD, "popf", WIDTH), RENAME(POPFQ, "popf", WIDTH),
	RENAME(FWAIT, "wait", NONE), RENAME(FCOMIP, "fcompi", NONE),
	RENAME(FUCOMIP, "fucompi", NONE), RENAME(PFCPIT1, "pfrcpit1", NONE),
	RENAME(PFSQRT, "pfrsqrt", NONE), RENAME(XSTORE, "xstorerng", NONE),
	RENAME(XCRYPT_CBC, "xcryptcbc", NONE), RENAME(XCRYPT_CFB, "xcryptcfb", NONE),
	RENAME(XCRYPT_CTR, "xcryptctr", NONE), RENAME(XCRYPT_ECB, "xcryptecb", NONE),
	RENAME(XCRYPT_OFB, "xcryptofb", NONE),

	SUFFIX(LEA, WIDTH), SUFFIX(POPCNT, WIDTH), SUFFIX(MOVNTI, SOURCE), SUFFIX(IRET, WIDTH),
	SUFFIX(RDRAND, WIDTH), SUFFIX(RDSEED, WIDTH), SUFFIX(SYSRET, WIDTH), SUFFIX(SYSEXIT, WIDTH),
	SUFFIX(LAR, WIDTH), SUFFIX(LSL, WIDTH), SUFFIX(UD1, WIDTH), SUFFIX(LDS, WIDTH),
	SUFFIX(LES, WIDTH), SUFFIX(LFS, WIDTH), SUFFIX(LGS, WIDTH), SUFFIX(LSS, WIDTH),
	SUFFIX(LGDT, WIDTH), SUFFIX(LIDT, WIDTH), SUFFIX(SGDT, WIDTH), SUFFIX(SIDT, WIDTH),
	SUFFIX(VMREAD, WIDTH), SUFFIX(VMWRITE, WIDTH),
	SUFFIX(MOV, DESTINATION), SUFFIX(IN, DESTINATION), SUFFIX(PTWRITE, DESTINATION),
	SUFFIX(SLDT, DESTINATION), SUFFIX(STR, DESTINATION), SUFFIX(SMSW, DESTINATION),
	SUFFIX(LLDT, DESTINATION), SUFFIX(LTR, DESTINATION), SUFFIX(LMSW, DESTINATION),
	SUFFIX(OUT, SOURCE), SUFFIX(CRC32, SOURCE),
	SUFFIX(CMPXCHG8B, NONE), SUFFIX(CMPXCHG16B, NONE), SUFFIX(XTEST, NONE),
	SUFFIX(EXTRQ, NONE), SUFFIX(INSERTQ, NONE),
	SUFFIX(FLDCW, NONE), SUFFIX(FNSTCW, NONE), SUFFIX(FNSTSW, NONE), SUFFIX(FBLD, NONE),
	SUFFIX(FBSTP, NONE),

	SUFFIX(CVTSI2SD, MEMORY_SOURCE), SUFFIX(CVTSI2SS, MEMORY_SOURCE),
	SUFFIX(VCVTSI2SD, MEMORY_SOURCE), SUFFIX(VCVTUSI2SD, MEMORY_SOURCE),
	SUFFIX(VCVTSI2SS, MEMORY_SOURCE), SUFFIX(VCVTUSI2SS, MEMORY_SOURCE),
	SUFFIX(VCVTSI2SH, MEMORY_SOURCE), SUFFIX(VCVTUSI2SH, MEMORY_SOURCE),

	SUFFIX(VCVTPD2DQ, VECTOR), SUFFIX(VCVTPD2UDQ, VECTOR), SUFFIX(VCVTPD2PS, VECTOR),
	SUFFIX(VCVTTPD2DQ, VECTOR), SUFFIX(VCVTTPD2UDQ, VECTOR), SUFFIX(VCVTPD2PH, VECTOR),
	SUFFIX(VCVTQQ2PS, VECTOR), SUFFIX(VCVTUQQ2PS, VECTOR), SUFFIX(VCVTPS2PHX, VECTOR),
	SUFFIX(VCVTQQ2PH, VECTOR), SUFFIX(VCVTUQQ2PH, VECTOR), SUFFIX(VCVTNEPS2BF16, VECTOR),
	SUFFIX(VCVTDQ2PH, VECTOR), SUFFIX(VCVTUDQ2PH, VECTOR),
	SUFFIX(VFPCLASSPD, VECTOR), SUFFIX(VFPCLASSPS, VECTOR), SUFFIX(VFPCLASSPH, VECTOR),
};

static const char *const conditions[16] = {
	"o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g",
};

static const char *const float_predicates[32] = {
	"eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord",
	"eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true",
	"eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s",
	"eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq", "gt_oq", "true_us",
};

static const char *const integer_predicates[8] = {"eq", "lt", "le", NULL, "neq", "nlt", "nle"};
static const char *const xop_predicates[8] = {"lt", "le", "gt", "ge", "eq", "neq", "false", "true"};
/* clang-format on */

const char *trf_x86_predicate(const ZydisDecodedInstruction *decoded)
{
	bool is_legacy = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	uint64_t value = decoded->raw.imm[0].value.u;

	if (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT || !decoded->raw.imm[0].size)
		return NULL;

	const char *name = ZydisMnemonicGetString(decoded->mnemonic);
	if (strncmp(name, "cmp", 3) == 0 || strncmp(name, "vcmp", 4) == 0)
		return value < (is_legacy ? 8 : 32) ? float_predicates[value] : NULL;
	if (value >= 8)
		return NULL;
	if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && strncmp(name, "vpcmp", 5) == 0)
		return integer_predicates[value];
	return strncmp(name, "vpcom", 5) == 0 ? xop_predicates[value] : NULL;
}

static bool has_vector_operand(const struct trf_x86_parts *parts)
{
	for (unsigned i = 0; i < parts->operand_count; i++) {
		const ZydisDecodedOperand *operand = parts->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->reg.value >= ZYDIS_REGISTER_MM0 &&
		    operand->reg.value <= ZYDIS_REGISTER_ZMM31)
			return true;
	}
	return false;
}

static enum suffix suffix_of_category(const struct trf_x86_parts *parts)
{
	switch (parts->decoded.meta.category) {
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_LOGICAL:
		return has_vector_operand(parts) ? NONE : WIDTH;
	case ZYDIS_CATEGORY_ADOX_ADCX:
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_CMOV:
	case ZYDIS_CATEGORY_LZCNT:
	case ZYDIS_CATEGORY_POP:
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_RDWRFSGS:
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_ROTATE:
	case ZYDIS_CATEGORY_SEMAPHORE:
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_STRINGOP:
	case ZYDIS_CATEGORY_TBM:
		return WIDTH;
	case ZYDIS_CATEGORY_BMI1:
	case ZYDIS_CATEGORY_BMI2:
		return DESTINATION;
	case ZYDIS_CATEGORY_IOSTRINGOP:
		return parts->decoded.opcode < 0x6e ? DESTINATION : SOURCE; /* ins, outs */
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		return parts->operand_count ? WIDTH : NONE;
	case ZYDIS_CATEGORY_UNCOND_BR: /* Except for direct near jumps. */
		return parts->decoded.opcode == 0xff || parts->decoded.opcode == 0xea ? WIDTH
										      : NONE;
	case ZYDIS_CATEGORY_X87_ALU:
		return X87;
	default:
		return NONE;
	}
}

static struct spelling spelling_of(const struct trf_x86_parts *parts)
{
	struct spelling spelling = spellings[parts->decoded.mnemonic];

	if (!spelling.name)
		spelling.name = ZydisMnemonicGetString(parts->decoded.mnemonic);
	if (spelling.suffix == BY_CATEGORY)
		spelling.suffix = suffix_of_category(parts);
	return spelling;
}

static void put_size(struct trf_x86_writer *writer, unsigned bits)
{
	trf_x86_put_char(writer, bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q');
}

static const char *x87_suffix(const ZydisDecodedOperand *memory, bool is_integer)
{
	switch (memory->size) {
	case 16:
		return "s";
	case 32:
		return is_integer ? "l" : "s";
	case 64:
		return is_integer ? "ll" : "l";
	case 80:
		return "t";
	default:
		return "";
	}
}

static void put_suffix(struct trf_x86_writer *writer, const struct trf_x86_parts *parts,
		       struct spelling spelling)
{
	const ZydisDecodedInstruction *decoded = &parts->decoded;

	if (spelling.suffix == WIDTH)
		put_size(writer, decoded->operand_width);
	if (!parts->operand_count)
		return;

	const ZydisDecodedOperand *first = parts->operands[0];
	const ZydisDecodedOperand *last = parts->operands[parts->operand_count - 1];
	bool has_memory = decoded->raw.modrm.mod != 3;
	switch (spelling.suffix) {
	case DESTINATION:
		/* A segment register is loaded from a register of any size. */
		put_size(writer, decoded->opcode == 0x8e && !has_memory ? decoded->operand_width
									: first->size);
		break;
	case SOURCE:
		put_size(writer, last->size);
		break;
	case MEMORY_SOURCE:
		if (has_memory)
			put_size(writer, last->size);
		break;
	case EXTENSION:
		put_size(writer, last->size);
		put_size(writer, first->size);
		break;
	case VECTOR:
		if (has_memory && !decoded->avx.broadcast.mode && first->size <= 128)
			trf_x86_put_char(writer, 'x' + decoded->avx.vector_length / 256);
		break;
	case X87:
		if (has_memory)
			trf_x86_put(writer, x87_suffix(first, spelling.name[1] == 'i'));
		break;
	default:
		break;
	}
}

static bool uses_memory(const struct trf_x86_parts *parts)
{
	for (unsigned i = 0; i < parts->operand_count; i++)
		if (parts->operands[i]->type == ZYDIS_OPERAND_TYPE_MEMORY)
			return true;
	return false;
}

static void put_prefixes(struct trf_x86_writer *writer, const struct trf_x86_parts *parts)
{
	const ZydisDecodedInstruction *decoded = &parts->decoded;
	ZydisInstructionAttributes attributes = decoded->attributes;
	const char *repeat = "";

	/* After a 0F escape, and in pause, these prefixes select the instruction. */
	bool shows_repeat = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
			    decoded->mnemonic != ZYDIS_MNEMONIC_PAUSE;

	for (unsigned i = 0; i < decoded->raw.prefix_count; i++) {
		uint8_t prefix = decoded->raw.prefixes[i].value;

		if ((prefix & 0xfe) == 0xf2 && shows_repeat)
			repeat = prefix == 0xf2 ? "repne " : "rep ";
	}
	if (attributes & (ZYDIS_ATTRIB_HAS_XACQUIRE | ZYDIS_ATTRIB_HAS_XRELEASE)) {
		trf_x86_put(writer,
			    attributes & ZYDIS_ATTRIB_HAS_XACQUIRE ? "xacquire " : "xrelease ");
		repeat = "";
	}
	if (attributes & ZYDIS_ATTRIB_HAS_LOCK)
		trf_x86_put(writer, "lock ");
	trf_x86_put(writer, repeat);

	/* Elsewhere the registers of the address, or the name of jecxz, tell its size. */
	if (attributes & ZYDIS_ATTRIB_HAS_ADDRESSSIZE && !uses_memory(parts) &&
	    !(decoded->meta.branch_type && decoded->opcode == 0xe3))
		trf_x86_put(writer, decoded->address_width == 16 ? "addr16 " : "addr32 ");
}

/* What precedes the condition in jcc, setcc and cmovcc. NULL for other instructions. */
static const char *conditional_stem(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return decoded->opcode >= 0x70 && decoded->opcode < 0x90 ? "j" : NULL;
	case ZYDIS_CATEGORY_SETCC:
		return "set";
	case ZYDIS_CATEGORY_CMOV:
		return "cmov";
	default:
		return NULL;
	}
}

/* AT&T syntax swaps fsub with fsubr, and fdiv with fdivr, when the result goes to %st(i). */
static const char *swapped_x87_name(const ZydisDecodedInstruction *decoded)
{
	static const char *const names[2][4] = {
		{"fsub", "fsubr", "fdiv", "fdivr"},
		{"fsubp", "fsubrp", "fdivp", "fdivrp"},
	};

	if (decoded->meta.category != ZYDIS_CATEGORY_X87_ALU || (decoded->opcode & ~2) != 0xdc ||
	    decoded->raw.modrm.mod != 3 || decoded->raw.modrm.reg < 4)
		return NULL;
	return names[decoded->opcode == 0xde][decoded->raw.modrm.reg - 4];
}

static void put_name(struct trf_x86_writer *writer, const struct trf_x86_parts *parts,
		     const char *name)
{
	const ZydisDecodedInstruction *decoded = &parts->decoded;
	const char *stem = conditional_stem(decoded), *swapped = swapped_x87_name(decoded);

	if (stem) {
		trf_x86_put(writer, stem);
		trf_x86_put(writer, conditions[decoded->opcode & 15]);
	} else if (swapped) {
		trf_x86_put(writer, swapped);
	} else if (parts->predicate) {
		const char *type = strchr(name, 'c') + strlen("cmp");

		while (name < type)
			trf_x86_put_char(writer, *name++);
		trf_x86_put(writer, parts->predicate);
		trf_x86_put(writer, type);
	} else if (trf_x86_is_string(decoded)) {
		while (name[1]) /* The suffix replaces Intel's size letter. */
			trf_x86_put_char(writer, *name++);
	} else {
		if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR &&
		    !spellings[decoded->mnemonic].suffix)
			trf_x86_put_char(writer, 'l');
		trf_x86_put(writer, name);
		if (decoded->raw.imm[0].size == 64 || decoded->raw.disp.size == 64)
			trf_x86_put(writer, "abs");
	}
}

void trf_x86_write_mnemonic(const struct trf_x86_parts *parts, struct trf_instruction_text *text)
{
	struct trf_x86_writer writer = {text->mnemonic,
					text->mnemonic + sizeof(text->mnemonic) - 1};
	struct spelling spelling = spelling_of(parts);

	if (parts->decoded.raw.prefix_count)
		put_prefixes(&writer, parts);
	if (parts->decoded.meta.isa_ext == ZYDIS_ISA_EXT_AVX_VNNI)
		trf_x86_put(&writer, "{vex} "); /* The plain names mean the older EVEX forms. */
	put_name(&writer, parts, spelling.name);
	put_suffix(&writer, parts, spelling);
	*writer.next = '\0';
}

/*
 * libFuzzer's entry point for the translator's reading of an instruction: `./dev fuzz
 * instructions`. Whatever Zydis decodes, the translator must see in the same way, or else err on
 * the safe side.
 */
#include "translator/instruction.h"

#include <Zydis/Zydis.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
	ADDRESS = 0x500000,
	ARITHMETIC_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF |
			   ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF,
};

static struct session session;
struct space space = {.session = &session};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool condition, const char *what, const ZydisDecodedInstruction *theirs)
{
	if (condition)
		return;
	warnx("%s: %s", ZydisMnemonicGetString(theirs->mnemonic), what);
	abort();
}

static bool is_r11(ZydisRegister name)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) ==
	       ZYDIS_REGISTER_R11;
}

static void compare_operand(const struct instruction *ours, const ZydisDecodedInstruction *theirs,
			    const ZydisDecodedOperand *operand)
{
	bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
	bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
	ZyanU64 target;

	if ((is_register && operand->reg.value == ZYDIS_REGISTER_GS &&
	     operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
	    (is_memory && operand->mem.segment == ZYDIS_REGISTER_GS))
		require(false, "it uses gs", theirs);
	if (is_memory ? is_r11(operand->mem.base) || is_r11(operand->mem.index)
		      : is_register && is_r11(operand->reg.value))
		require(may_name_r11(&ours->encoding), "it names r11", theirs);
	if (ZYAN_FAILED(ZydisCalcAbsoluteAddress(theirs, operand, ADDRESS, &target)))
		return;
	if (is_memory && operand->mem.base == ZYDIS_REGISTER_RIP)
		require(is_rip_relative(&ours->encoding) && rip_relative_target(ours) == target,
			"its operand is elsewhere", theirs);
	else if (!is_memory && ours->role != ROLE_TRANSACTION)
		require((ours->role == ROLE_CONDITIONAL || ours->role == ROLE_JUMP ||
			 ours->role == ROLE_CALL) &&
				branch_target(ours) == target,
			"it branches elsewhere", theirs);
}

static void compare_flags(const struct instruction *ours, const ZydisDecodedInstruction *theirs)
{
	const ZydisAccessedFlags *flags = theirs->cpu_flags;
	uint32_t written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
	/* repe and repne test only the flag that their own comparison has just set. */
	bool is_reader = flags->tested & ARITHMETIC_FLAGS &&
			 !(theirs->attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));

	require(!is_reader || may_read_flags(&ours->encoding), "it reads flags", theirs);
	if (replaces_flags(&ours->encoding))
		require(!is_reader && (written & ARITHMETIC_FLAGS) == ARITHMETIC_FLAGS,
			"it keeps a flag", theirs);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint8_t code[TRF_X86_LONGEST + sizeof(uint32_t)] = {0};
	ZydisDecodedInstruction theirs;
	struct instruction ours;
	ZydisDecoder decoder;

	memcpy(code, bytes, size < TRF_X86_LONGEST ? size : TRF_X86_LONGEST);
	instruction_read(&ours, ADDRESS, code, TRF_X86_LONGEST);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

	/* Zydis also knows Knights Corner, whose encodings mean other things on every other CPU. */
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeFull(&decoder, code, TRF_X86_LONGEST, &theirs, operands)) ||
	    (theirs.meta.isa_ext >= ZYDIS_ISA_EXT_KNC && theirs.meta.isa_ext <= ZYDIS_ISA_EXT_KNCV))
		return 0;
	require(ours.role != ROLE_INVALID && ours.encoding.size == theirs.length,
		"its length differs", &theirs);

	/* These are never copied. A privileged instruction faults, and so needs no more care. */
	if (ours.role == ROLE_USES_GS || ours.role == ROLE_FOREIGN ||
	    ours.role == ROLE_SYSTEM_CALL || theirs.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
		return 0;
	for (unsigned i = 0; i < theirs.operand_count; i++)
		compare_operand(&ours, &theirs, &operands[i]);
	if (ours.role == ROLE_PLAIN) {
		require(theirs.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE, "it branches", &theirs);
		compare_flags(&ours, &theirs);
	}
	return 0;
}

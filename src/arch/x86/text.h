/* What the writers of an instruction's mnemonic and of its operands share. */
#ifndef TRF_ARCH_X86_TEXT_H
#define TRF_ARCH_X86_TEXT_H

#include "arch/x86/zydis.h"

/* An instruction with the operands that LLVM shows, in Intel's order: destination first. */
struct trf_x86_parts {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand storage[ZYDIS_MAX_OPERAND_COUNT];
	const ZydisDecodedOperand *operands[ZYDIS_MAX_OPERAND_COUNT];
	unsigned operand_count;
	const char *predicate; /* The name of an immediate that moves into the mnemonic, or NULL. */
	uint64_t next_address;
};

/* Appends to a fixed buffer, dropping what does not fit. The owner adds the terminator. */
struct trf_x86_writer {
	char *next, *end;
};

static inline void trf_x86_put_char(struct trf_x86_writer *writer, char character)
{
	if (writer->next < writer->end)
		*writer->next++ = character;
}

static inline void trf_x86_put(struct trf_x86_writer *writer, const char *string)
{
	char *next = writer->next, *end = writer->end;

	while (*string && next < end)
		*next++ = *string++;
	writer->next = next;
}

static inline bool trf_x86_is_string(const ZydisDecodedInstruction *decoded)
{
	return decoded->meta.category == ZYDIS_CATEGORY_STRINGOP ||
	       decoded->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

/* The name that LLVM gives to a comparison's immediate, or NULL if it stays an operand. */
const char *trf_x86_predicate(const ZydisDecodedInstruction *decoded);

void trf_x86_write_mnemonic(const struct trf_x86_parts *parts, struct trf_instruction_text *text);

/* Also sets the reference. */
void trf_x86_write_operands(const struct trf_x86_parts *parts, struct trf_instruction_text *text);

#endif

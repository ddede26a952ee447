/* Intel's syntax, as Zydis prints it. */
#include "arch/x86/zydis.h"

#include <stdio.h>
#include <string.h>

void trf_x86_to_intel(const uint8_t *bytes, size_t size, enum trf_x86_mode mode, uint64_t address,
		      struct trf_instruction_text *text)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoderContext context;
	ZydisFormatter formatter;
	ZydisDecoder decoder;
	char line[sizeof(*text)];

	trf_x86_init_zydis(&decoder, mode);
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	formatter.force_memory_size = formatter.force_relative_riprel = ZYAN_TRUE;
	formatter.hex_uppercase = ZYAN_FALSE;
	formatter.addr_padding_absolute = formatter.disp_padding = formatter.imm_padding =
		ZYDIS_PADDING_DISABLED;
	if (!trf_x86_zydis_decode(&decoder, &context, bytes, size, &decoded) ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands,
						     decoded.operand_count)) ||
	    !ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
							  decoded.operand_count_visible, line,
							  sizeof(line), address, NULL)))
		return;

	/* Prefixes come before the mnemonic, and stay with it. */
	const char *mnemonic = strstr(line, ZydisMnemonicGetString(decoded.mnemonic));
	const char *end = strchrnul(mnemonic ? mnemonic : line, ' ');
	snprintf(text->mnemonic, sizeof(text->mnemonic), "%.*s", (int)(end - line), line);
	snprintf(text->operands, sizeof(text->operands), "%.*s", (int)sizeof(text->operands) - 1,
		 end + (*end == ' '));
}

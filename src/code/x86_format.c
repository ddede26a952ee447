#include "code/x86.h"

#include "code/x86_zydis.h"

#include <stdio.h>

bool trf_x86_format(const uint8_t *bytes, size_t size, enum trf_x86_mode mode, uint64_t address,
		    struct trf_x86_text *text)
{
	struct trf_x86_instruction instruction;
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	if (!trf_x86_decode(bytes, size, mode, &instruction))
		return false;
	*text = (struct trf_x86_text){.mnemonic = "(unknown)"};
	trf_x86_init_zydis(&decoder, mode);
	if (trf_x86_zydis_decode(&decoder, NULL, bytes, size, &decoded))
		snprintf(text->mnemonic, sizeof(text->mnemonic), "%s",
			 ZydisMnemonicGetString(decoded.mnemonic));
	text->has_reference = instruction.displacement != 0;
	text->reference = address + instruction.size + instruction.displacement;
	return true;
}

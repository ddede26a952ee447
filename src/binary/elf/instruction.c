#include "binary/elf/instruction.h"

#include "arch/x86/x86.h"

bool trf_binary_is_decodable(const struct trf_binary *binary)
{
	return !binary->elf || binary->machine == EM_X86_64 || binary->machine == EM_386;
}

struct trf_code_at trf_binary_code(const struct trf_binary *binary, uint64_t vaddr)
{
	struct trf_code_at code = {.address = vaddr, .width = binary->is_32_bit ? 32 : 64};

	if (trf_binary_is_decodable(binary))
		code.bytes = trf_binary_bytes(binary, vaddr, &code.size);
	return code;
}

bool trf_code_decode(struct trf_code_at code, struct trf_instruction *instruction)
{
	static const enum trf_flow flows[] = {
		[TRF_X86_PLAIN] = TRF_FLOW_PLAIN,
		[TRF_X86_CONDITIONAL] = TRF_FLOW_CONDITIONAL,
		[TRF_X86_JUMP] = TRF_FLOW_JUMP,
		[TRF_X86_JUMP_ABSOLUTE] = TRF_FLOW_INDIRECT_JUMP,
		[TRF_X86_CALL] = TRF_FLOW_CALL,
		[TRF_X86_INDIRECT_JUMP] = TRF_FLOW_INDIRECT_JUMP,
		[TRF_X86_INDIRECT_CALL] = TRF_FLOW_INDIRECT_CALL,
		[TRF_X86_RETURN] = TRF_FLOW_RETURN,
		[TRF_X86_FAR_CALL] = TRF_FLOW_FAR_CALL,
		[TRF_X86_FAR_RETURN] = TRF_FLOW_FAR_RETURN,
		[TRF_X86_FAR_JUMP] = TRF_FLOW_FAR_JUMP,
		[TRF_X86_SET_CR3] = TRF_FLOW_TRACED,
		[TRF_X86_PTWRITE] = TRF_FLOW_TRACED,
	};
	struct trf_x86_instruction decoded = {.size = 1};
	bool is_valid = code.bytes && trf_x86_decode(code.bytes, code.size,
						     trf_x86_mode_of_width(code.width), &decoded);

	*instruction = (struct trf_instruction){decoded.size, flows[decoded.flow],
						code.address + decoded.size + decoded.displacement};
	return is_valid;
}

bool trf_code_format(struct trf_code_at code, bool intel_syntax, struct trf_instruction_text *text)
{
	enum trf_x86_mode mode = trf_x86_mode_of_width(code.width);

	if (!code.bytes || !trf_x86_format(code.bytes, code.size, mode, code.address, text))
		return false;
	if (intel_syntax)
		trf_x86_to_intel(code.bytes, code.size, mode, code.address, text);
	return true;
}

#include "source/xray/callees.h"

#include "arch/x86/x86.h"

enum { NO = 1, YES };

static bool has_call_to(const struct trf_binary *binary, const struct trf_symbol *caller,
			uint64_t target)
{
	size_t size = 0;
	const uint8_t *code = trf_binary_bytes(binary, caller->vaddr, &size);
	struct trf_x86_instruction instruction;

	size = code ? TRF_MIN(size, caller->size) : 0;
	for (size_t at = 0;
	     at < size && trf_x86_decode(code + at, size - at, TRF_X86_64, &instruction);) {
		at += instruction.size;
		if (instruction.flow == TRF_X86_CALL &&
		    caller->vaddr + at + instruction.displacement == target)
			return true;
	}
	return false;
}

bool trf_xray_calls_directly(trf_xray_callees *known, const struct trf_xray_names *names,
			     uint32_t caller, uint32_t callee, bool *answer)
{
	const struct trf_xray_function *from = &names->functions.items[caller];
	const struct trf_xray_function *to = &names->functions.items[callee];
	uint32_t verdict = trf_map_get(known, trf_pair(caller, callee));

	*answer = verdict == YES;
	if (verdict || !from->module || from->module != to->module ||
	    from->module->binary.machine != EM_X86_64)
		return true;

	const struct trf_symbols *symbols = trf_module_symbols(from->module);
	if (!symbols)
		return false;

	const struct trf_symbol *symbol = trf_symbol_holding(symbols, from->vaddr);
	*answer = symbol && has_call_to(&from->module->binary, symbol, to->vaddr);
	return trf_map_set(known, trf_pair(caller, callee), *answer ? YES : NO);
}

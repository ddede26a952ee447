/* x86 instructions: their lengths, control flow and text. All calls are thread-safe. */
#ifndef TRF_ARCH_X86_X86_H
#define TRF_ARCH_X86_X86_H

#include "arch/instruction.h"

#include <stddef.h>

enum trf_x86_mode { TRF_X86_64, TRF_X86_32, TRF_X86_16 };

static inline enum trf_x86_mode trf_x86_mode_of_width(unsigned bits)
{
	return bits == 64 ? TRF_X86_64 : bits == 32 ? TRF_X86_32 : TRF_X86_16;
}

enum trf_x86_flow {
	TRF_X86_PLAIN,
	TRF_X86_CONDITIONAL, /* jcc, jcxz and loop. Not xbegin, which never has a TNT bit. */
	TRF_X86_JUMP,
	TRF_X86_JUMP_ABSOLUTE, /* APX's jmpabs: direct, yet traced with a TIP. */
	TRF_X86_CALL,
	TRF_X86_INDIRECT_JUMP,
	TRF_X86_INDIRECT_CALL,
	TRF_X86_RETURN,
	TRF_X86_FAR_CALL,   /* Also syscall, sysenter, int and vmcall. */
	TRF_X86_FAR_RETURN, /* Also iret, sysret, sysexit, vmlaunch, vmresume, uiret and eret. */
	TRF_X86_FAR_JUMP,
	TRF_X86_SET_CR3, /* Can turn tracing off without being a branch. */
	TRF_X86_PTWRITE,
};

struct trf_x86_instruction {
	uint8_t size;
	enum trf_x86_flow flow;
	int32_t displacement; /* Of a direct branch's target from the next instruction. */
};

/* False if the bytes are no instruction, or if it needs more than @p size. */
bool trf_x86_decode(const uint8_t *bytes, size_t size, enum trf_x86_mode mode,
		    struct trf_x86_instruction *instruction);

/* AT&T syntax as LLVM prints it, with hexadecimal numbers. False if trf_x86_decode() is. */
bool trf_x86_format(const uint8_t *bytes, size_t size, enum trf_x86_mode mode, uint64_t address,
		    struct trf_instruction_text *text);

/* Rewrites the mnemonic and operands of @p text, which trf_x86_format() made, in Intel's syntax. */
void trf_x86_to_intel(const uint8_t *bytes, size_t size, enum trf_x86_mode mode, uint64_t address,
		      struct trf_instruction_text *text);

#endif

/* A machine instruction, in terms that hold for any processor. All calls are thread-safe. */
#ifndef TRF_BINARY_ELF_INSTRUCTION_H
#define TRF_BINARY_ELF_INSTRUCTION_H

#include "arch/instruction.h"
#include "binary/elf/binary.h"

/* Bytes that begin with an instruction. */
struct trf_code_at {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	unsigned width; /* Of the processor's mode, in bits. */
};

/* Whether the binary is for a processor whose instructions can be decoded. */
bool trf_binary_is_decodable(const struct trf_binary *binary);

/* From @p vaddr to the end of its segment. Empty if there is none, or if it cannot be decoded. */
struct trf_code_at trf_binary_code(const struct trf_binary *binary, uint64_t vaddr);

/* False if the bytes are no instruction. It is then one plain byte, so that a sweep can go on. */
bool trf_code_decode(struct trf_code_at code, struct trf_instruction *instruction);

/* False if the bytes are no instruction. */
bool trf_code_format(struct trf_code_at code, bool intel_syntax, struct trf_instruction_text *text);

#endif

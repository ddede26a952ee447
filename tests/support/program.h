/* A random x86-64 program, as an ELF file and as the list of its instructions. */
#ifndef TRF_TESTS_PROGRAM_H
#define TRF_TESTS_PROGRAM_H

#include "arch/x86/x86.h"
#include "base/vector.h"

enum { MAX_FUNCTIONS = 24, CODE_OFFSET = 4096 };

struct program_instruction {
	uint32_t offset, size;
	uint32_t function;
	uint32_t target; /* The index of the instruction that a direct branch leads to. */
	enum trf_x86_flow flow;
};

struct program {
	TRF_VECTOR(struct program_instruction) instructions;

	/*
	 * Function n is named "fn". It calls and jumps directly only to later ones, so every loop
	 * needs a packet. The first never returns, and the last calls nothing.
	 */
	uint32_t function_count, entries[MAX_FUNCTIONS + 1];
	TRF_VECTOR(uint8_t) file;
};

void program_make(struct program *program, uint64_t *random);
void program_free(struct program *program);

#endif

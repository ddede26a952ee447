/* What is said of an instruction, whichever processor it is for. */
#ifndef TRF_ARCH_INSTRUCTION_H
#define TRF_ARCH_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum trf_flow {
	TRF_FLOW_PLAIN,
	TRF_FLOW_CONDITIONAL,
	TRF_FLOW_JUMP,
	TRF_FLOW_CALL,
	TRF_FLOW_INDIRECT_JUMP,
	TRF_FLOW_INDIRECT_CALL,
	TRF_FLOW_RETURN,
	TRF_FLOW_FAR_CALL,
	TRF_FLOW_FAR_RETURN,
	TRF_FLOW_FAR_JUMP,
	TRF_FLOW_TRACED, /* No branch, but a trace may have a packet for it. */
};

struct trf_instruction {
	uint8_t size;
	enum trf_flow flow;
	uint64_t target; /* Only for TRF_FLOW_CONDITIONAL, TRF_FLOW_JUMP and TRF_FLOW_CALL. */
};

struct trf_instruction_text {
	char mnemonic[48]; /* With its prefixes: "lock incl". */
	char operands[144];
	bool has_reference;
	uint64_t reference; /* A direct branch's target, or a PC-relative operand's address. */
};

#endif

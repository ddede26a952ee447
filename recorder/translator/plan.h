/* Choosing the instructions of a unit, and where its translation looks at the log's deadline. */
#ifndef TRF_RECORDER_TRANSLATOR_PLAN_H
#define TRF_RECORDER_TRANSLATOR_PLAN_H

#include "cache.h"
#include "instruction.h"

#pragma GCC visibility push(hidden)

struct plan {
	struct instruction instructions[MAX_UNIT_INSTRUCTIONS];
	unsigned count;
	bool is_volatile;	 /* Its code can change at any time. */
	bool ends_in_known_call; /* The last instruction is a call that has a translation. */
	bool is_hooked;		 /* Only the first instruction can be. */
	struct hook hook;
	uint8_t bytes[MAX_UNIT_BYTES + 16];
};

/* If there is no code at the address, this unlocks and raises the signal that the CPU would. */
void plan_unit(struct thread *thread, uint64_t address, enum entry_kind kind, struct plan *plan);

static inline bool is_call(const struct instruction *instruction)
{
	return instruction->role == ROLE_INDIRECT_CALL ||
	       (instruction->role == ROLE_CALL &&
		branch_target(instruction) != next_address(instruction));
}

#pragma GCC visibility pop

#endif

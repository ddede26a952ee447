/* Walking a sampled copy of a stack, by the call frame information that libdw finds. */
#ifndef TRF_SOURCE_SAMPLES_UNWIND_H
#define TRF_SOURCE_SAMPLES_UNWIND_H

#include "base/reader.h"
#include "binary/dwarf/dwarf_file.h"
#include "binary/space/space.h"

enum { TRF_UNWIND_REGISTERS = 32 };

/* Registers have DWARF's numbers. */
struct trf_unwind_state {
	unsigned machine;
	uint8_t word, stack_pointer;
	uint64_t pc;
	bool is_return; /* The pc follows a call, and was not interrupted. */
	uint64_t registers[TRF_UNWIND_REGISTERS];
	uint64_t stack_start;
	struct trf_reader stack;
};

/* How to get the caller's value of a register, or the frame's address. */
struct trf_unwind_rule {
	uint32_t first_operation, count;
	uint8_t target;
};

/* The rules at one address. The first is for the frame's address; with none, nothing is known. */
struct trf_unwind_row {
	const struct trf_module *module;
	uint32_t first_rule, count;
	uint8_t return_register;
	bool is_signal, is_outermost;
};

struct trf_unwind_file {
	Dwarf_CFI *eh_frame;
	bool has_tried_dwarf;
	struct trf_dwarf_file dwarf;
};

/* It starts zeroed, and keeps the rules of the addresses that it has met. */
struct trf_unwinder {
	TRF_VECTOR(struct trf_unwind_file) files;
	TRF_VECTOR(struct trf_unwind_row) rows;
	TRF_VECTOR(struct trf_unwind_rule) rules;
	TRF_VECTOR(Dwarf_Op) operations;
	struct trf_map file_index, row_index;
};

enum trf_unwind_result {
	TRF_UNWIND_STEPPED,
	TRF_UNWIND_OUTERMOST,
	TRF_UNWIND_PAST_COPY, /* The caller's frame lies beyond what was copied. */
	TRF_UNWIND_NO_RULE,
	TRF_UNWIND_NO_MEMORY,
};

/* Makes @p state the caller's. */
enum trf_unwind_result trf_unwind_step(struct trf_unwinder *unwinder, struct trf_layout layout,
				       struct trf_unwind_state *state);
void trf_unwinder_free(struct trf_unwinder *unwinder);

#endif

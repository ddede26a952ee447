/* What the translator needs to know of an instruction. */
#ifndef TRF_RECORDER_TRANSLATOR_INSTRUCTION_H
#define TRF_RECORDER_TRANSLATOR_INSTRUCTION_H

#include "arch/x86/encoding.h"
#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

enum role {
	ROLE_PLAIN,
	ROLE_CONDITIONAL,
	ROLE_CALL,
	ROLE_INDIRECT_CALL,

	/* What follows one of these is not translated with it. */
	ROLE_LAST, /* A plain one that traps, or after which the code may have changed. */
	ROLE_JUMP,
	ROLE_INDIRECT_JUMP,
	ROLE_RETURN,
	ROLE_SYSTEM_CALL,
	ROLE_TRANSACTION,
	ROLE_PUSH_FLAGS,
	ROLE_POP_FLAGS,
	ROLE_CPUID, /* These two are plain unless the recording is repeatable. */
	ROLE_XGETBV,
	ROLE_INVALID,
	ROLE_USES_GS,
	ROLE_FOREIGN,
};

/* Whether the log's deadline is checked before an instruction. */
enum check { CHECK_NONE, CHECK_OVER_DEAD_FLAGS, CHECK_KEEPING_FLAGS, CHECK_AT_TABLE };

struct instruction {
	uint64_t address;
	const uint8_t *bytes; /* At least 16 can be read. */
	struct trf_x86_encoding encoding;
	uint8_t role, check;
	bool has_dead_flags; /* It is a direct branch to code that replaces the flags. */
	bool is_silent;	     /* It closes a cycle that needs no packet. */
};

/* False if the instruction needs more than @p size bytes. */
bool instruction_read(struct instruction *instruction, uint64_t address, const uint8_t *bytes,
		      size_t size);

static inline uint64_t next_address(const struct instruction *instruction)
{
	return instruction->address + instruction->encoding.size;
}

uint64_t branch_target(const struct instruction *instruction);

static inline bool is_rip_relative(const struct trf_x86_encoding *encoding)
{
	return encoding->modrm_offset && (encoding->modrm & 0xc7) == 0x05;
}

uint64_t rip_relative_target(const struct instruction *instruction);

/* It may also be %xmm11 or the like. */
bool may_name_r11(const struct trf_x86_encoding *encoding);

/* It sets all arithmetic flags and reads none, so they are dead before it. */
bool replaces_flags(const struct trf_x86_encoding *encoding);

/* For an instruction that is no branch. */
bool may_read_flags(const struct trf_x86_encoding *encoding);

/* It sets %rsp from something other than %rsp or a frame pointer, as longjmp() does. */
bool may_switch_stack(const struct trf_x86_encoding *encoding);

#pragma GCC visibility pop

#endif

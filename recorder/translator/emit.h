/* Writing x86-64 instructions. Each call moves the pointer @p at past what it has written. */
#ifndef TRF_RECORDER_TRANSLATOR_EMIT_H
#define TRF_RECORDER_TRANSLATOR_EMIT_H

#include "runtime/runtime.h"

/* As instructions number them. */
enum machine_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R10 = 10, R11, R14 = 14 };

/* Opcodes with a register and a field of the thread. */
enum { STORE = 0x89, LOAD = 0x8b, COMPARE = 0x3b, ADD_TO = 0x01 };

#define FIELD(name) offsetof(struct thread, name)

static inline void emit_bytes(uint8_t **at, const void *bytes, size_t size)
{
	memcpy(*at, bytes, size);
	*at += size;
}

#define EMIT(at, text) emit_bytes(at, text, sizeof(text) - 1)

static inline void emit_8(uint8_t **at, uint8_t value)
{
	*(*at)++ = value;
}

static inline void emit_32(uint8_t **at, uint32_t value)
{
	emit_bytes(at, &value, sizeof(value));
}

static inline void emit_64(uint8_t **at, uint64_t value)
{
	emit_bytes(at, &value, sizeof(value));
}

static inline bool is_in_reach(const uint8_t *from, uint64_t target)
{
	int64_t distance = (int64_t)(target - (uintptr_t)from);

	return distance == (int32_t)distance;
}

/* The last field of an instruction. */
static inline void emit_displacement(uint8_t **at, const void *target)
{
	emit_32(at, (const uint8_t *)target - (*at + 4));
}

/* OPCODE %register, %gs:field */
static inline void emit_with_thread(uint8_t **at, uint8_t opcode, unsigned number, uint32_t field)
{
	emit_32(at, 0x04004865 | (number >> 3) << 10 | opcode << 16 | (number & 7) << 27);
	emit_8(at, 0x25);
	emit_32(at, field);
}

/* jmp *%gs:field */
static inline void emit_jump_by_thread(uint8_t **at, uint32_t field)
{
	EMIT(at, "\x65\xff\x24\x25");
	emit_32(at, field);
}

/* movabs $value, %register */
static inline void emit_constant(uint8_t **at, unsigned number, uint64_t value)
{
	emit_8(at, 0x48 | number >> 3);
	emit_8(at, 0xb8 | (number & 7));
	emit_64(at, value);
}

/* Keeps the arithmetic flags in %ax. pushf would write to the program's stack. */
static inline void emit_save_flags(uint8_t **at)
{
	emit_with_thread(at, STORE, RAX, FIELD(spilled_rax));
	EMIT(at, "\x9f\x0f\x90\xc0"); /* lahf; seto %al */
}

static inline void emit_restore_flags(uint8_t **at)
{
	EMIT(at, "\x04\x7f\x9e"); /* add $127, %al; sahf */
	emit_with_thread(at, LOAD, RAX, FIELD(spilled_rax));
}

static inline void emit_restore_table_registers(uint8_t **at)
{
	emit_with_thread(at, LOAD, RCX, THREAD_RCX);
	emit_with_thread(at, LOAD, R10, THREAD_R10);
}

/* Skips @p distance bytes if %r10 is @p address. It spoils %rcx, and no flag. */
static inline void emit_jump_if_target(uint8_t **at, uint64_t address, uint8_t distance)
{
	emit_constant(at, RCX, -address);
	EMIT(at, "\x4a\x8d\x0c\x11\xe3"); /* lea (%rcx,%r10), %rcx; jrcxz */
	emit_8(at, distance);
}

/* lea size(%r11), %r11 */
static inline void emit_log_advance(uint8_t **at, uint8_t size)
{
	EMIT(at, "\x4d\x8d\x5b");
	emit_8(at, size);
}

/* Completes a record whose address has been stored. */
static inline void emit_log_kind(uint8_t **at, enum log_record kind)
{
	emit_32(at, 0x0003c641 | (uint32_t)kind << 24); /* movb $kind, (%r11) */
	emit_log_advance(at, RECORD_BYTES);
}

/* Logs a record whose address is in a register. Its eighth byte lands past the record. */
static inline void emit_log_record(uint8_t **at, enum log_record kind, unsigned number)
{
	emit_32(at, 0x01438949 | (number >> 3) << 2 | (number & 7) << 19); /* mov %reg, 1(%r11) */
	emit_log_kind(at, kind);
}

#endif

/* Where translated code is kept, how it is found, and how it is dropped. */
#ifndef TRF_RECORDER_TRANSLATOR_CACHE_H
#define TRF_RECORDER_TRANSLATOR_CACHE_H

#include "table.h"
#include "translator.h"

#pragma GCC visibility push(hidden)

enum { MAX_UNIT_BYTES = 256, MAX_UNIT_INSTRUCTIONS = 32 };

/* The byte of a landing that makes its check fail when changed. */
enum { LANDING_TAG_BYTE = 9 };

/* How to take a fault in the translation of one instruction back to the program's state. */
struct step {
	uint16_t code_offset;
	uint8_t size : 4;    /* Of the instruction, or 0 if the next step is for the same one. */
	uint8_t untaken : 4; /* Conditional branches that the log lacks. */
	uint8_t state;
};

enum {
	STEP_SCRATCH = 0x0f,   /* The number of a register that is spilled, or 0. */
	STEP_HAS_R11 = 0x10,   /* %r11 is the program's, and the log is in the thread. */
	STEP_COUNTED = 0x20,   /* The thread's count has all instructions before this one. */
	STEP_SAVED_R10 = 0x40, /* The program's is in the thread. */
	STEP_CHECKING = 0x80,  /* It compares the program's code with what was translated. */
};

/* The translation of a run of instructions that lie one after another. */
struct unit {
	uint64_t start;
	uint8_t *code;
	struct unit *next; /* Of those that start in its page. */
	struct step *steps;
	uint16_t size, code_bytes;
	uint8_t step_count, entry_count;
	bool is_dropped;
	struct entry entries[];
};

enum { ZONE_BYTES = 16 << 20, MAX_ARENA_UNITS = 1 << 17 };

/* The code that runs often is packed in the hot zone. Stubs and descriptions are in the cold. */
struct arena {
	struct arena *next;
	uint64_t serves; /* The address of the code that it was made for. */
	uint8_t *hot_zone, *hot, *cold;
	const uint8_t *missed[LANDING_KINDS];
	_Atomic uint32_t unit_count;
	uint32_t units[MAX_ARENA_UNITS]; /* Offsets from the hot zone, in order of their code. */
};

static inline uint64_t entry_key(uint64_t address, enum entry_kind kind)
{
	return address << 2 | kind;
}

/* One with room for a unit, and if it can be, within reach of 32-bit displacements. */
struct arena *cache_arena_for(uint64_t address);
void cache_add_unit(struct arena *arena, struct unit *unit);
void cache_drop_range(uint64_t start, uint64_t end);
const struct unit *cache_unit_at(uint64_t code); /* Needs no lock. */

#pragma GCC visibility pop

#endif

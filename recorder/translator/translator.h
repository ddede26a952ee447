/*
 * The translator copies the program's code to a cache, unchanged but for branches, system calls
 * and operands relative to %rip. The copy logs each branch through %r11, and keeps the program's
 * own %r11 in the struct thread. Unless they say otherwise, these calls need the space's lock.
 */
#ifndef TRF_RECORDER_TRANSLATOR_TRANSLATOR_H
#define TRF_RECORDER_TRANSLATOR_TRANSLATOR_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

enum entry_kind {
	ENTRY_RETURN = LANDING_RETURN,
	ENTRY_JUMP = LANDING_JUMP,
	ENTRY_PLAIN,
	ENTRY_CALL, /* A call is translated once, so that the CPU can predict its return. */
};

/* A way into translated code. */
struct entry {
	uint64_t key;
	/* Here a landing checks its address, and a plain entry moves the log past a stored byte. */
	uint8_t *code;
	const uint8_t *body; /* Past that. */
	struct exit *links;  /* The branches that lead straight here. */
};

enum exit_kind {
	EXIT_LINK, /* A direct branch to code that had no translation. */
	EXIT_LINK_CALL,
	EXIT_TICK, /* The log has reached its deadline. */
	EXIT_STALE,
	EXIT_SYSTEM_CALL,
	EXIT_TRANSACTION,
	EXIT_PUSH_FLAGS,
	EXIT_POP_FLAGS,
	EXIT_CPUID,
	EXIT_XGETBV,
	EXIT_FOREIGN,
	EXIT_HOOK, /* A watched function is entered, or may have returned. */

	/* Around the branch that closes a cycle with no packets: its rounds must be countable. */
	EXIT_BEFORE_SILENT,
	EXIT_AFTER_SILENT,
};

/* A way out of translated code. The stub that takes it follows. */
struct exit {
	uint64_t address; /* Of the program's next instruction. */
	union {
		struct exit *next_link;
		struct unit *unit;
		uint64_t onward; /* Where the program goes on once the runtime has done its part. */
		enum unrecorded_reason reason;
		struct hook hook;
	};
	int32_t site; /* From here to a link's displacement, or to where the code goes on. */
	uint8_t kind;
	bool is_linked;
	bool has_branches; /* It has stored a byte that the log must move past. */
};

static inline uint8_t *exit_site(struct exit *exit)
{
	return (uint8_t *)exit + exit->site;
}

static inline enum entry_kind linked_kind(const struct exit *exit)
{
	return exit->kind == EXIT_LINK_CALL ? ENTRY_CALL : ENTRY_PLAIN;
}

/* Functions are aligned, so the low bits of their addresses alone would collide. */
static inline uint16_t table_index(enum landing_kind kind, uint64_t address)
{
	return kind == LANDING_RETURN ? address : address + (uint8_t)(address >> 16);
}

/* If there is no code at the address, this unlocks and raises the signal that the CPU would. */
struct entry *translate(struct thread *thread, uint64_t address, enum entry_kind kind);

struct entry *cache_find(uint64_t address, enum entry_kind kind); /* Needs no lock. */
void cache_link(struct exit *exit, struct entry *entry);
void cache_drop_unit(struct unit *unit);
void cache_attend(struct thread *thread); /* Takes the lock if the cache must be emptied. */

/* The program has changed its mappings. */
bool regions_forget(uint64_t address, uint64_t size); /* True if there was code. */
/* Unless @p is_certain, the range may have any protection now, and is surveyed again. */
void regions_protect(uint64_t address, uint64_t size, long protection, bool is_certain);
void regions_alter(uint64_t address, uint64_t size); /* Its bytes may have changed. */

enum recovery {
	RECOVERED_NOTHING, /* The address is not in translated code. */
	RECOVERED_STALE,   /* Reading the program's code has faulted. The registers skip that. */
	RECOVERED_STATE,   /* The thread has the registers that the program would have had. */
};

/* Takes the registers at a fault in translated code back to the program's. Needs no lock. */
enum recovery recover_state(struct thread *thread, uint64_t registers[NGREG], bool is_trap);

#pragma GCC visibility pop

#endif

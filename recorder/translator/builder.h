/* Writing the translation of one unit. */
#ifndef TRF_RECORDER_TRANSLATOR_BUILDER_H
#define TRF_RECORDER_TRANSLATOR_BUILDER_H

#include "emit.h"
#include "plan.h"

#pragma GCC visibility push(hidden)

struct builder {
	const struct plan *plan;
	struct arena *arena;
	struct unit *unit;
	uint8_t *hot, *cold;
	bool has_r11;	       /* It is the program's at this point, not the log. */
	bool has_stored_taken; /* The byte for the next conditional branch, in case it is taken. */
	unsigned untaken;      /* Conditional branches that have passed and are not logged yet. */
	bool has_loaded_stack; /* Since the unit began, or its last call. */
	const struct instruction *uncounted; /* The first that the thread's count lacks. */

	/* Calls whose second halves follow the unit, and where each has its displacement. */
	struct pending_call {
		const struct instruction *instruction;
		uint8_t *site;
		bool may_leave_goroutine;
	} calls[MAX_UNIT_INSTRUCTIONS];
	unsigned call_count;

	struct exit *links[MAX_UNIT_INSTRUCTIONS + 1];
	unsigned link_count;
};

/* The opcodes of branches with a displacement of 32 bits, as their bytes read. */
enum { JUMP = 0xe9, IF_OVERFLOW = 0x800f, IF_NOT_BELOW = 0x830f, IF_NOT_EQUAL = 0x850f };

/* What a stub must put back before it leaves, and whether a byte of branches is stored. */
enum { UNDO_FLAGS = 1, UNDO_TABLE_REGISTERS = 2, KEEP_BRANCHES = 4 };

/* exits.c */
struct exit *build_exit(struct builder *builder, enum exit_kind kind, uint64_t address,
			unsigned undo);
void build_branch(struct builder *builder, unsigned opcode, const struct exit *exit);
struct exit *build_leave(struct builder *builder, enum exit_kind kind, uint64_t address);
struct exit *build_link(struct builder *builder, unsigned opcode, uint64_t target);
void build_check(struct builder *builder, const struct instruction *instruction);
void build_entry(struct builder *builder, const struct instruction *next, uint64_t address,
		 enum entry_kind kind);

/* copy.c */
void build_step(struct builder *builder, const struct instruction *instruction, unsigned size,
		unsigned state);
void build_swap(struct builder *builder, bool has_r11);
/* Counts the instructions before @p end, and gives %r11 back to the log. */
void build_count(struct builder *builder, const struct instruction *end);
void build_store_branches(struct builder *builder, bool ends_taken);
void build_log_untaken(struct builder *builder);
void build_plain(struct builder *builder, const struct instruction *instruction);
/* Saves %r10, and loads it with the target of an indirect branch. */
void build_target(struct builder *builder, const struct instruction *branch, unsigned step_size);

#pragma GCC visibility pop

#endif

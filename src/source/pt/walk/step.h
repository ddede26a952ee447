/*
 * The rules of plain branches, stated once. A step is what some code does with the next few TNT
 * bits, packed in a word. The careful walker takes the step of one run at a time; the fast loop
 * takes steps that were composed from the same ones, and remembered.
 */
#ifndef TRF_SOURCE_PT_WALK_STEP_H
#define TRF_SOURCE_PT_WALK_STEP_H

#include "flow/graph.h"
#include "flow/transfer.h"
#include "source/pt/packets/scan.h"

enum { TRF_STEP_MAX_INSTRUCTIONS = 255 };

/* How many bits choose a step. Steps that end where functions do gain nothing from a sixth. */
static inline unsigned trf_key_bits(bool is_by_function)
{
	return is_by_function ? 5 : 6;
}

/*
 * A run has a slot for each key, and one spare. A few keys are common in all runs, and with rows of
 * a power of two, their slots would crowd into a few cache sets.
 */
static inline size_t trf_row_size(unsigned key_bits)
{
	return ((size_t)1 << key_bits) + 1;
}

/*
 * From the lowest bit: bits used (3), move (4), whether it runs watched code (1), return run (24),
 * next run (24), instructions (8). The lower half serves as a transfer's how, so that logging a
 * step is a plain store.
 */
typedef uint64_t trf_step;

enum { TRF_STEP_WATCHED = 0x80 };

static inline trf_step trf_step_make(enum trf_move move, unsigned used, unsigned instructions,
				     uint32_t next, uint32_t link)
{
	return used | trf_how(move, link) | (uint64_t)next << 32 | (uint64_t)instructions << 56;
}

static inline enum trf_move trf_step_move(trf_step step)
{
	return trf_how_move(step);
}

static inline uint32_t trf_step_link(trf_step step)
{
	return trf_how_link(step);
}

static inline uint32_t trf_step_next(trf_step step)
{
	return step >> 32 & ((1 << TRF_RUN_BITS) - 1);
}

static inline unsigned trf_step_instructions(trf_step step)
{
	return step >> 56;
}

/* A call at the very end of an image returns into the next, which only a layout can tell. */
static inline bool trf_step_lacks_link(trf_step step)
{
	enum trf_move move = trf_step_move(step);

	return (TRF_MOVE_DEPTH(move) > 0 || move == TRF_MOVE_THUNK_CALL) && !trf_step_link(step);
}

/* A lane's position, stop, top and log as one vector, or how far a step moves each of them. */
typedef int64_t trf_places __attribute__((vector_size(32), aligned(8), may_alias));

/* What a step's first byte means, as masks and amounts, so that taking one needs no branch. */
struct trf_effect {
	trf_places advance;
	uint32_t from_stop, from_stack; /* All ones if the next run comes from there. */
	uint32_t may_defer, may_leave;	/* Bounds on the bits left before the next stop. */
	uint32_t spares_stack;		/* All ones unless it pops. */
	uint32_t used;
	uint32_t padding[2];
};

extern const struct trf_effect trf_effects[TRF_BRANCH_MOVES * 8];

static inline const struct trf_effect *trf_step_effect(trf_step step)
{
	return &trf_effects[step & 0x7f];
}

/* Where a walk stands in its segment. */
struct trf_lane {
	union {
		struct {
			int64_t position;
			struct trf_pt_stop *stop;
			uint32_t *top; /* Of the stack of return runs. */
			struct trf_transfer *log;
		};
		trf_places places;
	};
	const uint8_t *bits;
	uint32_t *bottom; /* It holds TRF_NO_RUN. */
	uint64_t instructions;
	uint32_t run;
	uint32_t deferral; /* How far after its branch a TIP may come; 0 until one is late. */

	uint32_t watched; /* Has TRF_STEP_WATCHED once watched code has run. */
	uint32_t weight;  /* 1 if what runs now is to be tallied, else 0. */

	/* The fast loop's next step. */
	_Atomic trf_step *step;
	int32_t available;
};

/* The next TNT bits. Those past the next stop read as 0, which tells a return to take a TIP. */
static inline unsigned trf_lane_key(const struct trf_lane *lane, int32_t available,
				    unsigned key_bits)
{
	uint64_t word;

	__builtin_memcpy(&word, lane->bits + (lane->position >> 3), sizeof(word));
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	word = __builtin_bswap64(word);
#endif
	return word << (lane->position & 7) >> (64 - key_bits) &
	       ~(((1U << key_bits) - 1) >> TRF_MIN((uint32_t)available, key_bits));
}

/*
 * Takes a step. False, with nothing changed, if the packets do not fit the step, if its next run is
 * unknown, or if it pops an unknown call. The stack and the log must have room for one more.
 */
static inline __attribute__((always_inline)) bool
trf_lane_take(struct trf_lane *lane, trf_step step, int32_t available, bool logs)
{
	const struct trf_effect *effect = trf_step_effect(step);
	uint32_t *top = lane->top, held = *top;
	uint32_t next = trf_step_next(step) | (lane->stop->run & effect->from_stop) |
			(held & effect->from_stack);
	uint32_t left = available - effect->used;
	uint64_t instructions = lane->instructions + trf_step_instructions(step);

	if (__builtin_expect(left > ((lane->deferral & effect->may_defer) | effect->may_leave),
			     0) ||
	    __builtin_expect(!next, 0) || __builtin_expect(!(held | effect->spares_stack), 0))
		return false;
	if (logs)
		*lane->log = (struct trf_transfer){instructions, next, (uint32_t)step};
	lane->places += effect->advance;
	lane->instructions = instructions;
	lane->run = next;
	top[1] = trf_step_link(step);
	return true;
}

/* Whether a run is left with no TNT bit and no TIP. */
static inline bool trf_run_is_direct(const struct trf_run *run)
{
	return run->flow == TRF_X86_PLAIN || run->flow == TRF_X86_JUMP ||
	       run->flow == TRF_X86_CALL || run->flow == TRF_X86_SET_CR3 ||
	       run->flow == TRF_X86_PTWRITE;
}

/* The edge that a direct or conditional run leaves by. */
static inline enum trf_edge trf_run_edge(const struct trf_run *run, bool bit)
{
	return run->flow == TRF_X86_JUMP || run->flow == TRF_X86_CALL ||
			       (run->flow == TRF_X86_CONDITIONAL && bit)
		       ? TRF_EDGE_TARGET
		       : TRF_EDGE_NEXT;
}

/* The step of one run, given the next bit. An edge that depends on the layout leaves the next run
 * 0. */
trf_step trf_step_of_run(struct trf_graph *graph, uint32_t id, bool bit);

/* A graph with its remembered steps. Threads share it without locks. */
struct trf_step_table {
	struct trf_graph graph;
	_Atomic trf_step *steps; /* 0 where nothing is remembered yet. */
	unsigned key_bits;
};

bool trf_step_table_init(struct trf_step_table *table, struct trf_functions *functions,
			 enum trf_grain grain);
void trf_step_table_free(struct trf_step_table *table);
size_t trf_step_table_bytes(const struct trf_step_table *table);

/* Frees the memory of the steps. Walks may be going on, and learn again those that they need. */
void trf_step_table_forget(struct trf_step_table *table);

static inline size_t trf_step_slot(uint32_t run, unsigned key, unsigned key_bits)
{
	return (uint32_t)(run * trf_row_size(key_bits) + key);
}

/* Calls @p visit for each run of the step in @p slot, with the edge that it leaves by. */
trf_step trf_step_expand(struct trf_step_table *table, size_t slot,
			 void (*visit)(void *context, uint32_t run, enum trf_edge edge),
			 void *context);

/* Composes and remembers a step. One that cannot be taken stands for "walk carefully". */
trf_step trf_step_learn(struct trf_step_table *table, uint32_t run, unsigned key);

#endif

/*
 * The costs by path of any range of a thread: a replay that charges each transfer to the stack at
 * hand. The parts of a range that was cut are folded apart, on any cores, and then joined in order.
 */
#ifndef TRF_STACK_REPLAY_FOLD_H
#define TRF_STACK_REPLAY_FOLD_H

#include "stack/replay/history.h"

struct trf_fold_rules {
	const struct trf_history *history;
	bool timed;		       /* Costs are ticks, not instructions. */
	uint64_t from_ticks, to_ticks; /* The clock stands still outside them. */
	bool has_cpu;		       /* Only what ran on this CPU counts. */
	uint32_t cpu;
};

/* While no code is traced, time goes to a callee of the stack: [untraced] or [gap]. */
struct trf_pause {
	uint32_t function; /* That callee's, or 0 while code is traced. */
	uint64_t ticks;	   /* The time before this has been charged. */
};

/*
 * Nodes as in stack/digest.h, which stand on the root. A part starts in a pause that began in an
 * earlier one, so a piece may end with a charge for that pause, which the join completes.
 */
struct trf_folded_piece {
	uint32_t node_count;
	uint32_t paused_node;	/* TRF_PIECE_BASE if the charge goes to no one. */
	struct trf_pause pause; /* As it was at that charge. Its function is 0 if there is none. */
};

/* Starts zeroed, and may be filled again and again. */
struct trf_folded {
	TRF_VECTOR(struct trf_folded_piece) pieces;
	TRF_VECTOR(struct trf_piece_node) nodes;
	struct trf_pause last; /* At its end. */
	bool is_one_pause;     /* The pause that it started in is not over. */
};

/* One worker's memory. @p rules must outlive it. NULL if memory ran out. */
struct trf_path_folder *trf_path_folder_create(const struct trf_fold_rules *rules);
void trf_path_folder_free(struct trf_path_folder *folder);

/* These return false if memory ran out. @p range is not empty. */
bool trf_fold(struct trf_path_folder *folder, struct trf_range range, struct trf_folded *folded);

/* @p pause is carried from each part of a range to the next. */
bool trf_folded_join(const struct trf_folded *folded, struct trf_pause *pause,
		     struct trf_charges *charges);
void trf_folded_free(struct trf_folded *folded);

#endif

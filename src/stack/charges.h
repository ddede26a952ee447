/* What one thread has spent under each path of scopes. */
#ifndef TRF_STACK_CHARGES_H
#define TRF_STACK_CHARGES_H

#include "base/tree.h"
#include "stack/digest.h"
#include "stack/frames.h"

/* A floor or a bet (stack/frames.h) may still change, so its node stays blank until the end. */
struct trf_blank {
	uint32_t node, frame;
};

typedef TRF_VECTOR(uint64_t) trf_node_costs;

/* Starts zeroed. */
struct trf_charges {
	struct trf_tree paths;	/* A blank stands for its parent. A path may repeat. */
	trf_node_costs costs;	/* By node; may be shorter than the nodes. */
	trf_node_costs seconds; /* The same, if the digests keep a second cost. */
	bool is_timed;
	bool is_muted; /* Nothing is counted for now. */

	struct trf_map nodes_by_frame;
	TRF_VECTOR(struct trf_blank) blanks;
	TRF_VECTOR(uint32_t) scratch;
};

/* Each returns false if memory ran out. The nodes stand on @p base, as in a piece. */
bool trf_charges_add(struct trf_charges *charges, const struct trf_frames *frames, uint32_t base,
		     const struct trf_piece_node *nodes, size_t count);

/* Adds the second costs of the nodes that the last trf_charges_add() was given. */
bool trf_charges_add_seconds(struct trf_charges *charges, const uint64_t *seconds, size_t count);

/* Charges a callee of one of the nodes that the last trf_charges_add() was given. */
bool trf_charges_add_callee(struct trf_charges *charges, uint32_t node, uint32_t scope,
			    uint64_t cost);

/* Completes the paths, once the frames no longer change. */
bool trf_charges_finish(struct trf_charges *charges, const struct trf_frames *frames);
void trf_charges_free(struct trf_charges *charges);

#endif

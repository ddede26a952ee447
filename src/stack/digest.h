/*
 * What a batch does to its thread's stack, worked out without knowing that stack.
 *
 * Plain calls, returns and tail calls need only the frames that the batch itself made. Anything
 * else ends a piece, and is left to stack/join/stacks.h, which sees the pieces in order.
 * docs/stacks.md has a worked example.
 */
#ifndef TRF_STACK_DIGEST_H
#define TRF_STACK_DIGEST_H

#include "flow/graph.h"
#include "flow/transfer.h"

/* The node of the caller of the frame that a piece starts in. */
enum { TRF_PIECE_BASE = UINT32_MAX };

/*
 * Node numbers count from the piece's first. Nodes come level by level, so a parent comes well
 * before its children, and whoever grafts them can prefetch.
 */
struct trf_piece_node {
	uint32_t parent, scope;
	uint64_t cost;
};

struct trf_piece_frame {
	uint32_t run; /* Somewhere in its function. */
	uint32_t link;
};

struct trf_piece {
	uint32_t node_count;

	/* The frames that are open at its end. The first replaces the one that it started in. */
	uint32_t frame_count;

	/* The index of the ending among the transfers of its call to trf_digest_add(). */
	uint32_t at;

	bool is_in_switch; /* It ends in a function with TRF_ROLE_SWITCHES. */

	/* Its first frame made a tail call. Known only if no costs are kept. */
	bool left_first_function;

	struct trf_transfer ending; /* TRF_MOVE_ON if it only ran out of room. */
};

struct trf_digest {
	TRF_VECTOR(struct trf_piece) pieces;
	TRF_VECTOR(struct trf_piece_node) nodes;
	TRF_VECTOR(struct trf_piece_frame) frames;
	TRF_VECTOR(uint64_t) seconds; /* By node, if a second cost is kept. */
};

enum trf_costs { TRF_COSTS_NONE, TRF_COSTS_INSTRUCTIONS, TRF_COSTS_TIME };

/* A second cost of each node: instructions beside time, or the plain calls that entered it. */
enum trf_seconds { TRF_SECONDS_NONE, TRF_SECONDS_INSTRUCTIONS, TRF_SECONDS_CALLS };

/* One worker's memory. NULL if memory ran out. */
struct trf_digester *trf_digester_create(const struct trf_owner *owners, enum trf_costs costs);
void trf_digester_free(void *memory);

/* Comes before each trf_digest_add(). @p instructions are by transfer, for those costs only. */
void trf_digester_keep_seconds(struct trf_digester *digester, enum trf_seconds seconds,
			       const uint64_t *instructions);

/* Both return false if memory ran out. A batch's transfers may come in any number of calls. */
bool trf_digest_add(struct trf_digester *digester, struct trf_digest *digest,
		    const struct trf_transfer *transfers, size_t count);
bool trf_digest_end(struct trf_digester *digester, struct trf_digest *digest);
void trf_digest_free(struct trf_digest *digest);

#endif

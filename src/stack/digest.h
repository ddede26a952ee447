/*
 * What a batch does to its thread's stack, worked out without knowing that stack.
 *
 * Plain calls, returns and tail calls need only the frames that the batch itself made. Anything
 * else ends a piece, and is left to stack/join/stacks.h, which sees the pieces in order.
 */
#ifndef TRF_STACK_DIGEST_H
#define TRF_STACK_DIGEST_H

#include "flow/graph.h"
#include "flow/transfer.h"

/* The node of the caller of the frame that a piece starts in. */
enum { TRF_PIECE_BASE = UINT32_MAX };

/*
 * Node numbers count from the piece's first. Nodes come level by level, so whoever looks them up
 * knows a node's parent well before its batch, and need not wait for memory.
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

	/* What is left standing; the first replaces the frame it started in. */
	uint32_t frame_count;

	/* The index of the ending among the transfers of its call to trf_digest_add(). */
	uint32_t at;

	bool is_in_switch;	  /* It ends in a function with TRF_ROLE_SWITCHES. */
	bool left_first_function; /* By a tail call from its first frame. Known only without costs.
				   */
	struct trf_transfer ending; /* TRF_MOVE_ON if it only ran out of room. */
};

struct trf_digest {
	TRF_VECTOR(struct trf_piece) pieces;
	TRF_VECTOR(struct trf_piece_node) nodes;
	TRF_VECTOR(struct trf_piece_frame) frames;
};

enum trf_costs { TRF_COSTS_NONE, TRF_COSTS_INSTRUCTIONS, TRF_COSTS_TIME };

/* One thread's working memory. NULL if memory ran out. */
struct trf_digester *trf_digester_create(const struct trf_owner *owners, enum trf_costs costs);
void trf_digester_free(void *digester);

/* Both return false if memory ran out. A batch's transfers may come in any number of calls. */
bool trf_digest_add(struct trf_digester *digester, struct trf_digest *digest,
		    const struct trf_transfer *transfers, size_t count);
bool trf_digest_end(struct trf_digester *digester, struct trf_digest *digest);
void trf_digest_free(struct trf_digest *digest);

#endif

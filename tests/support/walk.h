/* A random path through a random program, with its trace from libipt's encoder and its truth. */
#ifndef TRF_TESTS_WALK_H
#define TRF_TESTS_WALK_H

#include "base/tree.h"
#include "support/program.h"

#include <tracefold/tracefold.h>

struct true_step {
	uint64_t address;
	uint32_t path;
};

struct walk {
	struct program program;
	uint64_t base;
	TRF_VECTOR(struct true_step) steps;
	struct trf_tree paths; /* Of function numbers. */
	TRF_VECTOR(uint8_t) packets;
	uint64_t psb_count;
};

/* The seed also picks the kinds of packet: long TNT, deferred TIPs, timing, and so on. */
void walk_make(struct walk *walk, uint64_t seed, size_t instructions);
void walk_free(struct walk *walk);

/* Opens the packets as they are now, as raw PT with MTC and CYC in use. */
struct trf_trace *walk_open(const struct walk *walk, unsigned jobs);

/* On the first item, running forwards. */
struct trf_cursor *open_forwards(struct trf_trace *trace);

typedef TRF_VECTOR(struct trf_item) item_list;

item_list read_all_items(struct trf_trace *trace);

#endif

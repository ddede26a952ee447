/*
 * Straight runs of code, each decoded once and known by a small number. A run belongs to an image,
 * not to an address: processes share it, and a changed address space cannot serve a stale one.
 *
 * Any number of threads may use a graph at once. Look-ups take no lock.
 */
#ifndef TRF_FLOW_GRAPH_H
#define TRF_FLOW_GRAPH_H

#include "arch/x86/x86.h"
#include "binary/space/placements.h"
#include "flow/function.h"

enum {
	TRF_NO_RUN = 0,
	TRF_RUN_NOWHERE = 1, /* Stands for any address that has no code. */
	TRF_FIRST_RUN = 2,
	TRF_RUN_BITS = 24,
	TRF_RUN_MAX_INSTRUCTIONS = 16,
};

enum trf_edge { TRF_EDGE_NEXT, TRF_EDGE_TARGET };

struct trf_run {
	uint64_t sizes;	 /* Four bits for each instruction, the first one lowest. */
	uint64_t offset; /* In the image. */
	uint32_t image;
	uint32_t same_bucket;
	_Atomic uint32_t edges[2];
	int32_t displacement;
	uint8_t count; /* 0 if the bytes are no instruction. */
	uint8_t size;
	uint8_t flow : 6; /* enum trf_x86_flow, of the last instruction. */
	uint8_t mode : 2; /* enum trf_x86_mode */
	uint8_t era : TRF_ERA_BITS;
	bool is_thunk : 1; /* It ends in a retpoline's inner call, or in the return that jumps. */
	bool is_watched : 1;
};

/* Where runs must end, apart from at branches. */
enum trf_grain { TRF_BY_BRANCH, TRF_BY_FUNCTION, TRF_BY_INLINE, TRF_GRAINS };

/* Picks out instructions, so that a walk can tell whether it ran one. Must be thread-safe. */
struct trf_watch {
	bool (*is_watched)(struct trf_watch *watch, uint32_t image, uint64_t offset);
};

struct trf_graph {
	struct trf_modules *modules;
	struct trf_functions *functions;
	enum trf_grain grain;
	struct trf_watch *watch; /* May be NULL. */
	struct trf_run *runs;
	_Atomic uint32_t *buckets;
	uint32_t capacity;

	/* For each run, the function that it is in. NULL for TRF_BY_BRANCH. */
	struct trf_owner *owners;

	_Alignas(64) atomic_uint allocated, duplicates;
	atomic_bool has_switches;	 /* Some run is in a function with TRF_ROLE_SWITCHES. */
	_Atomic enum trf_status failure; /* Sticky; the run that failed is TRF_RUN_NOWHERE. */
};

/* @p capacity is in runs, up to 1 << TRF_RUN_BITS. False if address space ran out. */
bool trf_graph_init(struct trf_graph *graph, struct trf_functions *functions, uint32_t capacity,
		    enum trf_grain grain);
void trf_graph_free(struct trf_graph *graph);
uint32_t trf_graph_run_count(const struct trf_graph *graph);
size_t trf_graph_bytes(const struct trf_graph *graph);

/* The run that starts at @p address, or TRF_RUN_NOWHERE. */
uint32_t trf_graph_run_at(struct trf_graph *graph, struct trf_layout layout, uint64_t address,
			  enum trf_x86_mode mode);

/* Finds and remembers the run along an edge, or TRF_RUN_NOWHERE. */
uint32_t trf_graph_link(struct trf_graph *graph, struct trf_run *run, enum trf_edge edge);

/* The run along an edge, or TRF_NO_RUN if only a layout can tell where the edge leads. */
static inline uint32_t trf_graph_follow(struct trf_graph *graph, struct trf_run *run,
					enum trf_edge edge)
{
	uint32_t known = atomic_load_explicit(&run->edges[edge], memory_order_acquire);

	known = known ? known : trf_graph_link(graph, run, edge);
	return known == TRF_RUN_NOWHERE ? TRF_NO_RUN : known;
}

/*
 * Whether two runs start at one byte of one file, as they do before and after a mapping is split,
 * or in two eras. Runs that were met at different times must be compared by this.
 */
bool trf_graph_is_same_place(const struct trf_graph *graph, uint32_t a, uint32_t b);

/* A hash that such runs share. */
uint64_t trf_graph_place_key(const struct trf_graph *graph, uint32_t id);

/* Whether an exception in the call that returns to run @p link lands at run @p target. */
bool trf_graph_lands_at(const struct trf_graph *graph, uint32_t link, uint32_t target);

/* How far an edge leads from the start of its run. */
static inline int64_t trf_run_distance(const struct trf_run *run, enum trf_edge edge)
{
	return run->size + (edge == TRF_EDGE_TARGET ? (int64_t)run->displacement : 0);
}

static inline unsigned trf_run_instruction_size(const struct trf_run *run, unsigned index)
{
	return run->sizes >> 4 * index & 15;
}

#endif

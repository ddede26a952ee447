/* How often each instruction ran. The fast loop counts steps, which become runs at the end. */
#ifndef TRF_SOURCE_PT_WALK_TALLY_H
#define TRF_SOURCE_PT_WALK_TALLY_H

#include "source/pt/packets/scan.h"
#include "source/pt/walk/target_tally.h"

/* Where a chunk starts. Each that has an instruction of a chosen thread must be listed. */
struct trf_tally_chunk {
	struct trf_pt_segment segment;
	uint64_t first_item;
	bool is_chosen;
};

typedef TRF_VECTOR(struct trf_tally_chunk) trf_tally_chunks;

struct trf_tally_choice {
	const bool *threads; /* By number. */
	bool has_cpu;
	uint32_t cpu;
	bool wants_targets;
	const trf_tally_chunks *chunks; /* In the order of trf_tally_chunks_sort(). NULL is all. */
};

struct trf_run_count {
	uint64_t runs;
	uint64_t taken;	    /* How many of them left by TRF_EDGE_TARGET. */
	uint64_t dead_ends; /* How many are not known to have left by either edge. */
};

/* The first instructions of a run that an event, or the end of a range, cut short. */
struct trf_run_part {
	uint32_t run, instructions;
	bool is_taken_back; /* They were counted with their run, but lie before the range. */
};

struct trf_tally {
	struct trf_tally_choice choice;
	size_t capacity, row_size;
	uint32_t *steps;	    /* By slot. */
	struct trf_run_count *runs; /* By run. */
	TRF_VECTOR(struct trf_run_part) parts;
	struct trf_target_tally *targets; /* NULL unless they are wanted. */
};

/* Those that return bool return false if memory ran out. */
bool trf_tally_init(struct trf_tally *tally, const struct trf_step_table *table,
		    struct trf_tally_choice choice);
void trf_tally_free(struct trf_tally *tally);

/*
 * Adds @p part to @p whole, which may be zeroed but for its choice. @p part can then only be freed.
 */
bool trf_tally_merge(struct trf_tally *whole, struct trf_tally *part, struct trf_step_table *table);

/* After the last merge: makes all counts by run. */
bool trf_tally_end(struct trf_tally *tally, struct trf_step_table *table);

bool trf_tally_run(struct trf_tally *tally, const struct trf_graph *graph, uint32_t run,
		   unsigned instructions, enum trf_edge edge);

/* Adds @p count to each run of a step. */
void trf_tally_spread(struct trf_tally *tally, struct trf_step_table *table, size_t slot,
		      uint64_t count);

static inline void trf_tally_step(struct trf_tally *tally, struct trf_step_table *table,
				  size_t slot, uint32_t weight)
{
	if (__builtin_expect(
		    __builtin_add_overflow(tally->steps[slot], weight, &tally->steps[slot]), 0))
		trf_tally_spread(tally, table, slot, (uint64_t)1 << 32);
}

void trf_tally_chunks_sort(trf_tally_chunks *chunks);

/* Whether the chunk that starts at @p item of @p segment is to be counted. */
bool trf_tally_counts(const struct trf_tally *tally, struct trf_pt_segment segment, uint64_t item,
		      const struct trf_execution *execution);

#endif

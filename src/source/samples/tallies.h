/* Sums of samples by place, and counting chains of functions into sums by path. */
#ifndef TRF_SOURCE_SAMPLES_TALLIES_H
#define TRF_SOURCE_SAMPLES_TALLIES_H

#include "base/tree.h"

#include <pthread.h>

struct trf_sum {
	uint64_t samples, period;
};

/* What one thread and counter spent on a path, or at an address. */
struct trf_sample_tally {
	uint32_t stream, place;
	struct trf_sum sum;
};

struct trf_sample_tallies {
	TRF_VECTOR(struct trf_sample_tally) all;
	struct trf_map index;
	TRF_VECTOR(struct trf_sum) marks; /* The first tallies' sums when they were last marked. */
};

/* Here and below, false means that memory ran out. */
bool trf_tallies_add(struct trf_sample_tallies *tallies, uint32_t stream, uint32_t place,
		     struct trf_sum added);
void trf_tallies_free(struct trf_sample_tallies *tallies);

struct trf_sampled_chain {
	uint32_t first, length; /* Its functions, innermost first. */
	uint32_t stream;
	struct trf_sum sum;
};

struct trf_chain_batch {
	TRF_VECTOR(uint32_t) functions;
	TRF_VECTOR(struct trf_sampled_chain) chains;
};

/* Set the first two in a zeroed one. After a batch on another core, they are busy until the next.
 */
struct trf_chain_counter {
	struct trf_tree *tree;
	struct trf_sample_tallies *tallies;

	/* Chains that have been seen: each one's tally, stream and length, then its functions. */
	TRF_VECTOR(uint32_t) seen;
	struct trf_map seen_index;

	struct trf_chain_batch batch;
	pthread_t thread;
	bool has_thread, failed;
};

/* Counts @p batch, with @p aside on another core, and leaves it empty. */
bool trf_chain_counter_take(struct trf_chain_counter *counter, struct trf_chain_batch *batch,
			    bool aside);
void trf_chain_counter_free(struct trf_chain_counter *counter);
void trf_chain_batch_free(struct trf_chain_batch *batch);

#endif

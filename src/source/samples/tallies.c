#include "source/samples/tallies.h"

#include <string.h>

enum { TOGETHER = 64, MOST_SEEN_WORDS = 4 << 20 };
enum { SEEN_TALLY, SEEN_STREAM, SEEN_LENGTH, SEEN_FUNCTIONS };

struct waiting {
	const uint32_t *functions;
	uint32_t length, stream, path;
	uint32_t found; /* First 1 + where its chain is among the seen, and then its tally. */
	uint64_t key;
};

/* Returns 1 + its index. */
static uint32_t find_tally(struct trf_sample_tallies *tallies, uint32_t stream, uint32_t place)
{
	return TRF_MAP_INTERN(&tallies->index, trf_pair(stream, place), &tallies->all,
			      (struct trf_sample_tally){stream, .place = place});
}

static bool count(struct trf_sample_tallies *tallies, uint32_t found, struct trf_sum added)
{
	if (!found)
		return false;

	struct trf_sum *sum = &tallies->all.items[found - 1].sum;
	if (__builtin_add_overflow(sum->samples, added.samples, &sum->samples))
		sum->samples = UINT64_MAX;
	if (__builtin_add_overflow(sum->period, added.period, &sum->period))
		sum->period = UINT64_MAX;
	return true;
}

bool trf_tallies_add(struct trf_sample_tallies *tallies, uint32_t stream, uint32_t place,
		     struct trf_sum added)
{
	return count(tallies, find_tally(tallies, stream, place), added);
}

void trf_tallies_free(struct trf_sample_tallies *tallies)
{
	free(tallies->all.items);
	free(tallies->marks.items);
	trf_map_free(&tallies->index);
}

static inline __attribute__((always_inline)) void prefetch(const struct trf_map *map, uint64_t key)
{
	__builtin_prefetch(&map->slots[trf_map_home(map, key)]);
}

/* Leaves the tallies of the samples whose chains have been seen, and 0 for the others. */
static void recall_chains(struct trf_chain_counter *counter, struct waiting *all,
			  struct waiting *end)
{
	/* All at once, so that their misses in the TLB overlap too. */
	for (struct waiting *sample = all; sample < end; sample++)
		prefetch(&counter->seen_index, sample->key);
	for (struct waiting *sample = all; sample < end; sample++) {
		sample->found = trf_map_get(&counter->seen_index, sample->key);
		if (sample->found) {
			__builtin_prefetch(&counter->seen.items[sample->found - 1]);
			__builtin_prefetch(&counter->seen.items[sample->found - 1] + 16);
		}
	}
	for (struct waiting *sample = all; sample < end; sample++) {
		if (!sample->found)
			continue;

		const uint32_t *seen = &counter->seen.items[sample->found - 1];
		bool is_equal = seen[SEEN_STREAM] == sample->stream &&
				seen[SEEN_LENGTH] == sample->length &&
				!memcmp(seen + SEEN_FUNCTIONS, sample->functions,
					sample->length * sizeof(*seen));
		sample->found = is_equal ? seen[SEEN_TALLY] : 0;
		__builtin_prefetch(&counter->tallies->all.items[seen[SEEN_TALLY] - 1]);
	}
}

static bool remember_chain(struct trf_chain_counter *counter, const struct waiting *sample)
{
	size_t at = counter->seen.count, size = SEEN_FUNCTIONS + (size_t)sample->length;

	if (at + size > MOST_SEEN_WORDS)
		return true;
	if (!TRF_RESERVE(&counter->seen, at + size))
		return false;

	uint32_t *seen = &counter->seen.items[at];
	seen[SEEN_TALLY] = sample->found;
	seen[SEEN_STREAM] = sample->stream;
	seen[SEEN_LENGTH] = sample->length;
	memcpy(seen + SEEN_FUNCTIONS, sample->functions, sample->length * sizeof(*seen));
	counter->seen.count += size;
	return trf_map_set(&counter->seen_index, sample->key, at + 1);
}

/* Each step down the tree waits for memory, so all new chains take their steps together. */
static bool find_paths(struct trf_chain_counter *counter, struct waiting *all, struct waiting *end)
{
	struct trf_tree *tree = counter->tree;
	struct waiting *walking[TOGETHER];
	unsigned left = 0;

	for (struct waiting *sample = all; sample < end; sample++)
		if (!sample->found)
			walking[left++] = sample;
	for (uint32_t depth = 1; left; depth++) {
		unsigned kept = 0;

		for (unsigned i = 0; i < left; i++) {
			struct waiting *sample = walking[i];
			const uint32_t *function = &sample->functions[sample->length - depth];

			sample->path = trf_tree_child(tree, sample->path, *function);
			if (!sample->path)
				return false;
			if (depth < sample->length) {
				trf_tree_prefetch(tree, sample->path, function[-1]);
				walking[kept++] = sample;
			} else {
				prefetch(&counter->tallies->index,
					 trf_pair(sample->stream, sample->path));
			}
		}
		left = kept;
	}
	return true;
}

static bool count_together(struct trf_chain_counter *counter,
			   const struct trf_sampled_chain *chains, size_t size)
{
	struct waiting all[TOGETHER];

	for (size_t i = 0; i < size; i++) {
		const uint32_t *functions = counter->batch.functions.items + chains[i].first;
		uint64_t key = chains[i].stream;

		for (size_t at = 0; at < chains[i].length; at++)
			key = (key << 23 | key >> 41) + trf_hash(functions[at] + 1);
		all[i] =
			(struct waiting){functions, chains[i].length, chains[i].stream, .key = key};
	}
	recall_chains(counter, all, all + size);
	if (!find_paths(counter, all, all + size))
		return false;
	for (struct waiting *sample = all; sample < all + size; sample++) {
		if (!sample->found) {
			sample->found = find_tally(counter->tallies, sample->stream, sample->path);
			if (!sample->found || !remember_chain(counter, sample))
				return false;
		}
		count(counter->tallies, sample->found, chains[sample - all].sum);
	}
	return true;
}

static void *count_batch(void *own)
{
	struct trf_chain_counter *counter = own;
	size_t size = counter->batch.chains.count;
	bool has_memory = trf_map_reserve(&counter->tallies->index, 1) &&
			  trf_map_reserve(&counter->seen_index, 1);

	for (size_t done = 0; has_memory && done < size; done += TOGETHER)
		has_memory = count_together(counter, counter->batch.chains.items + done,
					    TRF_MIN(size - done, TOGETHER));
	counter->failed = !has_memory;
	return NULL;
}

static bool wait_for_batch(struct trf_chain_counter *counter)
{
	if (counter->has_thread)
		pthread_join(counter->thread, NULL);
	counter->has_thread = false;
	return !counter->failed;
}

bool trf_chain_counter_take(struct trf_chain_counter *counter, struct trf_chain_batch *batch,
			    bool aside)
{
	struct trf_chain_batch full = *batch;

	if (!wait_for_batch(counter))
		return false;
	*batch = counter->batch;
	batch->functions.count = batch->chains.count = 0;
	counter->batch = full;
	counter->has_thread =
		aside && pthread_create(&counter->thread, NULL, count_batch, counter) == 0;
	if (!counter->has_thread)
		count_batch(counter);
	return counter->has_thread || !counter->failed;
}

void trf_chain_batch_free(struct trf_chain_batch *batch)
{
	free(batch->functions.items);
	free(batch->chains.items);
}

void trf_chain_counter_free(struct trf_chain_counter *counter)
{
	wait_for_batch(counter);
	trf_chain_batch_free(&counter->batch);
	free(counter->seen.items);
	trf_map_free(&counter->seen_index);
}

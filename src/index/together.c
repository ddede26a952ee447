#include "index/together.h"

enum { SINKS = 2 };

/* A worker's memory, or a batch's digest. */
struct parts {
	const struct trf_sink_pair *pair;
	void *own[SINKS];
	uint64_t waits_until[SINKS], resumes_at;
};

static struct parts *parts_at(void **place, const struct trf_sink_pair *pair)
{
	if (!*place && (*place = calloc(1, sizeof(struct parts))))
		((struct parts *)*place)->pair = pair;
	return *place;
}

/* Each sink sees the batch with its own digest in it. */
static bool digest(void *context, void **worker, struct trf_batch *batch,
		   const struct trf_transfer *transfers, size_t count)
{
	const struct trf_sink_pair *pair = context;
	struct parts *workers = parts_at(worker, pair), *digests = parts_at(&batch->digest, pair);
	bool has_memory = workers && digests;

	for (size_t i = 0; has_memory && i < SINKS; i++) {
		batch->digest = digests->own[i];
		has_memory = pair->sinks[i]->digest(pair->sinks[i]->context, &workers->own[i],
						    batch, transfers, count);
		digests->own[i] = batch->digest;
	}
	batch->digest = digests;
	return has_memory;
}

static bool end_batch(void *context, void *worker, struct trf_batch *batch)
{
	const struct trf_sink_pair *pair = context;
	struct parts *workers = worker, *digests = batch->digest;
	bool has_memory = true;

	for (size_t i = 0; digests && has_memory && i < SINKS; i++) {
		batch->digest = digests->own[i];
		has_memory =
			!pair->sinks[i]->end_batch ||
			pair->sinks[i]->end_batch(pair->sinks[i]->context, workers->own[i], batch);
	}
	batch->digest = digests;
	return has_memory;
}

/* The batch waits until the earlier of the two times, and then only that sink goes on. */
static bool join(void *context, struct trf_thread *thread, struct trf_batch *batch,
		 bool follows_gap)
{
	const struct trf_sink_pair *pair = context;
	void *whole = batch->digest;
	struct parts *digests = whole ? whole : &(struct parts){0};
	uint64_t earliest = 0;
	bool has_memory = true;

	for (size_t i = 0; has_memory && i < SINKS; i++) {
		if (digests->waits_until[i] == digests->resumes_at) {
			batch->digest = digests->own[i];
			batch->waits_until = 0;
			has_memory = pair->sinks[i]->join(pair->sinks[i]->context, thread, batch,
							  follows_gap);
			digests->waits_until[i] = batch->waits_until;
		}
		if (digests->waits_until[i] && (!earliest || digests->waits_until[i] < earliest))
			earliest = digests->waits_until[i];
	}
	batch->digest = whole;
	batch->waits_until = digests->resumes_at = earliest;
	return has_memory;
}

static void free_worker(void *memory)
{
	struct parts *workers = memory;

	for (size_t i = 0; i < SINKS; i++)
		if (workers->own[i])
			workers->pair->sinks[i]->free_worker(workers->own[i]);
	free(workers);
}

static void free_digest(void *memory)
{
	struct parts *digests = memory;

	for (size_t i = 0; i < SINKS; i++)
		if (digests->own[i])
			digests->pair->sinks[i]->free_digest(digests->own[i]);
	free(digests);
}

struct trf_sink trf_sink_with_rider(const struct trf_sink *sink, struct trf_sink_pair *pair)
{
	struct trf_sink both = *sink;

	*pair = (struct trf_sink_pair){{sink, sink->rider}};
	both.context = pair;
	both.points = sink->rider->points;
	both.digest = digest;
	both.end_batch = end_batch;
	both.free_worker = free_worker;
	both.join = join;
	both.free_digest = free_digest;
	return both;
}

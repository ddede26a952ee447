/*
 * Sampled call chains in, a profile out. Memory grows with the distinct paths, not the samples.
 *
 * A profile's metrics are `samples`, which counts those of one event, and one for each event.
 */
#ifndef TRF_INPUT_SAMPLES_COLLECTOR_H
#define TRF_INPUT_SAMPLES_COLLECTOR_H

#include "base/reader.h"
#include "input/samples/frames.h"

#include <math.h>

/* Counters of one name count one event, as on several CPUs. */
struct trf_counter {
	char name[128];
	bool has_periods; /* Its samples weigh their periods; otherwise each weighs 1. */
};

typedef TRF_VECTOR(struct trf_counter) trf_counters;

struct trf_sum {
	uint64_t samples, period;
};

struct trf_sample {
	const struct trf_thread *thread;
	uint32_t counter;
	struct trf_sum sum;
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

struct trf_sample_stream {
	const struct trf_thread *thread;
	uint32_t counter;
};

struct trf_waiting_sample {
	uint32_t first, length; /* Its functions, innermost first. */
	uint32_t stream, path;

	/* As far as it has got: 1 + where its chain is among the seen, or its tally. */
	uint32_t found;

	uint64_t key;
	struct trf_sum sum;
};

/* The function at an address that was met lately. */
struct trf_recent_address {
	uint64_t address;
	uint32_t function;
	uint32_t tag; /* Twice the view's serial, and 1 more for a return address. */
};

enum { TRF_SAMPLE_BATCH = 64, TRF_RECENT_ADDRESSES = 1 << 16 };

struct trf_collector {
	struct trf_resolver resolver; /* Its profile holds the functions and the paths. */
	const trf_counters *counters;
	struct trf_filter filter;
	bool keeps_paths, keeps_addresses;
	bool has_missed_time; /* The filter has a range, which a sample could not be held to. */

	TRF_VECTOR(struct trf_sample_stream) streams;
	struct trf_map stream_index;
	struct trf_sample_tallies paths, addresses;
	TRF_VECTOR(struct trf_address_cost) sites; /* What addresses' tallies refer to. */
	struct trf_map site_index;

	/*
	 * Chains that have been seen: for each, its tally, stream and length, then its functions.
	 */
	TRF_VECTOR(uint32_t) seen;
	struct trf_map seen_index;

	TRF_VECTOR(uint32_t) functions;
	struct trf_waiting_sample waiting[TRF_SAMPLE_BATCH];
	unsigned waiting_count;
	uint32_t chain_start;

	/* By the address itself, so that a look-up neither hashes nor probes. */
	struct trf_recent_address recent[TRF_RECENT_ADDRESSES];
};

/*
 * It keeps paths, and no addresses, until told otherwise. @p counters may grow meanwhile. Here and
 * below, NULL and false mean that memory ran out.
 */
struct trf_collector *trf_collector_create(struct trf_trace *trace, const trf_counters *counters,
					   const struct trf_profile_options *options);
void trf_collector_free(struct trf_collector *collector);

/* @p time_ns counts from the recording's start, and is NAN if that is unknown. */
bool trf_collector_wants(struct trf_collector *collector, const struct trf_thread *thread,
			 uint32_t cpu, double time_ns);

/* A sample is its frames, innermost first, and then trf_collector_end(). @p frame may be NULL. */
static inline bool trf_collector_push(struct trf_collector *collector,
				      const struct trf_sampled_frame *frame)
{
	while (frame && TRF_PUSH(&collector->functions, frame->function)) {
		if (!frame->outer)
			return true;
		frame = &collector->resolver.frames.items[frame->outer - 1];
	}
	return false;
}

/*
 * A shortcut for a chain of 8-byte little-endian addresses, from where @p addresses stands. It
 * stops before the first that it has not met, that is in no module, or that is in inlined code.
 */
void trf_collector_push_known(struct trf_collector *collector, const struct trf_known_view *known,
			      struct trf_reader *addresses);

/*
 * @p address, in @p view, is where the sample hit. With no frames, it counts as [unknown]. The
 * resolver may forget.
 */
bool trf_collector_end(struct trf_collector *collector, const struct trf_sample *sample,
		       struct trf_view view, uint64_t address);

/* Counts the samples that wait. It must come before the calls of samples/result.h. */
bool trf_collector_flush(struct trf_collector *collector);

#endif

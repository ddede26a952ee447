/*
 * Sampled call chains in, a profile out. Memory grows with the distinct paths, not the samples.
 *
 * A profile's metrics are `samples`, which counts those of one event, and one for each event.
 */
#ifndef TRF_SOURCE_SAMPLES_COLLECTOR_H
#define TRF_SOURCE_SAMPLES_COLLECTOR_H

#include "base/reader.h"
#include "source/samples/frames.h"
#include "source/samples/tallies.h"

#include <math.h>

/* Counters of one name count one event, as on several CPUs. */
struct trf_counter {
	char name[128];
	char common_name[128]; /* Of the event, if other kinds of core count it too; or empty. */
	bool has_periods;      /* Its samples weigh their periods; otherwise each weighs 1. */
};

typedef TRF_VECTOR(struct trf_counter) trf_counters;

struct trf_sample {
	const struct trf_thread *thread;
	uint32_t counter;
	struct trf_sum sum;
};

struct trf_sample_stream {
	const struct trf_thread *thread;
	uint32_t counter;
};

/* The function at an address that was met lately. */
struct trf_recent_address {
	uint64_t address;
	uint32_t function;
	uint32_t tag; /* Twice the layout's serial, and 1 more for a return address. */
};

enum { TRF_RECENT_ADDRESSES = 1 << 16 };

struct trf_collector {
	struct trf_resolver resolver; /* Its profile holds the functions and the paths. */
	const trf_counters *counters;
	struct trf_filter filter;
	const struct trf_monitor *monitor;
	bool keeps_paths, keeps_addresses;
	bool has_missed_time; /* The filter has a range, which a sample could not be held to. */

	/* If set, a sample's address is that of the call in this function's innermost frame. */
	bool seeks_caller, has_met_caller;
	uint32_t caller;
	struct trf_place call; /* It has no module if the sample hit the function itself. */

	TRF_VECTOR(struct trf_sample_stream) streams;
	struct trf_map stream_index;
	struct trf_sample_tallies paths, addresses;
	TRF_VECTOR(struct trf_address_cost) sites; /* What addresses' tallies refer to. */
	struct trf_map site_index;

	struct trf_chain_counter counter;
	bool counts_aside;

	struct trf_chain_batch batch;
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

void trf_collector_meet_caller(struct trf_collector *collector, struct trf_layout layout,
			       uint64_t address);

/* Says where a frame is, before it is pushed. @p address is inside its instruction. */
static inline void trf_collector_locate(struct trf_collector *collector,
					const struct trf_sampled_frame *frame,
					struct trf_layout layout, uint64_t address)
{
	if (__builtin_expect(collector->seeks_caller, 0) && frame &&
	    frame->function == collector->caller)
		trf_collector_meet_caller(collector, layout, address);
}

/* A sample is its frames, innermost first, and then trf_collector_end(). @p frame may be NULL. */
static inline bool trf_collector_push(struct trf_collector *collector,
				      const struct trf_sampled_frame *frame)
{
	while (frame && TRF_PUSH(&collector->batch.functions, frame->function)) {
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
void trf_collector_push_known(struct trf_collector *collector, const struct trf_known_layout *known,
			      struct trf_reader *addresses);

/*
 * @p address, in @p layout, is where the sample hit. With no frames, it counts as [unknown]. The
 * resolver may forget.
 */
bool trf_collector_end(struct trf_collector *collector, const struct trf_sample *sample,
		       struct trf_layout layout, uint64_t address);

/* Counts the samples that wait. It must come before the calls of samples/result.h. */
bool trf_collector_flush(struct trf_collector *collector);

#endif

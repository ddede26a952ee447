/*
 * How an input that is not Intel PT gives its calls and its paths. Views see only the public calls.
 */
#ifndef TRF_RECORDING_SOURCE_H
#define TRF_RECORDING_SOURCE_H

#include "base/vector.h"

#include <tracefold/calls.h>
#include <tracefold/profile.h>

/* The first member of a reader's own struct. Arguments have been checked. */
struct trf_calls {
	const struct trf_thread *thread;
	uint32_t strand;       /* In a pass; 0 is the thread's own. */
	uint32_t strand_count; /* In the trace, besides those. */
	struct trf_calls_clock clock;
	enum trf_status (*read)(struct trf_calls *calls, struct trf_call_event *events,
				size_t capacity, size_t *count, struct trf_error *error);
	enum trf_status (*function)(struct trf_calls *calls, uint32_t function,
				    struct trf_function_info *info);
	enum trf_status (*custom)(struct trf_calls *calls, uint64_t value, int32_t *type,
				  const void **bytes, size_t *size); /* May be NULL. */
	void (*close)(struct trf_calls *calls);
};

struct trf_address_cost {
	struct trf_module *module; /* It has its file. */
	uint64_t vaddr, cost;
};

typedef TRF_VECTOR(struct trf_address_cost) trf_address_costs;

/* Any may be NULL. All but free() are called with the trace's lock held. */
struct trf_streams {
	/* Fills in the threads' counts and the warnings. Called until it succeeds once. */
	enum trf_status (*decode)(struct trf_trace *trace, struct trf_error *error);
	enum trf_status (*profile)(struct trf_trace *trace,
				   const struct trf_profile_options *options,
				   struct trf_profile **out, struct trf_error *error);
	enum trf_status (*open_calls)(struct trf_thread *thread,
				      const struct trf_calls_options *options,
				      struct trf_calls **out, struct trf_error *error);
	void (*free)(void *state);
	enum trf_status (*addresses)(struct trf_trace *trace,
				     const struct trf_profile_options *options,
				     trf_address_costs *costs, struct trf_error *error);
};

#endif

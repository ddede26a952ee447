/* Reading the calls of a trace's threads on all cores, and joining the results in their order. */
#ifndef TRF_PROFILE_WALK_H
#define TRF_PROFILE_WALK_H

#include "trace/trace.h"

struct trf_walk {
	struct trf_trace *trace;
	const struct trf_filter *filter;
	struct trf_calls_options options;
	void *context;
	size_t state_size; /* Each thread has a state, zeroed at first. */

	/* Returns false if memory ran out. */
	bool (*take)(void *context, void *state, struct trf_calls *calls,
		     const struct trf_call_event *events, size_t count);
	enum trf_status (*join)(void *context, void *state, struct trf_calls *calls,
				const struct trf_thread *thread, struct trf_error *error);
	void (*release)(void *state);
};

/* Not with the trace's lock held. */
enum trf_status trf_walk_calls(const struct trf_walk *walk, struct trf_error *error);

/* The clock that the walk's streams have. */
enum trf_status trf_walk_clock(const struct trf_walk *walk, struct trf_calls_clock *clock,
			       struct trf_error *error);

#endif

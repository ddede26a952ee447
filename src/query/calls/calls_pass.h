/*
 * A pass over the calls of a trace's threads, on all cores. Where threads switch stacks, the view
 * is given each strand as if it were a thread (query/calls/strands.h), and calls->thread changes
 * as it moves.
 */
#ifndef TRF_QUERY_CALLS_CALLS_PASS_H
#define TRF_QUERY_CALLS_CALLS_PASS_H

#include "recording/trace.h"
#include "stack/replay/residue.h"

/*
 * Most calls are short and have only such calls inside. A view that needs no order among those
 * can have them sifted out of the stream, on all cores. No call is sifted that has an unseen end,
 * an event or a gap, and any other may stay too: no result may depend on which do.
 */
struct trf_sieve {
	_Atomic uint64_t below_ticks; /* Shorter calls are sifted. It may rise during the pass. */
	uint32_t from_depth;	      /* If not 0, so are those at this depth and deeper. */
	uint64_t most_calls;	      /* If not 0, the view keeps only so many of the longest. */
};

/*
 * Stands in the stream for sifted calls. Its id is how many there were in all. If the pass takes
 * sifted calls, its value is the ticks of those that the innermost open call made.
 */
enum { TRF_CALL_SIFTED = TRF_CALL_SWITCH + 1 };

/*
 * The thread's code stops being traced, for the reason that its function stands for:
 * TRF_FUNCTION_UNTRACED or TRF_FUNCTION_GAP. With a function of 0, the code goes on.
 */
enum { TRF_CALL_PAUSE = TRF_CALL_SIFTED + 1 };

/* The code of an entry that is no call, but lasts while its strand waits to be resumed. */
enum { TRF_CALL_SUSPENSION = TRF_BY_SWITCH + 1 };

enum { TRF_NO_CALLER = UINT32_MAX };

/* Callbacks that return bool return false if memory ran out, or to stop a pass that is_serial. */
struct trf_calls_pass {
	struct trf_trace *trace;
	const struct trf_filter *filter;
	const trf_ranges *ranges; /* If set, they stand for the filter. A strand needs one at most
				     for each thread. */
	struct trf_calls_options options;
	bool is_serial;		 /* Threads are taken one after another. */
	bool ignores_strands;	 /* A switch ends the open calls, as in trf_calls_read(). */
	struct trf_sieve *sieve; /* May be NULL. */

	/*
	 * For a view of all of the time in a trace of items: it is given pauses, and a range that
	 * ends at a time includes the item that was running then.
	 */
	bool covers_time;

	/*
	 * Calls may be sifted in the pass that indexes the trace, which saves a second one. They
	 * then have no depth and no track. Their ids, and ticks that are ids, are in order only
	 * within a chunk, until trf_settled_id() is used in the join. Ask for the clock after such
	 * a pass.
	 */
	bool sifts_early;
	bool needs_callers; /* Of the calls that are sifted. */

	void *context;

	/* Each thread has a state, zeroed at first; so has each core that sifts. */
	size_t state_size;

	/* A thread's events in order. After its last, @p count is 0. */
	bool (*take)(void *context, void *state, struct trf_calls *calls,
		     const struct trf_call_event *events, size_t count);

	/*
	 * The others may be NULL. A pass that takes sifted calls has a sieve that lets none stay
	 * for its length. States are joined one at a time, those of threads first and in order.
	 */
	bool (*sift)(void *context, void *state, struct trf_calls *calls,
		     const struct trf_whole_call *whole, size_t count);
	enum trf_status (*join)(void *context, void *state, struct trf_calls *calls,
				struct trf_error *error);
	void (*release)(void *state);
};

enum trf_status trf_calls_pass_run(const struct trf_calls_pass *pass, struct trf_error *error);

/*
 * The same, but @p rider, which may be NULL, is given the pass's calls too, in place of its own.
 * Both take sifted calls, and have all of their callbacks.
 */
enum trf_status trf_calls_pass_run_with(const struct trf_calls_pass *pass,
					const struct trf_calls_pass *rider,
					struct trf_error *error);

/* Has another view's pass take a rider along. */
struct trf_carrier {
	enum trf_status (*run)(void *context, const struct trf_calls_pass *rider,
			       struct trf_error *error);
	void *context;
};

/* TRF_ERROR_UNAVAILABLE if that part of the trace cannot be seen as calls. */
enum trf_status trf_calls_check(const struct trf_trace *trace, const struct trf_filter *filter,
				struct trf_error *error);

static inline uint64_t trf_settled_id(const struct trf_calls *calls, uint64_t id)
{
	return calls->residue ? trf_residue_id(calls->residue, id) : id;
}

/* The clock that the pass's streams have. */
enum trf_status trf_calls_pass_clock(const struct trf_calls_pass *pass,
				     struct trf_calls_clock *clock, struct trf_error *error);

#endif

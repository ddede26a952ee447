/*
 * Sorts the threads' calls by strand. In a thread's stream, a switch of stacks ends all open calls
 * and enters those of the other stack. Here each strand's stints are put end to end, so that a call
 * lasts until its own return, with a call of [suspended] inside it for each wait.
 */
#ifndef TRF_QUERY_CALLS_STRANDS_H
#define TRF_QUERY_CALLS_STRANDS_H

#include "base/tree.h"
#include "query/calls/spool.h"

/* A stint's events, less those that only leave or enter its stack. */
struct trf_stint_calls {
	uint32_t number;
	uint32_t stack; /* The calls that it resumes, among the sorter's stacks. */
	struct trf_spool_place first_event;
	uint64_t end_offset;
	struct trf_moment {
		uint64_t id, ticks;
	} start, end; /* The end is set only by a switch, which leaves calls open. */
};

/* Set the first two in a zeroed one. */
struct trf_strand_sorter {
	const struct trf_calls_pass *pass;
	const struct trf_history *history;

	struct trf_spool spool;
	TRF_VECTOR(struct trf_stint_calls) stints;
	bool is_in_thread;
	struct trf_tree stacks;

	/* For raising the sieve: the stored calls, by the bits in their durations. */
	TRF_VECTOR(uint64_t) entry_ticks;
	uint64_t calls[65];
};

/* Takes each thread's events in order. After a thread's last, @p count is 0. */
enum trf_status trf_strands_add(struct trf_strand_sorter *sorter, const struct trf_thread *thread,
				const struct trf_call_event *events, size_t count,
				struct trf_error *error);

/* As above, for a strand. A failure ends the delivery. */
typedef enum trf_status trf_strand_taker(void *context, const struct trf_call_event *events,
					 size_t count);

/* Keeps the thread and the strand of @p calls up to date on the way. */
enum trf_status trf_strands_deliver(struct trf_strand_sorter *sorter, struct trf_calls *calls,
				    trf_strand_taker *take, void *context, struct trf_error *error);
void trf_strands_free(struct trf_strand_sorter *sorter);

#endif

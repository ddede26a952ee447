/* The stream of calls of a thread that has items: what each step of a replay opens and closes. */
#ifndef TRF_QUERY_CALLS_EVENTS_H
#define TRF_QUERY_CALLS_EVENTS_H

#include "query/calls/calls_pass.h"
#include "stack/replay/replay.h"

typedef TRF_VECTOR(struct trf_call_event) trf_call_events;

enum trf_status trf_replayed_calls_open(struct trf_thread *thread,
					const struct trf_calls_options *options,
					struct trf_calls **out, struct trf_error *error);

/* A stream for a pass. It only names functions until it has a history. NULL if memory ran out. */
struct trf_calls *trf_replayed_calls_create(struct trf_thread *thread,
					    const struct trf_calls_options *options);
void trf_replayed_calls_use(struct trf_calls *stream, const struct trf_history *history,
			    bool untimed);

/* Of a trace that is indexed. */
struct trf_calls_clock trf_replayed_calls_clock(const struct trf_trace *trace, bool untimed);

/*
 * Turns a stream to any range of its trace, and fills @p events with all of it, less what @p pass
 * sifts into @p state. False if memory ran out.
 */
bool trf_replayed_calls_fill(struct trf_calls *stream, struct trf_range range,
			     const struct trf_calls_pass *pass, void *state,
			     trf_call_events *events);

#endif

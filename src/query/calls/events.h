/* The stream of calls of a thread that has items: what each step of a replay opens and closes. */
#ifndef TRF_QUERY_CALLS_EVENTS_H
#define TRF_QUERY_CALLS_EVENTS_H

#include "query/calls/calls_pass.h"
#include "stack/replay/replay.h"

typedef TRF_VECTOR(struct trf_call_event) trf_call_events;

enum trf_status trf_replayed_calls_open(struct trf_thread *thread,
					const struct trf_calls_options *options,
					struct trf_calls **out, struct trf_error *error);

const struct trf_history *trf_replayed_calls_history(const struct trf_calls *stream);

/*
 * Turns a stream to any range of its trace, and fills @p events with all of it, less what @p pass
 * sifts into @p state. False if memory ran out.
 */
bool trf_replayed_calls_fill(struct trf_calls *stream, struct trf_range range,
			     const struct trf_calls_pass *pass, void *state,
			     trf_call_events *events);

#endif

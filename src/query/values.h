/* The values of items and of calls, from what the index has kept. */
#ifndef TRF_QUERY_VALUES_H
#define TRF_QUERY_VALUES_H

#include "index/values.h"

#include <tracefold/values.h>

/* Small enough to hold for each call. It is good for as long as the trace. */
struct trf_values_place {
	const struct trf_thread *thread;
	const struct trf_kept_value *kept; /* NULL if there are no values. */
};

static inline struct trf_values_place trf_values_of_item(const struct trf_thread *thread,
							 uint64_t id)
{
	return (struct trf_values_place){thread, trf_kept_value_at(&thread->index.values, id)};
}

const struct trf_kept_value *trf_values_find(const struct trf_thread *thread,
					     const struct trf_call_event *event);

/* As trf_calls_values() finds them. Most calls have none, and that takes no search to tell. */
static inline struct trf_values_place trf_values_of_event(const struct trf_thread *thread,
							  const struct trf_call_event *event)
{
	bool may_have = thread->index.values.calls.count || event->kind == TRF_CALL_EVENT ||
			trf_is_system_call(event->function);

	return (struct trf_values_place){thread, may_have ? trf_values_find(thread, event) : NULL};
}

/* Adds what is at @p place to @p values, which start zeroed. A function is left without a name. */
void trf_values_add(struct trf_values *values, struct trf_values_place place);

/* From those of a call's entry and of its exit. */
static inline struct trf_values trf_values_between(struct trf_values_place entry,
						   struct trf_values_place exit)
{
	struct trf_values values = {0};

	trf_values_add(&values, exit);
	trf_values_add(&values, entry);
	return values;
}

/* The function whose arguments or result they are; a name of NULL if that is not known. */
bool trf_values_function(struct trf_values_place place, struct trf_scope *function);

/* All of the values at @p place, which has some, with the name. False if memory ran out. */
bool trf_values_describe(struct trf_values_place place, struct trf_values *values);

#endif

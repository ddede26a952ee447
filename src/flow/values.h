/*
 * The numbers that the recorder keeps of system calls and watched functions. They stay in the form
 * of flow/hint_format.h, which is compact, until a query asks for them.
 */
#ifndef TRF_FLOW_VALUES_H
#define TRF_FLOW_VALUES_H

#include "flow/hint_format.h"

#include <tracefold/item.h>

#include <stdbool.h>

struct trf_raw_values {
	enum trf_values_kind kind;
	uint64_t address;
	size_t count, size; /* Of the values, and of the bytes that they were read from. */
	uint64_t all[TRF_MOST_VALUES];
};

/* False if they are malformed, or of a kind that is not known. */
bool trf_raw_values_read(struct trf_raw_values *values, const uint8_t *bytes, size_t size);

/* The event that stands for them. Its item's value is the first of them. */
enum trf_event trf_raw_values_event(const struct trf_raw_values *values);

static inline bool trf_event_has_values(unsigned event)
{
	return event >= TRF_EVENT_SYSTEM_CALL && event <= TRF_EVENT_RESULT;
}

#endif

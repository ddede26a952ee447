/*
 * The index keeps a thread's values, so that any view finds them by id with no walk. It also ties
 * each call's result to its arguments, and those to the id at which the call was entered.
 */
#ifndef TRF_INDEX_VALUES_H
#define TRF_INDEX_VALUES_H

#include "flow/values.h"
#include "recording/trace.h"

/* Each event and error goes to one of these two, in order. False if memory ran out. */
bool trf_kept_values_add(struct trf_kept_values *kept, uint64_t id, const uint8_t *bytes,
			 size_t size);
void trf_kept_values_pass(struct trf_kept_values *kept, struct trf_item item);

size_t trf_kept_values_bytes(const struct trf_kept_values *kept);
void trf_kept_values_free(struct trf_kept_values *kept);

/* Those of the item with this id, or NULL. */
const struct trf_kept_value *trf_kept_value_at(const struct trf_kept_values *kept, uint64_t id);

/* The first arguments or result with no instruction between item @p id and them, or NULL. */
const struct trf_kept_value *trf_kept_value_after(const struct trf_kept_values *kept, uint64_t id,
						  enum trf_values_kind kind);

/* The result of these arguments' call, or the arguments of this result's. NULL if not known. */
static inline const struct trf_kept_value *trf_kept_partner(const struct trf_kept_value *value)
{
	return value->partner ? value + value->partner : NULL;
}

struct trf_raw_values trf_kept_value_read(const struct trf_kept_values *kept,
					  const struct trf_kept_value *value);

#endif

/* Growable arrays. A zeroed vector is empty; a failed call leaves it as it was. */
#ifndef TRF_BASE_VECTOR_H
#define TRF_BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define TRF_COUNT(array) (sizeof(array) / sizeof(*(array)))
#define TRF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TRF_MAX(a, b) ((a) > (b) ? (a) : (b))

#define TRF_VECTOR(type)                                                                           \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

typedef TRF_VECTOR(uint8_t) trf_bytes;

/* @p items is the address of the vector's pointer. */
bool trf_vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for @p wanted items in all. False if memory ran out. */
#define TRF_RESERVE(vector, wanted)                                                                \
	((wanted) <= (vector)->capacity ||                                                         \
	 trf_vector_grow(&(vector)->items, &(vector)->capacity, wanted, sizeof(*(vector)->items)))

/* Appends a value. False if memory ran out. */
#define TRF_PUSH(vector, ...)                                                                      \
	(TRF_RESERVE(vector, (vector)->count + 1) &&                                               \
	 ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, true))

#define TRF_LAST(vector) (&(vector)->items[(vector)->count - 1])
#define TRF_BYTES(vector) ((vector)->capacity * sizeof(*(vector)->items))

/* NOLINTBEGIN(bugprone-macro-parentheses): @p item is a declarator. */
#define TRF_EACH(item, vector)                                                                     \
	for (__typeof__(*(vector)->items) *item = (vector)->items;                                 \
	     item && item < (vector)->items + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define TRF_SORT(vector, compare)                                                                  \
	((vector)->count > 1                                                                       \
		 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare)      \
		 : (void)0)

/* -1, 0 or 1, for qsort. */
#define TRF_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* How many of the numbers below @p count pass @p test, as @p index, if those that do come first. */
/* NOLINTBEGIN(bugprone-macro-parentheses): @p index is a declarator. */
#define TRF_PARTITION(count, index, test)                                                          \
	__extension__({                                                                            \
		size_t low_ = 0, high_ = (count);                                                  \
		while (low_ < high_) {                                                             \
			size_t index = low_ + (high_ - low_) / 2;                                  \
			if (test)                                                                  \
				low_ = index + 1;                                                  \
			else                                                                       \
				high_ = index;                                                     \
		}                                                                                  \
		low_;                                                                              \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

/* How many leading items have @p field <= @p key, in a vector sorted by that field. */
#define TRF_COUNT_UP_TO(vector, field, key)                                                        \
	TRF_PARTITION((vector)->count, middle_, (vector)->items[middle_].field <= (key))

/* @p size is not 0. False if memory ran out. */
static inline bool trf_bytes_append(trf_bytes *to, const uint8_t *bytes, size_t size)
{
	if (!TRF_RESERVE(to, to->count + size))
		return false;
	__builtin_memcpy(to->items + to->count, bytes, size);
	to->count += size;
	return true;
}

#endif

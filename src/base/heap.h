/* A vector as a binary heap. @p is_before takes the addresses of two items. */
#ifndef TRF_BASE_HEAP_H
#define TRF_BASE_HEAP_H

#include "base/vector.h"

/* False if memory ran out. */
#define TRF_HEAP_PUSH(heap, is_before, ...)                                                        \
	__extension__({                                                                            \
		__typeof__(*(heap)->items) new_ = (__VA_ARGS__);                                   \
		size_t at_ = (heap)->count;                                                        \
		bool fits_ = TRF_PUSH(heap, new_);                                                 \
		for (; fits_ && at_ && is_before(&new_, &(heap)->items[(at_ - 1) / 2]);            \
		     at_ = (at_ - 1) / 2)                                                          \
			(heap)->items[at_] = (heap)->items[(at_ - 1) / 2];                         \
		if (fits_)                                                                         \
			(heap)->items[at_] = new_;                                                 \
		fits_;                                                                             \
	})

/* Puts the first item in its place after it has changed, or takes it out unless it @p stays. */
#define TRF_HEAP_SETTLE(heap, is_before, stays)                                                    \
	__extension__({                                                                            \
		__typeof__(*(heap)->items) moved_ = (heap)->items[(stays) ? 0 : --(heap)->count];  \
		size_t at_ = 0;                                                                    \
		for (size_t child_; (child_ = 2 * at_ + 1) < (heap)->count; at_ = child_) {        \
			child_ += child_ + 1 < (heap)->count &&                                    \
				  is_before(&(heap)->items[child_ + 1], &(heap)->items[child_]);   \
			if (!is_before(&(heap)->items[child_], &moved_))                           \
				break;                                                             \
			(heap)->items[at_] = (heap)->items[child_];                                \
		}                                                                                  \
		(heap)->items[at_] = moved_;                                                       \
	})

#endif

/*
 * Structs in the API start with their size, so that a caller built with fewer fields still works.
 */
#ifndef TRF_BASE_OPTIONS_H
#define TRF_BASE_OPTIONS_H

#include "base/error.h"

#include <string.h>

static inline enum trf_status trf_options_copy(void *own, size_t own_size, const void *given,
					       struct trf_error *error)
{
	size_t size = given ? *(const size_t *)given : sizeof(size);

	memset(own, 0, own_size);
	if (size < sizeof(size) || size > own_size)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"the options' size field is %zu; set it to their sizeof", size);
	if (given)
		memcpy(own, given, size);
	return TRF_OK;
}

#define TRF_TAKE_OPTIONS(own, given, error)                                                        \
	TRF_TRY(trf_options_copy(own, sizeof(*(own)), given, error))

#define TRF_REQUIRE(condition, error)                                                              \
	do {                                                                                       \
		if (!(condition))                                                                  \
			return trf_fail(error, TRF_ERROR_ARGUMENT, "%s: an argument is NULL",      \
					__func__);                                                 \
	} while (0)

#endif

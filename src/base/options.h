/*
 * Options in the API start with their size, so a caller may be built with fewer fields than the
 * library or with more. A new field goes at the struct's old sizeof, never into its padding.
 */
#ifndef TRF_BASE_OPTIONS_H
#define TRF_BASE_OPTIONS_H

#include "base/error.h"

#include <tracefold/tracefold.h>

#include <string.h>

/* Fills all of @p own. @p filter_offset is where the struct has a struct trf_filter, or 0. */
enum trf_status trf_options_copy(void *own, size_t own_size, size_t filter_offset,
				 const void *given, struct trf_error *error);

/* Refuses what a newer header has put into a struct's reserved words. @p filter may be NULL. */
enum trf_status trf_check_reserved(const char *type, const uint64_t *reserved, size_t size,
				   struct trf_error *error);
enum trf_status trf_check_filter(const struct trf_filter *filter, struct trf_error *error);

#define TRF_HAS_FILTER(name) struct name * : offsetof(struct name, filter)
#define TRF_FILTER_OFFSET(own)                                                                     \
	_Generic(own,                                                                              \
		TRF_HAS_FILTER(trf_account_options),                                               \
		TRF_HAS_FILTER(trf_calls_options),                                                 \
		TRF_HAS_FILTER(trf_call_tree_options),                                             \
		TRF_HAS_FILTER(trf_dump_options),                                                  \
		TRF_HAS_FILTER(trf_explain_options),                                               \
		TRF_HAS_FILTER(trf_info_options),                                                  \
		TRF_HAS_FILTER(trf_profile_options),                                               \
		TRF_HAS_FILTER(trf_records_options),                                               \
		TRF_HAS_FILTER(trf_search_options),                                                \
		TRF_HAS_FILTER(trf_top_options),                                                   \
		default: 0)

#define TRF_TAKE_OPTIONS(own, given, error)                                                        \
	TRF_TRY(trf_options_copy(own, sizeof(*(own)), TRF_FILTER_OFFSET(own), given, error))

#define TRF_REQUIRE(condition, error)                                                              \
	do {                                                                                       \
		if (!(condition))                                                                  \
			return trf_fail(error, TRF_ERROR_ARGUMENT, "%s: an argument is NULL",      \
					__func__);                                                 \
	} while (0)

#endif

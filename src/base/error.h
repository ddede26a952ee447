/* Filling in a struct trf_error. Each call yields the status, so that it can be returned. */
#ifndef TRF_BASE_ERROR_H
#define TRF_BASE_ERROR_H

#include <tracefold/status.h>

#include <inttypes.h>

__attribute__((format(printf, 3, 4))) void
trf_error_set(struct trf_error *error, enum trf_status status, const char *format, ...);

/* Macros, so that the compiler and the analyser see which status comes back. */
#define trf_fail(error, status, ...) (trf_error_set(error, status, __VA_ARGS__), status)
#define trf_no_memory(error) trf_fail(error, TRF_ERROR_MEMORY, "out of memory")
#define trf_bad_input(error, path, offset, format, ...)                                            \
	trf_fail(error, TRF_ERROR_INPUT, "%s: offset %" PRIu64 ": " format, path,                  \
		 (uint64_t)(offset), ##__VA_ARGS__)

/* For a status that needs no more words than its own. TRF_OK leaves @p error alone. */
static inline enum trf_status trf_explain(struct trf_error *error, enum trf_status status)
{
	return status == TRF_OK ? TRF_OK : trf_fail(error, status, "%s", trf_status_text(status));
}

/* Passes a failure up to the caller. */
#define TRF_TRY(call)                                                                              \
	do {                                                                                       \
		enum trf_status tried = (call);                                                    \
		if (tried != TRF_OK)                                                               \
			return tried;                                                              \
	} while (0)

#endif
